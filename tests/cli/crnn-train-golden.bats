# The training trajectory, held to the losses that version 0.1.0 gave. tests/peers checks the same
# arithmetic against PyTorch. data/golden/NAME.tsv is the log of `train_NAME --log`, and
# data/golden/full.checkpoint is what `train_full --stop-after 4` left.
load common
load train

GOLDEN=$BATS_TEST_DIRNAME/data/golden

# Eight clips of whole decibels, the same on every machine: noise, and one raised run of bands.
setup_file() {
    set -o pipefail
    cd "$BATS_FILE_TMPDIR" || return
    awk -v OFS='\t' 'BEGIN {
        print "filename", "onset", "offset", "event_label" >"strong.tsv"
        print "filename", "event_labels" >"weak.tsv"
        printf "filename\tonset\toffset"
        for (band = 0; band < 128; band++) printf "\tmel%d", band
        for (clip = 0; clip < 8; clip++) {
            first = 8 + 4 * clip; class = clip % 2 ? "high" : "low"
            if (clip < 4) print clip, first * 0.016, (first + 24) * 0.016, class >"strong.tsv"
            else if (clip < 6) print clip, class >"weak.tsv"
            for (frame = 0; frame < 64; frame++) {
                printf "\n%d\t%.3f\t%.3f", clip, frame * 0.016, (frame + 1) * 0.016
                for (band = 0; band < 128; band++) {
                    noise = (75 * noise + 74) % 65537
                    active = frame >= first && frame < first + 24 && int(band / 32) == 1 + clip % 2
                    printf "\t%d", noise % 13 - 30 + 25 * active
                }
            }
        }
        print ""
    }' | txt2frames -p dcase -k log-mel >clips.mel
}

setup() {
    link_fixtures
}

train_plain() {
    crnn-train --architecture tiny --steps 10 --batch 2,1,1 --rate 0.003 -s strong.tsv -w weak.tsv \
        clips.mel "$@"
}

train_full() {
    train_plain --loss tbfl --reg mpr --tag-consistency 1 --domain-weight 0.1 --mixup-over all \
        --pooling attention --noise 1 --warp 0.2 --time-masks 1 --band-masks 1 --tilt 3 "$@"
}

train_muon() {
    train_plain --optimiser muon --weight-decay 0.1 --reg tcl --alpha1 0.1 --scaling minmax "$@"
}

# follows NAME: log.tsv has the golden log's cells. CPUs differ in the order of their sums.
follows() {
    [[ $(head -1 log.tsv) == "$(head -1 "$GOLDEN/$1.tsv")" && $(wc -l <log.tsv) == 11 ]]
    paste log.tsv "$GOLDEN/$1.tsv" | awk -F '\t' 'NR > 1 {
        for (i = 1; i <= NF / 2; i++) {
            want = $(i + NF / 2)
            if ($i ~ /nan|inf/ || ($i - want) ^ 2 > (2e-4 * want) ^ 2 + 4e-12) {
                print "step " $1 ", column " i ": " $i ", not " want
                wrong = 1
            }
        }
    } END { exit wrong }'
}

@test "ten steps of the default recipe give the golden losses" {
    train_plain --log log.tsv -o m.bin
    follows plain
}

@test "so do ten steps with every loss and augmentation" {
    train_full --reg-weight 1 --log log.tsv -o m.bin
    follows full
}

@test "so do ten steps of Muon" {
    train_muon --log log.tsv -o m.bin
    follows muon
}

@test "a checkpoint of version 0.1.0 resumes to the golden losses" {
    cp "$GOLDEN/full.checkpoint" m.bin.checkpoint
    run -0 train_full --stop-after 6 -o m.bin
    [[ $output == *"keeps a weight of 1"*"resuming after step 4"* ]]
    train_full --log log.tsv -o m.bin
    follows full
    crnn-model info m.bin >summary
    run -1 grep reg-weight summary
}
