load common
load audio

clip_names() {
    frames2txt | tail -n +2 | cut -f1 | uniq | paste -sd,
}

@test "log-mel equals the official baseline's in every kernel variant" {
    needs_shared
    for kernel in portable avx2 avx512; do
        SEDPIPE_KERNEL=$kernel wav2mel "$SEDPIPE_SHARED/reference/crnn/a.wav" >a.mel 2>err ||
            { grep -q 'does not run' err && continue; }
        frames2txt a.mel | paste - "$SEDPIPE_SHARED/reference/crnn/logmel.tsv" | awk '
            NR > 1 { for (i = 4; i <= 131; i++) if (($i - $(i + 131)) ^ 2 > 1e-4) bad = 1 }
            END { exit bad || NR != 627 || NF != 262 }'
    done
}

@test "N samples give 1 + floor(N / hop) frames" {
    for samples in 1 255 256 1024 1025 65536; do
        hiss a.wav "${samples}s"
        wav2mel a.wav >a.mel
        [[ $(frame_count a.mel) == $((1 + samples / 256)) ]]
    done
    hiss a.wav 10
    wav2mel -p dacrnn a.wav >a.mel
    [[ $(frame_count a.mel) == 624 ]]
}

@test "the output does not depend on -j, even with bad files" {
    mkdir in
    hiss in/a.wav 9
    hiss in/b.flac 5 -r 44100 -c 2
    hiss in/c.wav 140
    hiss in/d.ogg 0.1
    hiss in/g.flac 140 -r 22050 -c 2
    head -c 3000000 in/g.flac >in/h.flac
    head -c 200000 in/a.wav >in/e.wav
    head -c 44 in/a.wav >in/f.wav
    for jobs in 1 2 7; do
        run -1 bash -c "wav2mel -j $jobs in >$jobs.mel"
        echo "$output" >>"$jobs.mel"
        cmp 1.mel "$jobs.mel"
    done
}

@test "folders are walked in order, past notes and resource forks" {
    mkdir -p in/sub none
    hiss in/b.wav 0.1
    cp in/b.wav in/A.WAV
    cp in/b.wav "in/sub/it's \$5 犬.wav"
    echo notes | tee in/notes.txt in/._b.wav >none/readme
    [[ $(wav2mel in/ | clip_names) == "A.WAV,b.wav,sub/it's \$5 犬.wav" ]]
    [[ $(wav2mel in/sub in/b.wav | clip_names) == "in/sub/it's \$5 犬.wav,in/b.wav" ]]
    [[ $(wav2mel <in/b.wav | clip_names) == - ]]
    refuses 1 'none: no audio files' wav2mel none
}

@test "a list may be saved in any usual way" {
    hiss 'a b.wav' 0.1
    hiss c.wav 0.1
    [[ $(printf '\xef\xbb\xbfc.wav \r\n \r\na b.wav' | wav2mel -l - | clip_names) == 'c.wav,a b.wav' ]]
    refuses 1 'names no audio' wav2mel -l /dev/null
}

@test "a bad input is named, the others are processed, and the next stage fails too" {
    hiss a.wav 0.1
    hiss c.wav 0.1
    refuses 1 'b.wav: No such file' wav2mel a.wav b.wav c.wav
    run -1 --separate-stderr clip_names <refused.out
    [[ $output == a.wav,c.wav ]]
    refuses 1 'a.wav: given twice' wav2mel a.wav a.wav
}

@test "a full disk fails, and a closed pipe is quiet" {
    hiss a.wav 60
    refuses 1 'No space left' bash -c 'wav2mel a.wav >/dev/full'
    run bash -c 'wav2mel a.wav | head -c 1 >/dev/null'
    [[ -z $output ]]
}

@test "every setting travels in the header" {
    hiss a.wav 1
    wav2mel --resample 8000 --fft 401 --hop 80 --window hann --symmetry periodic --bands 40 \
        --low-hz 50 --power 2 --floor-db -90 --ceiling-db 70 a.wav >a.mel
    [[ $(frame_count a.mel) == 101 ]]
    frames2txt --meta a.mel | grep '^#' | tr -dc 'a-z0-9_\n-' >meta
    for setting in rate8000 fft401 hop80 windowhann periodictrue bands40 low_hz50 high_hz4000 \
        power2 floor_db-90 ceiling_db70; do
        grep -qF "$setting" meta
    done
}

@test "bad usage is refused" {
    refuses 2 'needs --rate' wav2mel --raw s16
    refuses 2 'describe --raw' wav2mel --rate 8000 a.wav
    refuses 2 high_hz wav2mel --high-hz 9000 a.wav
    refuses 2 'a time like' wav2mel --start-time noon a.wav
    refuses 2 'several files' wav2mel --start-time 20240501_063000 a.wav b.wav
}

@test "clock times come from the option or the name" {
    hiss 20240501_063000.wav 0.1
    for start in name 2024-05-01T06:30:00; do
        wav2mel --start-time $start 2024*.wav | frames2txt --meta >meta
        grep -q 1714545000 meta
    done
    mv 2024*.wav a.wav
    refuses 1 'a.wav: its name holds no time' wav2mel --start-time name a.wav
}

@test "raw samples give the WAV's frames, from a file or live" {
    hiss a.wav 1 -r 48000 -c 2
    wav2mel <a.wav | frames2txt >wanted
    for type in s16 s24 s32 f32; do
        sox a.wav -t $type a.raw
        wav2mel --raw $type --rate 48000 --channels 2 <a.raw | frames2txt | cmp - wanted
        wav2mel --raw $type --rate 48000 --channels 2 < <(cat a.raw) | frames2txt | cmp - wanted
    done
    refuses 1 'cut within a sample' wav2mel --raw s16 --rate 8000 < <(printf abc)
}

@test "live frames come while the pipe is open, and Ctrl-C ends the stream whole" {
    hiss a.raw 0.5 -e signed
    mkfifo microphone
    env --default-signal=INT wav2mel --raw s16 --rate 16000 <microphone >live.mel &
    exec 7>microphone
    cat a.raw >&7
    for _ in {1..100}; do
        (($(frame_count live.mel 2>/dev/null) == 28)) && break
        sleep 0.05
    done
    [[ $(frame_count live.mel) == 28 ]]
    kill -INT $!
    wait $!
    exec 7>&-
    frames2txt live.mel | cmp - <(wav2mel --raw s16 --rate 16000 <a.raw | frames2txt)
}

@test "--name names a piped clip, and gives it its time" {
    hiss a.wav 0.1
    [[ $(wav2mel --name 'b c.wav' a.wav - < <(cat a.wav) | clip_names) == 'a.wav,b c.wav' ]]
    [[ $(wav2mel --name b.wav <(cat a.wav) | clip_names) == b.wav ]]
    [[ $(wav2mel --name 20240501_063000 --start-time name <a.wav | clip_field start_time) == 1714545000.0 ]]
    refuses 2 'may not share a name' wav2mel --name a.wav a.wav - </dev/null
    refuses 2 'neither is given' wav2mel --name b.wav .
}

@test "a clip tells its file's path, channel and rate" {
    mkdir in
    hiss in/a.wav 0.1 -r 8000 -c 2
    wav2mel -c 2 ./in >a.mel
    [[ $(clip_field source_path <a.mel) == "$(pwd -P)/in/a.wav" ]]
    [[ $(clip_field source_channel <a.mel) == 2 ]]
    [[ $(clip_field source_rate <a.mel) == 8000 ]]
    [[ -z $(wav2mel <in/a.wav | clip_field source_path) ]]
}

@test "--print-files lists what would be read, and a FIFO in a folder is not" {
    mkdir -p in/sub none
    hiss in/a.wav 0.1
    mkfifo in/b.wav
    touch in/notes.txt in/sub/$'c\n.MKV'
    wav2mel --print-files in | cmp - <(printf '%s\0' in/a.wav a.wav in/sub/$'c\n.MKV' sub/$'c\n.MKV')
    rm -r in/sub
    [[ $(timeout 5 wav2mel in | clip_names) == a.wav ]]
    refuses 1 'none: no audio files' wav2mel --print-files none
}

@test "--skip-empty names and counts files with no samples, but not damaged ones" {
    mkdir in
    hiss in/a.wav 0.1
    : >in/b.wav
    head -c 44 in/a.wav >in/c.wav
    { chunk data </dev/null && printf INFO | chunk LIST; } | wave 1 16 2 >in/d.wav
    wav2mel --skip-empty in >a.mel 2>err
    [[ $(clip_names <a.mel) == a.wav ]]
    [[ $(grep -c 'in/[bcd].wav: skipped' err) == 3 ]]
    grep -q '3 empty files skipped' err
    head -c 1000 in/a.wav >cut.wav
    refuses 1 'cut short' wav2mel --skip-empty cut.wav
}

@test "the AudioSet networks' presets give their reference features" {
    needs_shared
    for pair in yamnet:yamnet gpvad:gpvad efficientat:mn04; do
        local folder=$SEDPIPE_SHARED/pretrained/${pair#*:}
        wav2mel -p "${pair%:*}" "$folder/input.wav" | frames2txt | tail -n +2 | cut -f4- >got
        [[ $(wc -w <got) == $(wc -w <"$folder/features.txt") ]]
        paste got "$folder/features.txt" | awk '
            { for (i = 1; i <= NF / 2; i++) if (($i - $(i + NF / 2)) ^ 2 > 1e-6) bad = 1 }
            END { exit bad || !NR }'
    done
}

@test "options describe a preset's front end, header and all" {
    hiss a.wav 1
    wav2mel --resample 32000 --preemphasis 0.97 --fft 1024 --window-length 800 --hop 320 \
        --window hann --high-hz 15000 --mel-bank kaldi --power 2 --logarithm ln \
        --log-epsilon 1e-5 --log-offset 4.5 --log-scale 0.2 a.wav | cmp - <(wav2mel -p efficientat a.wav)
    wav2mel --fft 512 --window-length 400 --hop 160 --window hann --symmetry periodic --bands 64 \
        --frames uncentred --patch 96 --patch-hop 48 --low-hz 125 --high-hz 7500 --mel-bank kaldi \
        --logarithm ln a.wav >a.mel
    wav2mel -p yamnet a.wav | cmp - a.mel
    [[ $(clip_field window_length <a.mel) == 400 ]]
    wav2mel --window-length 2048 a.wav | cmp - <(wav2mel a.wav)
    refuses 2 'window_length: 400 is not below fft' wav2mel -p yamnet --fft 256 a.wav
    refuses 2 'need the logarithm ln' wav2mel --log-offset 1 a.wav
    refuses 2 'only uncentred' wav2mel --patch 96 a.wav
}

@test "yamnet's frames are those of audio filled with zeros to whole patches" {
    # Samples, their frames, and the samples of the patches.
    for lengths in 100:1:15600 15200:95:15600 15600:96:15600 15601:98:23280 23100:144:23280; do
        IFS=: read -r samples frames padded <<<"$lengths"
        hiss a.wav "${samples}s"
        sox a.wav padded.wav pad 0 $((padded - samples))s
        wav2mel -p yamnet a.wav | frames2txt | tail -n +2 | cut -f4- >got
        wav2mel -p yamnet padded.wav | frames2txt | tail -n +2 | cut -f4- >wanted
        [[ $(wc -l <got) == "$frames" ]]
        [[ $(wc -l <wanted) == $((1 + (padded - 400) / 160)) ]]
        head -n "$frames" wanted | cmp - got
        tail -n +$((frames + 1)) wanted | awk '{ for (i = 1; i <= NF; i++) if (($i - log(0.001)) ^ 2 > 1e-10) exit 1 }'
    done
}

@test "no output is appended to an input" {
    hiss a.wav 0.1
    cp a.wav b.wav
    refuses 1 'b.wav: is an input' bash -c 'wav2mel a.wav b.wav >>b.wav'
    cmp a.wav b.wav
}

@test "a subfolder that cannot be read is named, and the rest is read" {
    mkdir -p in/lost+found
    hiss in/z.wav 0.1
    chmod 0 in/lost+found
    [[ ! -r in/lost+found ]] || skip "this user may read any folder"
    refuses 1 'lost+found: Permission denied' wav2mel in
    chmod 700 in/lost+found
    [[ $(frame_count refused.out) == 7 ]]
}
