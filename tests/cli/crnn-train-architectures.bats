#!/usr/bin/env bats
# The recipe's width, and frequency-dynamic convolutions.
load common
load train

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    tones tones 15 1 pinknoise
}

setup() {
    link_fixtures
}

# widths MODEL: those of the blocks' gates and of the GRUs.
widths() {
    crnn-model info "$1" | grep -E '^node.(conv._gate|gru.)\s' | grep -oP 'width=\K\d+' | xargs
}

@test "--width scales the convolutions and the GRUs" {
    crnn-train -s tones.strong --width 192 --steps 0 -o wide.bin tones.mel
    [[ $(widths wide.bin) == "32 48 96 192 192 192 192 192 192" ]]
    crnn-train -s tones.strong --steps 0 -o usual.bin tones.mel
    [[ $(widths usual.bin) == "16 32 64 128 128 128 128 128 128" ]]
    refuses 1 "not a multiple of 16" crnn-train -s tones.strong --width 40 -o m.bin tones.mel
    refuses 1 "another architecture" crnn-train -s tones.strong --width 64 --from usual.bin -o m.bin tones.mel
}

@test "a frequency-dynamic network learns tones, and can be trained further" {
    crnn-train -s tones.strong --width 16 --dynamic-kernels 3 --dynamic-temperature 2 --batch 4,0,0 \
        --steps 150 --rate 0.005 --mixup 0 --band-masks 0 -o m.bin tones.mel
    [[ $(crnn-model info m.bin | grep -c matmul) == 6 ]]
    tones unseen 10 2 pinknoise
    crnn-fwd -m m.bin unseen.mel | psds-score -r unseen.strong >scores.txt
    holds "$(awk '$1 == "segment_f1" { print $2 }' scores.txt) > 0.8"
    crnn-train -s tones.strong --from m.bin --steps 0 -o same.bin tones.mel
    cmp <(crnn-fwd -m m.bin unseen.mel | frames2txt) <(crnn-fwd -m same.bin unseen.mel | frames2txt)
}

@test "frequency-dynamic convolutions are neither causal nor part of dacrnn" {
    local train=(crnn-train -s tones.strong --dynamic-kernels 2 -o m.bin tones.mel)
    refuses 1 "reduce_mean looks at the whole window" "${train[@]}" --look-ahead 1
    refuses 1 "no frequency-dynamic form" "${train[@]}" --architecture dacrnn
}
