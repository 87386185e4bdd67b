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

@test "bad files are listed and left out, and are tried again" {
    recordings a.wav b.wav c.wav
    direct >good.tsv
    echo text >in/a-bad.wav
    sox -n -r 16000 -b 16 whole.wav synth 1 sine 440
    head -c 20000 whole.wav >in/cut.wav
    run -2 detect
    cmp good.tsv out/events.tsv
    [[ $(cut -f 1 out/failed.tsv | xargs) == 'filename a-bad.wav cut.wav' ]]
    [[ $output == *'2 left out'* ]]

    cp whole.wav in/cut.wav
    rm in/a-bad.wav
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

@test "it takes the same endings for audio as wav2mel" {
    diff <(sed -n '/define AUDIO_ENDINGS/,/define RAW/{/RAW/!p}' "$REPO/lib/audio/inputs.c" |
        grep -o '\.[a-z0-9]*' | tr -d .) \
        <(sed -n "s/^ENDINGS+\?='|\?\(.*\)'/\1/p" "$REPO/pipelines/detect.sh" | tr '|' '\n')
}
