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

# same_frames CLEAN ARGUMENT...: wav2mel with the arguments gives the frames of the file CLEAN.
same_frames() {
    wav2mel "$1" | frames2txt | cut -f2- >clean.tsv
    wav2mel "${@:2}" | frames2txt | cut -f2- | cmp - clean.tsv
}

# le32 NUMBER: its four bytes, lowest first, as printf escapes.
le32() {
    printf '\\x%02x' $(($1 & 255)) $(($1 >> 8 & 255)) $(($1 >> 16 & 255)) $(($1 >> 24 & 255))
}

# chunk NAME: standard input as a chunk of a WAV file.
chunk() {
    local contents size
    contents=$(mktemp -p .)
    cat >"$contents"
    size=$(wc -c <"$contents")
    printf '%s%b' "$1" "$(le32 "$size")"
    cat "$contents"
    head -c $((size % 2)) /dev/zero
}

# wave CODING BITS FRAME_BYTES: the chunks on standard input as a mono WAV file of 16 kHz.
wave() {
    {
        printf WAVE
        printf '%b' "$(le32 $(($1 | 1 << 16)))$(le32 16000)$(le32 $((16000 * $3)))" \
            "$(le32 $(($3 | $2 << 16)))" | chunk 'fmt '
        cat
    } | chunk RIFF
}

# clip_field KEY: that key's values in the records of the stream on standard input.
clip_field() {
    frames2txt --meta | sed -n "/^#/s/.*\"$1\": \"\?\([^,\"}]*\).*/\1/p"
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
