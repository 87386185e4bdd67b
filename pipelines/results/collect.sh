#!/bin/bash
# collect.sh WORK: keeps beside this script the scores of the runs that have ended in WORK.
set -euo pipefail
shopt -s nullglob
work=$1 results=$(dirname "$0")

overall() {
    grep -v / "$1"
}

# The chosen threshold and median, and the mean losses of the last tenth of the steps.
training() {
    awk -F '\t' -v OFS='\t' 'NR == 2 { print "median", $3; print "threshold", $7 }' "$1/settings.tsv"
    tail -n "$(($(wc -l <"$1/log.tsv") / 10))" "$1/log.tsv" | awk -F '\t' '
        { strong += $4; regulariser += $7 }
        END { printf "strong_loss\t%.6f\nregulariser\t%.6f\n", strong / NR, regulariser / NR }'
}

geometry() {
    crnn-fwd -m "$1/model.bin" --emit embedding "$work/features/dcase/test.mel" | frames2txt |
        awk -f "$results/../experiments/geometry.awk" "$work/labels/test.tsv" -
}

# is_new SCORES KEPT, which gets its folder.
is_new() {
    mkdir -p "$(dirname "$2")"
    [[ $1 -nt $2 ]]
}

for scores in "$work"/mpr/*/*/scores.tsv; do
    run=$(dirname "$scores")
    kept=$results/${run#"$work"/}.tsv
    is_new "$scores" "$kept" || continue
    figures=$(overall "$scores" && training "$run" && geometry "$run")
    echo "$figures" >"$kept"
done
for scores in "$work"/dacrnn/*/*/test.tsv; do
    run=$(dirname "$scores")
    kept=$results/${run#"$work"/}.tsv
    is_new "$scores" "$kept" || continue
    # Only the paper's Table 1 is per class.
    if [[ $run == */single/* ]]; then cat "$scores"; else overall "$scores"; fi >"$kept"
done
for file in "$work"/mpr/{difference*.tsv,figure*.svg}; do
    cp "$file" "$results/mpr"
done
