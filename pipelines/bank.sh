#!/bin/bash
# bank.sh CORPUS_BANK SOUNDS BANK LIST...: makes BANK of links to the corpus's sounds and to the music
# and talk in the lists, and lists it. SOUNDS/music.tsv and SOUNDS/talk.tsv are the teacher's events.
set -euo pipefail
export LC_ALL=C

corpus=$(realpath -- "$1") sounds=$2 bank=$3
talk_per_package=150 # so that a few voices do not outnumber the corpus's many

# heard yes|no EVENTS LIST: the pieces of LIST in which the teacher found an event, or found none.
heard() {
    awk -F '\t' -v wanted="$1" 'FILENAME == ARGV[1] { if ($2 != "") heard[$1]; next }
        ($0 in heard) == (wanted == "yes")' "$2" "$3"
}

link_into() {
    mkdir -p "$1"
    xargs -r -d '\n' realpath | xargs -r -d '\n' ln -s -t "$1"
}

rm -rf "$bank"
mkdir -p "$bank"
cp -RsL --no-preserve=mode "$corpus"/{foreground,background,distractor} "$bank"
for list in "${@:4}"; do
    package=$(basename "$list" .list)
    if [[ $list == "$sounds"/train/music/* ]]; then
        for role in background distractor; do
            heard no "$sounds/music.tsv" "$list" | link_into "$bank/$role/$package"
        done
    else
        heard yes "$sounds/talk.tsv" "$list" |
            awk -v most=$talk_per_package '{ piece[NR] = $0 }
                END { for (i = 1; i <= NR; i++) if (i * most % NR < most) print piece[i] }' |
            link_into "$bank/foreground/Speech/$package"
    fi
done
find "$bank" -type l | sort
