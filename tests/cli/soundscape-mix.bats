load common
load audio

make_bank() {
    mkdir -p bank/foreground/{Beep,'Low drone'} bank/background bank/distractor/knock
    sox -R -n -r 44100 bank/foreground/Beep/a.wav synth 0.4 sine 2000 pad 0.5 0.5
    sox -R -n -r 16000 bank/foreground/'Low drone'/a.flac synth 3 sawtooth 200
    hiss bank/background/a.wav 3
    hiss bank/distractor/knock/a.wav 0.1
}

# Neither background nor anything else that would sound outside the labels.
DRY=(--distractors 0 --snr 100 --peak -6 --clean 0 --reverb 0 --microphone 0 --empty 0)

@test "a scene depends only on the seed and its number" {
    make_bank
    soundscape-mix -j 1 -n 12 --duration 4 bank >one
    soundscape-mix -j 3 -n 12 --duration 4 bank | cmp - one
    soundscape-mix -n 6 --duration 4 -o all bank
    soundscape-mix -n 1 --duration 4 --start 5 -o last bank
    soundscape-mix -n 1 --duration 4 --start 5 --seed 1 -o other bank
    cmp all/mix-0-000005.wav last/mix-0-000005.wav
    run -1 cmp -s last/mix-0-000005.wav other/mix-1-000005.wav
}

@test "files and the stream hold the same scenes, and wav2mel passes the labels on" {
    make_bank
    soundscape-mix -n 5 --duration 3 --empty 0 -o out bank
    soundscape-mix -n 5 --duration 3 --empty 0 -s strong.tsv bank | wav2mel >scenes.mel
    cmp strong.tsv out/strong.tsv
    frames2txt scenes.mel | cmp - <(wav2mel out | frames2txt)
    frames2txt --meta scenes.mel | grep '^#' >meta
    [[ $(grep -c synthetic meta) == 5 ]]
    [[ $(grep -o '"label"' meta | wc -l) == $(tail -n +2 strong.tsv | wc -l) ]]
}

@test "sound and labels agree to the frame" {
    make_bank
    soundscape-mix -n 30 --duration 5 --merge-gap 0 --min-label 0 "${DRY[@]}" -s strong.tsv bank |
        wav2mel --fft 160 --hop 160 --bands 1 --floor-db -20 | frames2txt >frames.tsv
    awk -F'\t' 'FNR == 1 { next }
        NR == FNR { n[$1]++; on[$1, n[$1]] = $2; off[$1, n[$1]] = $3; next }
        {
            near = inside = 0
            for (i = 1; i <= n[$1]; i++) {
                near += $2 > on[$1, i] - 0.006 && $2 < off[$1, i] + 0.006
                inside += $2 > on[$1, i] + 0.02 && $2 < off[$1, i] - 0.02
            }
            if (($4 > -20 && !near) || ($4 == -20 && inside)) { print; bad = 1 }
            sounding += inside > 0; silent += !near
        }
        END { exit bad || sounding < 1000 || silent < 1000 }' strong.tsv frames.tsv
}

@test "the scorer takes the labels as they are" {
    make_bank
    soundscape-mix -n 40 --duration 4 --buzz low_drone --beeps Beep -o out bank
    psds-score -r out/strong.tsv -d out/durations.tsv out/strong.tsv >scores 2>notes
    grep -qx $'collar_f1\t1.000000' scores
    run -1 grep -i merged notes
    grep -q $'\t\t\t$' out/strong.tsv
    grep -qE $'\t(Beep,Low drone|Low drone,Beep)$' out/weak.tsv
}

@test "--snr sets the event's level over the background" {
    make_bank
    rm -r bank/foreground/Beep
    soundscape-mix -n 1 "${DRY[@]}" --snr 20 --noise 0 --events 1 --reshape 0 --eq 0 --seed 3 -o out bank
    read -r _ onset offset _ < <(tail -n 1 out/strong.tsv)
    rms() { sox out/*.wav -n trim "$@" stats 2>&1 | awk '/RMS lev/ { print $4 }'; }
    awk -v event="$(rms "$onset" ="$offset")" -v rest="$(rms 0 ="$onset" ="$offset")" \
        'BEGIN { exit !(event - rest > 19 && event - rest < 21) }'
}

@test "--overlap 0 keeps events apart" {
    make_bank
    soundscape-mix -n 40 --overlap 0 --events 5 --empty 0 -s strong.tsv bank >/dev/null
    awk -F'\t' '$1 == clip && $2 < end { exit 1 } { clip = $1; end = $3 }' strong.tsv
}

@test "the stream is endless by default, and ends quietly with its reader" {
    make_bank
    run bash -c 'soundscape-mix bank | head -c 9000000 | wc -c'
    [[ $output == 9000000 ]]
}

@test "wav2mel keeps what came of a cut audio stream, and fails" {
    make_bank
    soundscape-mix -n 2 bank >scenes
    refuses 1 'stdin: the stream is cut short' wav2mel < <(head -c 1000000 scenes)
    (($(frame_count refused.out) > 626))
    wav2mel scenes >scenes.mel
    refuses 1 'kind is log-mel, not audio' wav2mel scenes.mel
}

@test "a bad bank or option is refused, and leaves no labels" {
    make_bank
    refuses 2 'give -n' soundscape-mix -o out bank
    refuses 2 --snr soundscape-mix --snr 9,3 bank
    refuses 1 'no class "Cat"' soundscape-mix --buzz Cat bank
    refuses 1 'no audio files in foreground' soundscape-mix bank/background
    echo 'these are only notes' >bank/foreground/Beep/a.wav
    refuses 1 'Beep/a.wav: not audio' soundscape-mix -n 20 -o out bank
    [[ ! -e out/strong.tsv ]]
}

@test "later scenes are added to a folder's tables, whose earlier rows stay as they are" {
    make_bank
    mix() { soundscape-mix --duration 1 --prefix "it's \"7" "$@" bank; }
    mix -n 6 -o whole
    mix -n 2 -o parts
    mix -n 2 --start 2 -o parts
    mix -n 2 --start 4 -o parts
    diff -r whole parts

    sed -i '2s/$/ (checked)/' parts/strong.tsv
    cp -r parts kept
    refuses 1 --force mix -n 2 -o parts
    refuses 1 --force mix -n 2 --start 5 -o parts
    refuses 1 --force mix -n 2 -s parts/strong.tsv
    diff -r kept parts
    mix -n 2 --start 4 --force -o parts
    diff -r kept parts
}

@test "runs that share a folder lose none of each other's rows" {
    make_bank
    local start pids=()
    for start in 10 20 30 40; do
        soundscape-mix --duration 1 -n 10 --start $start -o out bank 3>&- &
        pids+=($!)
    done
    for start in "${pids[@]}"; do wait "$start"; done
    soundscape-mix --duration 1 -n 40 --start 10 -o whole bank
    sort whole/strong.tsv >sorted
    sort out/strong.tsv | cmp - sorted
}

@test "no output replaces a sound of the bank, or another output" {
    make_bank
    cp bank/foreground/Beep/{a,000000}.wav
    refuses 1 input soundscape-mix -n 1 --prefix '' --force -o bank/foreground/Beep bank
    cmp bank/foreground/Beep/{a,000000}.wav
    refuses 1 'two outputs' soundscape-mix -n 1 -o out -s out/weak.tsv bank
}

@test "classes with commas or a leading = read back from the weak table" {
    make_bank
    mv bank/foreground/Beep 'bank/foreground/owl, Barn'
    mv 'bank/foreground/Low drone' bank/foreground/=hum
    soundscape-mix -n 6 --duration 2 --events 3 --empty 0 -o out bank
    wav2mel out | crnn-train --architecture tiny --steps 0 -w out/weak.tsv -o m.bin
    crnn-model info --json m.bin | tr -d ' \n' | grep -F '"classes":["=hum","owl,Barn"]'
}

@test "--telephone leaves nothing above 4 kHz, and the labels as they were" {
    make_bank
    soundscape-mix -n 1 "${DRY[@]}" --snr 0 --noise 0 -o wide bank
    soundscape-mix -n 1 "${DRY[@]}" --snr 0 --noise 0 --telephone 1 -o narrow bank
    cmp wide/strong.tsv narrow/strong.tsv
    rms() { sox "$1"/*.wav -n sinc "$2" stats 2>&1 | awk '/RMS lev/ { print int($4) }'; }
    (($(rms narrow 4400) < $(rms wide 4400) - 40 && $(rms narrow -3400) > $(rms wide -3400) - 3))
}

@test "--loud adds a sound far above the events, and clear of them" {
    make_bank
    rm -r bank/foreground/'Low drone'
    soundscape-mix -n 12 "${DRY[@]}" --snr 30 --events 1 --bursts 0 --loud 1 -o out bank
    quiet=0
    while read -r name onset offset _; do
        peak=$(sox "out/$name" -n trim "$onset" ="$offset" stats 2>&1 | awk '/Pk lev/ { print int($4) }')
        quiet=$((quiet + (peak < -20)))
    done < <(tail -n +2 out/strong.tsv)
    ((quiet >= 10)) # a long distractor may find no room
}

@test "kinds.tsv weighs folders, merges them into classes, and labels backgrounds and distractors" {
    make_bank
    mkdir bank/background/radio bank/foreground/ping
    mv bank/background/a.wav bank/background/radio
    cp bank/foreground/Beep/a.wav bank/foreground/ping
    printf '%s\t%s\t%s\n' folder weight label 'foreground/Low drone' 18 '' foreground/ping '' Beep \
        background/radio 1 Music distractor/knock 1 Knock >bank/kinds.tsv
    mix=(-n 200 --duration 4 --events 1 --bursts 0 --overlap 0 --empty 0 --clean 0 --noise 0)
    soundscape-mix "${mix[@]}" --distractors 0 -s plain.tsv bank >/dev/null
    [[ $(grep -c $'\t0.000\t4.000\tMusic$' plain.tsv) == 200 ]]
    beeps=$(grep -c 'Beep$' plain.tsv)
    ((beeps > 8 && beeps < 35 && beeps + $(grep -c 'drone$' plain.tsv) == 200))
    soundscape-mix "${mix[@]}" --distractors 1 -s tabs.tsv bank >/dev/null
    (($(grep -c 'Knock$' tabs.tsv) > 140))
    sed -i 's/\t/;/g; s/$/\r/; 1s/.*/\U&/' bank/kinds.tsv
    soundscape-mix "${mix[@]}" --distractors 1 -s semicolons.tsv bank >/dev/null
    cmp tabs.tsv semicolons.tsv
}

@test "a bad row of kinds.tsv is named" {
    make_bank
    for row in 'foreground/Bleep\t1' 'Beep\t1' 'foreground/Beep\t0' 'foreground/Beep\t1.5' 'distractor/knock\t2'; do
        printf 'folder\tweight\ndistractor/knock\t1\n%b\n' "$row" >bank/kinds.tsv
        refuses 1 kinds.tsv:3 soundscape-mix -n 1 -o out bank
    done
}
