#!/usr/bin/env bats
# shellcheck disable=SC2016
load common
load pipelines

# A launcher that notes each shard, and fails the one numbered in the file fail-at.
counting() {
    cat >launcher <<END
#!/bin/bash
echo >>'$PWD/shards'
[[ \$(wc -l <'$PWD/shards') != "\$(cat '$PWD/fail-at' 2>/dev/null)" ]] && exec "\$@"
END
    chmod +x launcher
    : >shards
    detect LAUNCHER="$PWD/launcher"
}

@test "it gives the pipeline's events, whatever the names" {
    recordings 'a b.wav' 'sub dir/$(x);%#.WAV' "it's.wav" $'tab\t.wav' $'two\nlines.wav' -.wav \
        'é"q.wav' z.wav
    echo notes | tee in/notes.txt >in/._a.wav
    OUT='$(out) put' detect -j3
    diff <(direct | sort) <(sort '$(out) put/events.tsv')
    [[ $(grep -c 'sound$' '$(out) put/events.tsv') == 8 ]]
    grep -A 1 '^"two$' '$(out) put/events.tsv' | grep -q '^lines.wav"'
}

@test "bad files are listed, keep the events of what was read, and are tried again" {
    recordings a.wav b.wav c.wav
    echo text >in/=bad.wav
    sox -n -r 16000 -b 16 whole.wav synth 1 sine 440
    head -c -32 whole.wav >in/cut.wav
    run -2 detect
    [[ $output == *'2 not read whole'* ]]
    run -1 --separate-stderr direct
    cmp - out/events.tsv <<<"$output"
    grep -q ^cut.wav out/events.tsv
    [[ $(cut -f 1 out/failed.tsv | paste -s -d ' ') == "filename '=bad.wav cut.wav" ]]

    cp whole.wav in/cut.wav
    rm in/=bad.wav
    counting
    [[ $(wc -l <shards) == 1 && $(wc -l <out/failed.tsv) == 1 ]]
    direct | cmp - out/events.tsv
}

@test "a run that stops leaves no events.tsv, and the next does only the rest" {
    recordings {a..f}.wav
    echo 3 >fail-at
    run ! counting
    [[ ! -e out/events.tsv ]]
    counting
    [[ $(wc -l <shards) == 1 ]]
    direct | cmp - out/events.tsv
    counting
    [[ ! -s shards ]]
}

@test "changed files and settings are noticed" {
    recordings {a..e}.wav
    detect
    rm in/e.wav
    sox -n -r 16000 in/a.wav synth 1 sine 440
    counting
    [[ $(wc -l <shards) == 1 ]]
    direct | cmp - out/events.tsv
    detect EVENT_OPTIONS='-t 0.6'
    [[ $(wc -l <out/events.tsv) == 1 ]]
}

@test "a wrong setting is not blamed on the files" {
    recordings a.wav
    run -2 detect FWD_OPTIONS=--nonsense
    [[ $output == *'unknown option'* && ! -e out/events.tsv && ! -e out/failed.tsv ]]
    rm in/a.wav
    run -2 detect
    [[ $output == *'no audio files'* ]]
}

@test "a mistyped option, model or folder costs no finished result" {
    recordings {a..c}.wav
    detect
    cp out/events.tsv kept
    mkdir empty
    for mistake in {MEL,FWD,SMOOTH,EVENT}_OPTIONS=--nonsense 'EVENT_OPTIONS=-t Dog=0.1' \
        'MEL_OPTIONS=--channel 2' MODEL=absent.bin IN="$PWD/empty"; do
        run -2 detect "$mistake"
        cmp kept out/events.tsv
    done
    counting
    [[ ! -s shards ]]
}

@test "results that were edited are replaced only with FORCE=1" {
    recordings a.wav
    detect
    echo 'my note' >>out/events.tsv
    run -2 detect EVENT_OPTIONS='-t 0.6'
    [[ $output == *'FORCE=1'* && $(tail -1 out/events.tsv) == 'my note' ]]
    detect FORCE=1
    direct | cmp - out/events.tsv
}

@test "a second run on the same OUT is refused while the first works" {
    recordings a.wav
    mkfifo started proceed
    printf '#!/bin/bash\necho >"%s/started"; read -r <"%s/proceed"; exec "$@"\n' "$PWD" "$PWD" >launcher
    chmod +x launcher
    detect LAUNCHER="$PWD/launcher" 3>&- &
    read -r <started
    run detect EVENT_OPTIONS='-t 0.6'
    echo >proceed
    wait $!
    [[ $status == 2 && $output == *'another run'* ]]
    direct | cmp - out/events.tsv
}

@test "a FIFO is passed over, and a settings table is watched" {
    recordings a.wav
    mkfifo in/pipe.wav
    printf 'class\tthreshold\nsound\t0.4\n' >mine.tsv
    detect EVENT_OPTIONS="-s $PWD/mine.tsv"
    direct | cmp - out/events.tsv
    sed -i s/0.4/0.6/ mine.tsv
    detect EVENT_OPTIONS="-s $PWD/mine.tsv"
    [[ $(wc -l <out/events.tsv) == 1 ]]
}

@test "a folder that cannot be read is listed, and the rest is done" {
    recordings a.wav locked/b.wav
    chmod 0 in/locked
    local drop=()
    [[ ! -r in/locked ]] || drop=(setpriv '--bounding-set=-dac_override,-dac_read_search')
    run "${drop[@]}" ls in/locked
    [[ $output == *denied* ]] || skip "nothing is unreadable for this user"
    export -f detect project_make
    REPO=$REPO run "${drop[@]}" bash -c detect
    chmod 700 in/locked
    [[ $status == 2 && $(cut -f 1 out/failed.tsv | xargs) == 'filename locked' ]]
    [[ $(cut -f 1 out/events.tsv | xargs) == 'filename a.wav' ]]
}
