# Helpers for the tests that make and damage audio files.

# hiss FILE SECONDS [SOX FORMAT OPTION...]: the same noise on every run.
hiss() {
    sox -R -D -r 16000 -n -b 16 "${@:3}" "$1" synth "$2" pinknoise vol 0.3
}

# patch_bytes FILE OFFSET BYTES, the last as printf escapes.
patch_bytes() {
    printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

needs_ffmpeg() {
    command -v ffmpeg >/dev/null || skip "ffmpeg is not installed"
}

transcode() {
    ffmpeg -nostdin -v error -y -i "$@"
}

# reads_as CLEAN FILE: as a file and from a pipe, FILE gives the very stream that CLEAN gives.
reads_as() {
    wav2mel <"$1" >clean.mel
    wav2mel <"$2" | cmp - clean.mel
    wav2mel < <(cat "$2") | cmp - clean.mel
}

# frame_count STREAM
frame_count() {
    { frames2txt "$1" || true; } | tail -n +2 | wc -l
}

# salvages FILE CAUSE LEAST MOST: as a file and from a pipe it fails, but yields so many frames.
salvages() {
    local count
    refuses 1 "$2" wav2mel "$1"
    count=$(frame_count refused.out)
    ((count >= $3 && count <= $4))
    refuses 1 "$2" wav2mel < <(cat "$1")
    (($(frame_count refused.out) == count))
}
