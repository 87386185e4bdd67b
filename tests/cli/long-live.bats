# Whole pipelines on long and on live input.
load common
load post

teardown() {
    exec 4>&-
    [[ -z ${group:-} ]] || kill -- "-$group" 2>/dev/null || true
}

# listen PIPELINE: starts it as a shell does, in its own process group, on what is written to
# descriptor 4. The stages' exit statuses go to the file "statuses".
listen() {
    mkfifo microphone
    set -m
    bash -c "trap : INT TERM HUP; <microphone $1 >events 2>messages; echo \${PIPESTATUS[*]} >statuses" 3>&- &
    group=$!
    set +m
    exec 4>microphone
}

# speak FILE TENTHS: its first tenths of a second, paced in real time.
speak() {
    local tenth
    for ((tenth = 0; tenth < $2; tenth++)); do
        dd if="$1" bs=3200 skip="$tenth" count=1 status=none >&4
        sleep 0.1
    done
}

RAW='wav2mel --raw s16 --rate 16000'

@test "a real sound's onset is reported within a second of audio" {
    needs_shared
    crnn-model import "$SEDPIPE_SHARED/reference/crnn/weights.safetensors" m.bin
    sox "$SEDPIPE_SHARED/reference/crnn/a.wav" -t s16 a.raw
    listen "$RAW | crnn-fwd -m m.bin --live | thresh-events -f jsonl"
    speak a.raw 12 # a cat starts at 0.256 s
    await '"Cat"' events
    grep '^{"type":"onset","filename":"-","onset":0.[123].*"Cat"' events
    exec 4>&-
    await '0 0 0' statuses
}

@test "Ctrl-C closes open events at the last sample, and every stage succeeds" {
    crnn-model new -a tiny --classes sound m.bin
    listen "$RAW | crnn-fwd -m m.bin --live | posterior-smooth --median 0.192 | thresh-events -t 0 -f jsonl"
    speak /dev/zero 10
    await '"onset"' events
    run -1 grep offset events
    kill -INT -- "-$group"
    await '0 0 0 0' statuses
    grep -E '^\{"type":"offset".*"onset":0.000,"offset":(0.960|1.000)' events
    [[ ! -s messages ]]
}

@test "a live stream whose source dies of Ctrl-C is still ended" {
    listen 'cat | posterior-smooth --median 0.3 | thresh-events -f jsonl'
    posteriors 1 1 1 | edited 's/"live": false/"live": true/' | head -c -50 >&4
    await '"onset"' events
    kill -INT -- "-$group"
    await '130 1 1' statuses
    grep -F '"onset":0.000,"offset":0.300' events
}

@test "times are right to the millisecond after 24 hours" {
    awk 'BEGIN {
        print "onset\toffset\tA"
        for (i = 0; i < 135000; i++)
            printf "%.2f\t%.2f\t%d\n", i * 0.64, (i + 1) * 0.64, (i > 134900 && i < 134999)
    }' | txt2frames >p
    for method in --median=60 --boxes=1.28; do
        [[ $(posterior-smooth "$method" p | thresh-events -t 0.5 | column 2) == 86336.640 ]]
    done
    [[ $(thresh-events p | column 2,3) == $'86336.640\t86399.360' ]]
}

@test "an event across many windows is one event" {
    crnn-model new -a tiny --classes sound m.bin
    head -c $((2 * 16 * 123456)) /dev/zero >long.raw
    for method in --median=0.448 --boxes=0.32 --whole --tag-gate=0.1; do
        [[ $($RAW long.raw | crnn-fwd -m m.bin | posterior-smooth "$method" | thresh-events -t 0.1 | column 2,3) == $'0.000\t123.456' ]]
    done
}

@test "head ends every stage quietly, even where SIGPIPE is ignored" {
    crnn-model new -a tiny m.bin
    run --separate-stderr timeout 20 bash -c "trap '' PIPE; $RAW </dev/zero | crnn-fwd -m m.bin |
        posterior-smooth | frames2txt --meta | txt2frames | frames2txt | head -n 2"
    [[ $status == 0 && ${#lines[@]} == 2 && -z $stderr ]]
}

@test "SIGTERM and SIGHUP close open events too, with one --live at either end" {
    crnn-model new -a tiny --classes sound m.bin
    for case in "TERM|$RAW --live | crnn-fwd" "HUP|$RAW | crnn-fwd --live"; do
        rm -f microphone events statuses
        listen "${case#*|} -m m.bin | posterior-smooth | thresh-events -t 0 -f jsonl"
        head -c 49152 /dev/zero >&4
        await '"onset"' events
        kill "-${case%%|*}" -- "-$group"
        await '0 0 0 0' statuses
        grep -F '"onset":0.000,"offset":1.536' events
        [[ ! -s messages ]]
    done
}

@test "a piped WAV needs no --live of its own, be it stereo or float" {
    crnn-model new -a tiny --classes sound m.bin
    for format in '-c 1 -b 16' '-c 2 -b 16' '-c 1 -e float -b 32'; do
        rm -f microphone events statuses
        listen 'wav2mel | crnn-fwd -m m.bin --live --look-ahead 0.2 | thresh-events -t 0 -f jsonl'
        # shellcheck disable=SC2086
        head -c 28672 /dev/zero | sox -V1 -t s16 -r 16000 - $format -t wav - | cat >&4
        await '"onset"' events
        kill -INT -- "-$group"
        await '0 0 0' statuses
        grep -F '"offset":0.896' events
    done
}

@test "a file piped in as raw samples gives the file's events" {
    sox -R -n -r 16000 -t s16 a.raw synth 12 sine 100-4000 tremolo 1 100
    $RAW --name a <a.raw | crnn-fwd | posterior-smooth | thresh-events -c -t 0.01 | sort >file.tsv
    $RAW --name a < <(cat a.raw) | crnn-fwd | posterior-smooth | thresh-events -c -t 0.01 | sort | cmp - file.tsv
    (($(wc -l <file.tsv) > 1))
}

@test "the default profile leaves live scores and their thresholds as they are" {
    head -c 64000 /dev/urandom | $RAW | crnn-fwd --live >live.post
    posterior-smooth live.post | frames2txt --meta | cmp - <(frames2txt --meta live.post)
    run ! cmp -s <(posterior-smooth --median 0.5 live.post | frames2txt) <(frames2txt live.post)
}

@test "a stall closes events, and after the dropout clock times are right" {
    crnn-model new -a tiny --classes sound m.bin
    listen "$RAW --live --name hall --start-time now --dead-after 2 | crnn-fwd -m m.bin --live --look-ahead 0.2 |
        thresh-events -t 0 -f jsonl"
    head -c 16000 /dev/urandom >&4
    await '"stalled"' events
    resumed=$(date +%FT%T.%3N)
    speak /dev/urandom 6
    exec 4>&-
    await '0 0 0' statuses
    [[ $(jq -r '.state // .type' events | paste -s -d ' ') == 'onset offset stalled listening onset offset ended' ]]
    [[ $(jq -r .filename events | sort -u) == hall ]]
    # The last event cannot have ended before its audio was sent, nor after now.
    last=$(jq -r '.offset_time // empty' events | tail -n 1)
    [[ $resumed < $last && $last < $(date -d '1 second' +%FT%T.%3N) ]]
}

@test "digital silence and its end are reported, in lines that label readers pass over" {
    crnn-model new -a tiny --classes sound m.bin
    { head -c 32000 /dev/urandom && head -c 200000 /dev/zero && head -c 32000 /dev/urandom; } >a.raw
    $RAW --live --name a < <(cat a.raw) | crnn-fwd -m m.bin | thresh-events -t 0 -f jsonl >events.jsonl
    [[ $(jq -r 'select(.state) | "\(.state) \(.position | floor)"' events.jsonl | paste -s -d ' ') == 'silent 6 listening 7 ended 8' ]]
    psds-score -r events.jsonl events.jsonl | grep -x $'collar_f1\t1.000000'
}
