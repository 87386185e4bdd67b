# crnn-train's checkpoints, with stored data and with an endless source.
# shellcheck disable=SC2030,SC2031
load common
load train

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    tones a 6 1 pinknoise
    tones b 6 2 pinknoise
    mkdir -p bank/foreground/{low,high} bank/background/noise
    sox -R -r 16000 -n -b 16 bank/foreground/low/a.wav synth 0.6 sine 400
    sox -R -r 16000 -n -b 16 bank/foreground/high/a.wav synth 0.4 sine 3000
    sox -R -r 16000 -n -b 16 bank/background/noise/a.wav synth 10 pinknoise
}

setup() {
    link_fixtures
    OPTIONS=(--architecture tiny --steps 40 --batch '2,1,0' --reg mpr --loss tbfl --hold-out 0.4
        --validations 8 -s a.strong -w b.weak a.mel b.mel)
}

# stop_with SIGNAL STEP: runs with the log going to a pipe, and signals once that step shows.
stop_with() {
    local step pid status=0
    rm -f steps && mkfifo steps
    crnn-train "${OPTIONS[@]}" "${@:3}" --log steps -o m.bin 2>stopped.err 3>&- &
    pid=$!
    while read -r step _; do
        [[ $step != "$2" ]] || kill -s "$1" "$pid"
    done <steps
    wait "$pid" || status=$?
    [[ $status != 0 && ! -e m.bin && -s m.bin.checkpoint ]]
}

scenes() {
    soundscape-mix "$@" bank | wav2mel
}

@test "after kill -9, SIGINT and SIGTERM a run resumes to the same model and log" {
    OPTIONS+=(--steps 200)
    crnn-train "${OPTIONS[@]}" --log whole.tsv -o whole.bin
    stop_with KILL 2
    stop_with KILL 10 --checkpoint-every 0 -j 1
    stop_with INT 30
    grep -q 'interrupted after step' stopped.err
    stop_with TERM "$(($(grep -o '[0-9]*$' <(tail -1 stopped.err)) + 2))"
    run -0 crnn-train "${OPTIONS[@]}" --log log.tsv -o m.bin -j 3
    [[ $output == *"resuming after step "[1-9]* ]]
    cmp m.bin whole.bin
    cmp log.tsv whole.tsv
}

@test "another recipe, other data or a damaged checkpoint is refused, until --restart" {
    crnn-train "${OPTIONS[@]}" --stop-after 2 -o m.bin
    cp m.bin.checkpoint kept
    refuses 1 'that had "seed = 1"' crnn-train "${OPTIONS[@]}" --seed 2 -o m.bin
    rm a.strong && sed 's/\t0\./\t0.0/' "$BATS_FILE_TMPDIR/a.strong" >a.strong
    refuses 1 'other data' crnn-train "${OPTIONS[@]}" -o m.bin
    cp "$BATS_FILE_TMPDIR/a.strong" .
    mkdir quiet && for name in b/*; do sox "$name" "quiet/${name#b/}" gain -1; done
    rm b.mel && wav2mel quiet >b.mel
    refuses 1 'other data' crnn-train "${OPTIONS[@]}" -o m.bin
    cmp m.bin.checkpoint kept
    printf damage | dd of=m.bin.checkpoint bs=1 seek=9000 conv=notrunc status=none
    refuses 1 'damaged' crnn-train "${OPTIONS[@]}" -o m.bin
    crnn-train "${OPTIONS[@]}" --restart --steps 2 -o m.bin
}

@test "a loss that is not finite names the step and keeps the checkpoint" {
    OPTIONS+=(--rate 1e30 --warmup 0 --checkpoint-every 0)
    refuses 1 'step 2: the loss is not finite; m.bin.checkpoint holds step 1' crnn-train "${OPTIONS[@]}" -o m.bin
    [[ ! -e m.bin ]]
    crnn-train "${OPTIONS[@]}" --stop-after 0 -o m.bin
}

@test "an endless source resumes from its start or from the checkpoint's scene" {
    OPTIONS+=(--steps 6 --batch '3,1,0' --window 2 -)
    TMPDIR=nowhere crnn-train "${OPTIONS[@]}" -o whole.bin < <(scenes)
    scenes | crnn-train "${OPTIONS[@]}" --stop-after 2 -o m.bin
    run -1 crnn-train "${OPTIONS[@]}" -o m.bin < <(scenes --seed 99)
    [[ $output == *"scene 3 is not the one"* ]]
    run -1 crnn-train "${OPTIONS[@]}" -o m.bin < <(scenes --start 4)
    [[ $output == *"needs scene 3"* ]]
    scenes --start 3 | crnn-train "${OPTIONS[@]}" --stop-after 4 -o m.bin
    scenes | crnn-train "${OPTIONS[@]}" -j 1 -o m.bin
    cmp m.bin whole.bin
}

@test "a counted series of scenes is stored data, and is used again and again" {
    scenes -n 2 | crnn-train --architecture tiny --steps 3 --batch 2,0,0 --window 2 -o m.bin
}

@test "an endless source needs no label file, and one that breaks leaves a checkpoint" {
    OPTIONS=(--architecture tiny --steps 6 --batch '2,0,0' --window 2)
    scenes | crnn-train "${OPTIONS[@]}" -o whole.bin
    [[ $(crnn-model info whole.bin | grep -c '^class') == 2 ]]
    refuses 1 "holds step 2" crnn-train "${OPTIONS[@]}" -o m.bin < <(scenes | head -c 2000000)
    scenes | crnn-train "${OPTIONS[@]}" -o m.bin
    cmp m.bin whole.bin
}

@test "a source that stalls keeps a run neither from ending nor from being stopped" {
    OPTIONS=(--architecture tiny --batch '2,0,0' --window 2 -o m.bin)
    scenes --duration 2 | head -c 600000 >some.mel || [[ $(wc -c <some.mel) == 600000 ]]
    mkfifo stalled steps
    exec 7<>stalled # a writer that never ends
    cat some.mel >&7 3>&- &
    timeout -s KILL 60 crnn-train "${OPTIONS[@]}" --steps 3 <stalled
    wait $!
    rm m.bin stalled

    mkfifo stalled
    exec 7<>stalled
    cat some.mel >&7 3>&- &
    timeout -s KILL 60 crnn-train "${OPTIONS[@]}" --log steps <stalled 2>stopped.err 3>&- &
    local step pid=$! status=0
    while read -r step _; do
        [[ $step != 4 ]] || kill "$pid"
    done <steps
    wait "$pid" || status=$?
    [[ $status == 143 && $(<stopped.err) == *'holds step 4' ]]
}
