# Runs the examples of the README and of every man page, each page in a fresh copy of one folder of inputs.
load common

# What the pages take for granted: a.wav, recordings/, scenes/ with its label tables, bank/, and
# examples/ with a folder per class.
setup_file() {
    mkdir -p "$BATS_FILE_TMPDIR"/{tools,inputs/recordings} && cd "$BATS_FILE_TMPDIR/inputs" || return
    local sound
    for sound in Dog:300 Cat:900 Dishes:3000 Speech:150; do
        mkdir -p "bank/foreground/${sound%:*}"
        sox -R -n -r 16000 -b 16 "bank/foreground/${sound%:*}/1.wav" synth 0.6 sawtooth "${sound#*:}" vol 0.5
    done
    soundscape-mix -n 4 --duration 2 --empty 0 -o scenes bank
    mv scenes/*.tsv .
    sox -R -n -r 44100 -b 16 -c 2 a.wav synth 2 sine 200-2000 vol 0.5
    sox -R -n -r 16000 -b 16 recordings/hall.wav synth 2 pinknoise vol 0.2
    sox a.wav recordings/yard.wav reverse
    mkdir -p examples/{baby,knock}
    for sound in 1 2 3; do
        sox -R -n -r 16000 -b 16 "examples/baby/$sound.wav" synth 1 sine "${sound}00-2000" vol 0.5
        sox -R -n -r 16000 -b 16 "examples/knock/$sound.wav" synth 0.1 square "${sound}50" vol 0.5 pad 0.3 0.3
    done

    # A recording stands in for the microphone.
    printf '#!/bin/sh\nexec sox a.wav -t s16 -r 16000 -c 1 -\n' >../tools/arecord
    chmod +x ../tools/arecord
}

# examples_of PAGE PYTHON: its examples as one script; those in Python only if PYTHON is 1.
examples_of() {
    awk -v python="$2" '
        /^## / { examples = $2 == "Use" }
        /^\.Sh/ { examples = $2 == "EXAMPLES" }
        examples && /^(\.Ed|```$)/ {
            if (python || block !~ /python3/) printf "%s", block
            inside = 0
        }
        inside { block = block $0 "\n" }
        examples && /^(\.Bd -literal|```sh)/ { inside = 1; block = "" }' "$1" |
        sed -e 's/\\&//g' -e "s/\\\\(aq/'/g" -e 's/\\(dq/"/g' -e 's/\\-/-/g' -e 's/\\e/\\/g'
}

# run_examples PYTHON PAGE...
run_examples() {
    local python=$1 page folder failures=0
    shift
    for page; do
        folder=$(basename "$page")
        cp -R "$BATS_FILE_TMPDIR/inputs" "$folder"
        examples_of "$page" "$python" >"$folder.sh"
        (cd "$folder" && PATH=$BATS_FILE_TMPDIR/tools:$PATH bash -exo pipefail "../$folder.sh") \
            </dev/null >"$folder.out" 2>"$folder.err" && continue
        echo "$folder:" && tail -n 6 "$folder.err"
        failures=$((failures + 1))
    done
    ((failures == 0))
}

@test "every filter has a page with examples" {
    for filter in "$REPO"/filters/*.c; do
        filter=$(basename "$filter" .c)
        examples_of "$REPO/man/$filter.1" 0 >examples.sh
        grep -qF -- "$filter" examples.sh
    done
}

@test "the examples of every page run, with sox for a microphone" {
    run_examples 0 "$REPO"/README.md "$REPO"/man/*.[157]
    grep -q '^psds1' README.md.out
    grep -q '^psds1' sedpipe.7.out
    [[ -s sedpipe.7/garden.bin ]]
}

@test "the examples in Python run" {
    python3 -c 'import msgpack' 2>/dev/null || skip "there is no python3 with msgpack"
    run_examples 1 "$REPO"/man/{sedpipe.7,sedpipe-stream.5}
    grep -qx $'night.wav\t0.100\t0.300\tOwl' sedpipe-stream.5.out
}
