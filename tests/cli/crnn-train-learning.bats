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
