# Recordings as people have them. Each is read whole, or fails with its cause.
load common
load audio

@test "WAV with a placeholder, zero or stale size is read whole" {
    hiss a.wav 2
    for size in '\xff\xff\xff\xff' '\x00\xf0\xff\x7f' '\x00\x00\x00\x80' '\0\0\0\0' '\x00\x10\0\0'; do
        cp a.wav b.wav
        patch_bytes b.wav 40 "$size"
        reads_as a.wav b.wav
        patch_bytes b.wav 4 "$size"
        reads_as a.wav b.wav
    done
}

@test "notes after a WAV's samples are not taken for audio" {
    hiss a.wav 16001s -b 8
    for trailer in 'LIST\x04\0\0\0INFO' 'bext\x02\0\0\0ab' "TAG$(printf '%125s' '')"; do
        { cat a.wav && printf '%b' "$trailer"; } >b.wav
        reads_as a.wav b.wav
    done
}

@test "a piped WAV is read past 4 GiB" {
    sox -V1 -n -r 16000 -c 64 -e float -b 64 -t wav - trim 0 0 | cat >header
    { cat header && head -c $((525 * 16000 * 64 * 8)) /dev/zero; } |
        wav2mel -c 1 --hop 16000 --bands 1 >long.mel
    [[ $(frame_count long.mel) == 526 ]]
}

@test "lossless formats and sample types give the WAV's frames" {
    hiss a.wav 1
    for format in b.flac b.aiff b.au b.caf b.w64 b.sph '-b 24 b.wav' '-b 32 b.wav' '-B b.wav' \
        '-e float b.wav' '-e float -b 64 b.wav' '-c 2 b.wav' '-c 64 b.wav'; do
        # shellcheck disable=SC2086
        sox a.wav $format
        reads_as a.wav "${format##* }"
    done
    for type in wav flac aiff au; do
        sox a.wav -t s16 - | sox -V1 -t s16 -r 16000 -c 1 - -t $type - | cat >piped
        reads_as a.wav piped
    done
}

@test "what ffmpeg pipes, and RF64, is read whole" {
    needs_ffmpeg
    hiss a.wav 1
    for format in wav flac au 'wav -rf64 always -c:a pcm_s24le'; do
        # shellcheck disable=SC2086
        transcode a.wav -f $format - | cat >piped
        reads_as a.wav piped
    done
    transcode a.wav -rf64 always -c:a pcm_s24le rf64.wav
    reads_as a.wav rf64.wav
}

@test "variable-rate MP3 without a length header is read whole" {
    needs_ffmpeg
    hiss loud.wav 1
    sox loud.wav a.wav pad 0 3
    transcode a.wav -q:a 2 -write_xing 0 a.mp3
    reads_as a.mp3 a.mp3
    (($(frame_count clean.mel) >= 251))
}

@test "MP3 with a length header is exact, and is not taken for whole when cut or joined" {
    needs_ffmpeg
    hiss a.wav 4
    transcode a.wav -b:a 64k a.mp3
    reads_as a.mp3 a.mp3
    [[ $(frame_count clean.mel) == 251 ]]
    head -c 16000 a.mp3 >cut.mp3
    salvages cut.mp3 'cut short' 100 130
    cat a.mp3 a.mp3 >joined.mp3
    salvages joined.mp3 'more than its header says' 251 251
}

@test "MP3 within WAV is read whole" {
    needs_ffmpeg
    hiss a.wav 4
    transcode a.wav -c:a libmp3lame b.wav
    reads_as b.wav b.wav
    (($(frame_count clean.mel) >= 251))
}

@test "CAF and W64 that sox wrote to a pipe are refused with the way out" {
    for type in caf w64; do
        sox -V1 -r 16000 -n -b 16 -t $type - synth 1 sine 440 | cat >piped
        refuses 1 'write WAV instead' wav2mel <piped
    done
}

@test "chained Ogg is read whole, unless its rate changes" {
    hiss a.ogg 1
    hiss b.ogg 2 -c 2
    hiss c.ogg 1 -r 8000
    cat a.ogg b.ogg a.ogg >chain.ogg
    reads_as chain.ogg chain.ogg
    [[ $(frame_count clean.mel) == 251 ]]
    cat a.ogg c.ogg >chain.ogg
    salvages chain.ogg 'changes the rate' 63 63
}

@test "a cut file yields what is readable, says so and fails" {
    for type in wav aiff au w64 sph flac ogg; do
        hiss "a.$type" 8
        head -c $(($(wc -c <"a.$type") * 3 / 4)) "a.$type" >part
        salvages part 'cut short' 200 380
    done
    hiss a.wav 8 -e ima-adpcm -b 4
    head -c 48000 a.wav >part
    salvages part 'cut short' 300 380
}

@test "a cut FLAC of unknown length is noticed" {
    hiss a.wav 4
    sox a.wav -t s16 - | sox -V1 -t s16 -r 16000 -c 1 - -t flac - | cat >whole
    head -c -1000 whole >part
    salvages part 'cut short' 200 250
}

@test "damage within a file is noticed" {
    for type in flac ogg; do
        hiss "a.$type" 8
        patch_bytes "a.$type" $(($(wc -c <"a.$type") / 2)) 'not what was here before'
        salvages "a.$type" damaged 100 501
    done
}

@test "joined WAV files are not taken for the first alone" {
    hiss a.wav 1
    cat a.wav a.wav >b.wav
    salvages b.wav 'a second WAV file' 63 63
}

@test "a NaN ends the clip where it stands" {
    hiss a.wav 2 -e float -b 32
    patch_bytes a.wav $(($(wc -c <a.wav) - 64000)) '\0\0\xc0\x7f'
    salvages a.wav 'only 1.000 s read: holds a NaN' 63 63
}

@test "what holds no audio is refused" {
    hiss a.wav 1
    : >empty.wav
    refuses 1 'empty.wav: is empty' wav2mel empty.wav
    head -c 44 a.wav >header.wav
    refuses 1 'header.wav: is cut short' wav2mel header.wav
    patch_bytes header.wav 40 '\0\0\0\0'
    refuses 1 'header.wav: holds no samples' wav2mel header.wav
    head -c 30 a.wav >header.wav
    refuses 1 'header is cut' wav2mel header.wav
    refuses 1 'stdin: not audio' wav2mel < <(yes)
    patch_bytes a.wav 24 '\1\0\0\0'
    refuses 1 'a rate of 1 Hz' wav2mel a.wav
    hiss b.wav 1s -c 1000
    refuses 1 '1000 channels' wav2mel b.wav
}

@test "any rate gives the frames of its duration, with a tone in its band" {
    for rate in 8000 16000 22050 44100 384000; do
        sox -r $rate -n a.wav synth 1 sine 1000 vol 0.5
        wav2mel a.wav | frames2txt >frames.tsv
        [[ $(wc -l <frames.tsv) == 64 ]]
        awk 'NR == 30 { exit !($48 > 48 && $48 < 52 && $30 < 20 && $70 < 20) }' frames.tsv
    done
}

@test "-c picks a channel" {
    hiss a.wav 1
    sox -D a.wav b.wav remix 0 1 0
    same_frames a.wav -c 2 b.wav
    refuses 1 'has no channel 4' wav2mel -c 4 b.wav
}
