# What training achieves on generated sounds.
load common
load train

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    tones a 30 1 pinknoise
    tones b 30 40 pinknoise
    tones real 30 80 brownnoise
}

setup() {
    link_fixtures
}

# score NAME MODEL FOLDER: on clips that the model has not seen.
score() {
    crnn-fwd -m "$2" "$3.mel" | posterior-smooth | psds-score -r "$3.strong" | awk -v name="$1" '$1 == name { print $2 }'
}

# The squared distance between the domains' mean embeddings over their spread, summed over channels.
separation() {
    crnn-fwd -m "$1" --emit embedding b.mel real.mel | frames2txt | awk -F '\t' '
        NR > 1 { d = $1 ~ /^real/; n[d]++; for (i = 4; i <= NF; i++) { s[d, i] += $i; q[d, i] += $i * $i } }
        END {
            for (i = 4; i <= NF; i++) {
                a = s[0, i] / n[0]; b = s[1, i] / n[1]
                sum += (a - b) ^ 2 / (q[0, i] / n[0] - a * a + q[1, i] / n[1] - b * b + 1e-9)
            }
            print sum
        }'
}

@test "learns tones to a collar F1 of 0.9, and validation keeps the best model" {
    crnn-train --architecture tiny --reg mpr --rate 0.01 --steps 150 -s a.strong -o tones.bin a.mel \
        --valid b.mel --valid-strong b.strong --validations 5 --select psds1 \
        --log log.tsv --curves curves.svg --teacher teacher.bin
    holds "$(score collar_f1 tones.bin b) >= 0.9"
    holds "$(score collar_f1 teacher.bin b) >= 0.9"
    holds "$(score psds1 tones.bin b) == $(column psds1 log.tsv | sort -g | tail -1)"
    [[ $(column psds1 log.tsv | grep -c .) == 5 && $(column loss log.tsv | wc -l) == 150 ]]
    grep -q regulariser curves.svg
    grep -q collar_f1 curves.svg
}

@test "validation scores as the pipeline does, at any precision and with clips that have no rows" {
    awk 'NR == 1 || NF > 1 && $1 !~ /7/' b.strong >some.strong
    crnn-train --architecture tiny --rate 0.01 --steps 30 --precision fast -s a.strong -o m.bin a.mel \
        --valid b.mel --valid-strong some.strong --validations 1 --log log.tsv
    crnn-fwd -m m.bin b.mel | posterior-smooth | psds-score -r some.strong >scores
    for name in psds1 psds2 collar_f1 intersection_f1; do
        holds "$(column $name log.tsv | tail -1) > 0"
        grep -x "$name.$(column $name log.tsv | tail -1)" scores
    done
}

# One step that changes no weight, and leaves the batch's statistics in the model.
@test "training pools a filled window into tags as inference does" {
    wav2mel a/a0.wav >one.mel
    printf 'filename\tevent_labels\na0\tlow,high\n' >one.tsv
    for pooling in attention mean linear-softmax; do
        crnn-train --architecture tiny --window 6 --fill-window yes --pooling $pooling --steps 1 \
            --rate 0 --norm-momentum 1 --dropout 0 --mixup 0 --shift 0 --gain 0 --filter 0 \
            --place-randomly no --batch 0,1,0 -w one.tsv --log log.tsv -o m.bin one.mel
        crnn-fwd -m m.bin one.mel | frames2txt --tags >tags.tsv
        loss="-log($(column low tags.tsv) * $(column high tags.tsv)) / 2"
        holds "($loss - $(column weak log.tsv)) ^ 2 < 0.01 ^ 2"
    done
}

# bats test_tags=long
@test "learns tags from weak labels alone" {
    crnn-train --architecture tiny --rate 0.01 --steps 150 --batch 0,6,0 -w a.weak -o weak.bin a.mel \
        --valid b.mel --valid-weak b.weak --validations 1 --log weak.tsv
    holds "$(column tag_f1 weak.tsv | tail -1) >= 0.9"
}

# bats test_tags=long
@test "the discriminator makes the domains harder to tell apart" {
    for weight in 0 1; do
        crnn-train --architecture tiny --window 1 --scaling fixed --gain 0 --filter 0 --mixup 0 \
            --consistency 0 --rate 0.002 --domain-rate 0.02 --domain-weight $weight --steps 300 \
            --batch 4,0,4 -s a.strong -o adapted$weight.bin a.mel real.mel
    done
    holds "$(separation adapted1.bin) < $(separation adapted0.bin) / 2"
    holds "$(score intersection_f1 adapted1.bin real) >= 0.9" # without a label in that domain
}

@test "the whole DACRNN recipe lowers its loss" {
    wav2mel -p dacrnn a/a?.wav real/real?.wav >wide.mel
    crnn-train -c "$REPO/pipelines/recipes/dacrnn.recipe" --window 1 --steps 25 --batch 2,1,1 \
        --allow-missing -s a.strong -w <(head -6 real.weak) --log dacrnn.tsv -o dacrnn.bin wide.mel
    holds "$(column strong dacrnn.tsv | tail -1) < 0.7 * $(column strong dacrnn.tsv | head -1)"
    holds "$(column domain dacrnn.tsv | tail -1) > 0 && $(column cnn_tags dacrnn.tsv | tail -1) > 0"
    crnn-fwd -m dacrnn.bin wide.mel | posterior-smooth | thresh-events
}
