# shellcheck disable=SC2094
load common
load post

@test "--meta makes the round trip lossless for every kind" {
    mkdir -p bank/foreground/Dog
    sox -R -n -r 16000 -b 16 bank/foreground/Dog/1.wav synth 0.3 sine 440 vol 0.5
    crnn-model new -a tiny -p dacrnn m.bin
    soundscape-mix -n 2 --duration 1 bank >audio
    wav2mel -m m.bin <audio >mel
    crnn-fwd -m m.bin mel >posterior
    crnn-fwd -m m.bin --emit embedding mel >embedding
    for stream in audio mel posterior embedding; do
        frames2txt --meta "$stream" | txt2frames | cmp - "$stream"
    done
    for stream in mel posterior; do
        frames2txt "$stream" | txt2frames | frames2txt --meta >text
        grep -E '"hop": (707|2828), "rate": 44100' text
        grep -v '^#' text | cmp - <(frames2txt "$stream")
    done
}

@test "a clip's source passes through every stage" {
    local keys='"source_path": "/site/x.wav", "source_channel": 2, "source_rate": 8000'
    crnn-model new -a tiny m.bin
    sox -R -n -r 16000 x.wav synth 0.3 sine 440
    wav2mel x.wav | frames2txt | txt2frames -m m.bin | edited "s|\"name\": \"x.wav\"|&, $keys|" |
        crnn-fwd -m m.bin | posterior-smooth --median 0.2 | frames2txt --meta | grep -F "$keys"
}

@test "the baseline's log-mel table gives the layout of its other tables" {
    needs_shared
    local reference=$SEDPIPE_SHARED/reference/crnn
    txt2frames "$reference/logmel.tsv" | frames2txt | cut -f 1-3 | cmp - <(cut -f 1-3 "$reference/logmel.tsv")
    crnn-model import "$reference/weights.safetensors" m.bin
    txt2frames -m m.bin "$reference/logmel.tsv" | crnn-fwd -m m.bin >p
    frames2txt p | cut -f 1-3 | cmp - <(head -157 "$reference/posteriors.tsv" | cut -f 1-3)
    frames2txt --tags p | cut -c 1-11 | cmp - <(head -2 "$reference/tags.tsv" | cut -c 1-11)
}

@test "score files are written, and read back" {
    { scores a/one.wav 0.25 1 && scores two.wav 0 0; } | sed '3s/0.2/0.15/' | txt2frames | frames2txt -o out
    [[ $(cat out/one.tsv) == $'onset\toffset\tA\tB\n0.000\t0.100\t0.25\t0.75\n0.100\t0.150\t1\t0' ]]
    [[ $(txt2frames out/*.tsv | frames2txt | column 1,3) == $'one\t0.100 one\t0.150 two\t0.100 two\t0.200' ]]
}

@test "score files keep the dots in a name, and are replaced only with --force" {
    scores Y0a_30.000_40.000 1 | txt2frames >p
    frames2txt -o out p
    echo edited >out/Y0a_30.000_40.000.tsv
    refuses 1 --force frames2txt -o out p
    frames2txt --force -o out p
    txt2frames out/*.tsv | cmp - p
}

@test "a spreadsheet's table gives the clean one's stream" {
    scores x 0.25 0.5 | sed '1i \\xef\xbb\xbfScores' | tr '\t.' ';,' | sed 's/$/\r/' | txt2frames |
        cmp - <(posteriors 0.25 0.5)
}

@test "bad tables are refused with their line" {
    scores x 0 0 0 0 0 | sed 4d >t
    refuses 1 't:4: onset 0.3 is not 0.2' txt2frames t
    scores x 0 1 | sed '3s/1\t0$/nan\t0/' >t
    refuses 1 't:3: A: "nan" is not a number' txt2frames t
    { scores x 0 0 && scores y 0 && scores x 0; } >t
    refuses 1 'clip "x" comes twice' txt2frames t
    refuses 1 '2 columns of values, not 128' txt2frames -p dcase -k log-mel t
    posteriors 0 0 | frames2txt --meta | sed '$d' >t
    refuses 1 'cut short' txt2frames t
}

@test "streams that differ are not joined" {
    posteriors 0 >p
    scores y 0 | sed '1s/B/C/' | txt2frames >q
    refuses 1 'q: does not match the stream before it: the classes differ' frames2txt p q
    refuses 1 'two clips are named "x"' frames2txt p p
}

@test "a terminal is refused at either end" {
    script --version >/dev/null 2>&1 || skip "there is no script(1) from util-linux"
    posteriors 0 >p
    run -1 script -qec 'posterior-smooth --median 1 p' /dev/null </dev/null
    [[ $output == *'to a terminal'*frames2txt* ]]
    run -1 script -qec 'frames2txt' /dev/null </dev/null
    [[ $output == *'a terminal, not a stream'* ]]
}
