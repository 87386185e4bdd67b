#!/bin/bash
# Prints the tables of sedpipe-results(7) from the scores beside this script.
set -euo pipefail
cd "$(dirname "$0")"

# named NAME FOLDER ...: those folders' runs, as score-table's operands.
named() {
    find "${@:2}" -maxdepth 1 -name '*.tsv' | sort | sed "s/^/$1=/"
}

each() {
    for folder; do named "${folder#*/}" "$folder"; done
}

# tabulate "FIGURE ..." [OPTION ...] < OPERANDS
tabulate() {
    { echo "-f ${1// / -f }" && cat; } | xargs score-table "${@:2}"
}

# columns "TITLE,..." [-v NAME=VALUE ...] < TABLE
columns() {
    awk -v titles="$1" "${@:2}" -f columns.awk
    echo
}

usual="collar_f1 psds1 psds2" usual_titles="collar F1,PSDS1,PSDS2"
systems=(mpr/{bce,tbfl}{,-tcl,-mpr})

# gain NAME "FOLDER ..." "BASELINE'S FOLDER ..."
gain() {
    # shellcheck disable=SC2086 # several folders
    { named "$1" $2 && named baseline $3; } | tabulate "$usual" --versus baseline
}

each "${systems[@]}" | tabulate "$usual" | columns "$usual_titles"
each "${systems[@]}" | tabulate "collar_isolated_f1 collar_overlapping_f1" | columns isolated,overlapping
{
    for loss in bce tbfl; do
        gain $loss-mpr_less_$loss mpr/$loss-mpr mpr/$loss
        gain $loss-mpr_less_$loss-tcl mpr/$loss-mpr mpr/$loss-tcl
    done
    gain mpr_less_none "mpr/bce-mpr mpr/tbfl-mpr" "mpr/bce mpr/tbfl"
    gain mpr_less_tcl "mpr/bce-mpr mpr/tbfl-mpr" "mpr/bce-tcl mpr/tbfl-tcl"
} | tr _ ' ' | columns "$usual_titles"
each "${systems[@]}" | tabulate "strong_loss regulariser" | columns "frame loss,regulariser" -v decimals=4
for measure in norm angle; do
    each "${systems[@]}" | tabulate "$(echo ${measure}_{onset,offset,event,background})" |
        columns "$measure at onset,offset,event,background" -v decimals=1 -v means_only=1
done

[[ -d dacrnn ]] || exit 0
each dacrnn/single | tabulate "$(echo collar_{f1,precision,recall,error_rate,deletions,insertions})" -c |
    cut -f 2- | columns F1,P,R,ER,Del,Ins -v decimals=2 -v means_only=1
each dacrnn/* | tabulate "$usual psds2_whole" | columns "$usual_titles,whole"
