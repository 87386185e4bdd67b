# For the tests of Make's targets.
# shellcheck disable=SC2154

# The project's Make, on the filters under test as they are, and apart from any Make above.
project_make() {
    local bin filter keep=()
    bin=$(dirname "$(command -v wav2mel)")
    for filter in "$bin"/*; do keep+=(-o "$filter"); done
    env -u MAKEFLAGS -u MAKELEVEL make -s -C "$REPO" BUILD="$PWD/build" BIN="$bin" "${keep[@]}" "$@"
}

# recordings NAME...: short files below in/, and zero.bin, whose scores are all 0.5.
recordings() {
    local name
    crnn-model new -a tiny --classes sound zero.bin
    for name; do
        mkdir -p "in/$(dirname -- "$name")"
        sox -n -r 16000 -b 16 -t wav - synth 0.3 sine 440 2>/dev/null | cat >"in/$name"
    done
}

# With these settings, each recording is one event.
detect() {
    project_make detect IN="$PWD/in" OUT="$PWD/${OUT:-out}" MODEL="$PWD/zero.bin" \
        EVENT_OPTIONS='-t 0.4' SHARD_FILES=2 "$@"
}

direct() {
    wav2mel in | crnn-fwd -m zero.bin | posterior-smooth | thresh-events -t 0.4
}

# Uses the tree below $1 with nothing of the checkout in reach.
works_from() {
    local -x PATH=$1/bin:/usr/bin:/bin
    unset MAKEFLAGS SEDPIPE_MODELS
    recordings a.wav
    mkdir -p "$1/share/sedpipe/models"
    mv zero.bin "$1/share/sedpipe/models"
    make -s -f "$1/share/sedpipe/Makefile" detect IN=in OUT=out MODEL=zero.bin EVENT_OPTIONS='-t 0.4'
    direct | cmp - out/events.tsv
    [[ $(make -f "$1/share/sedpipe/Makefile") == *'detect '* ]]
    [[ $(man -w wav2mel) == "$1"/* ]]
    cmp "$REPO/models/mpr.bin" "$1/share/sedpipe/models/mpr.bin"
}
