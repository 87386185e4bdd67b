#!/bin/bash
# bank.sh CORPUS_BANK SOUNDS KINDS BANK LIST...: makes BANK of links to the corpus's sounds and to
# the gathered pieces in the lists, with the table KINDS, and lists it. SOUNDS/heard.tsv has the
# events that the teacher is sure of, and SOUNDS/suspected.tsv those that it thinks possible.
set -euo pipefail
export LC_ALL=C

corpus=$(realpath -- "$1") sounds=$2 kinds=$3 bank=$4
talk_per_package=150 # so that a few voices do not outnumber the others

# sort_pieces LIST...: prints the folder that each usable piece belongs in, and the piece.
# - Music is usable unless another class is heard in it, and talk if speech is.
# - An effect is a distractor if nothing is suspected in it. It joins a class if that is heard, and
#   no other is suspected.
sort_pieces() {
    awk -F '\t' -v OFS='\t' -v most=$talk_per_package '
        function only(table, class) { return table[$0] == "" || table[$0] == "/" class }
        function note(table) { if ($4 != "Doubtful" && !((FILENAME, $1, $4) in noted)) table[$1] = table[$1] "/" $4
            noted[FILENAME, $1, $4] }
        FILENAME == ARGV[1] {
            class = $3 != "" ? $3 : $1 ~ /^foreground/ ? substr($1, 12) : ""
            if ($1 !~ /^background/ && !(class in home)) home[class] = $1
            next
        }
        FILENAME == ARGV[2] { note(heard); next }
        FILENAME == ARGV[3] { note(suspected); doubtful[$1]; next }
        { depth = split($0, path, "/"); package = path[depth - 1]; kind = path[depth - 2] }
        kind == "music" && only(heard, "Music") {
            print "background/music/" package, $0
            print "distractor/music/" package, $0
        }
        kind == "talk" && heard[$0] ~ /\/Speech/ { talk[package, ++count[package]] = $0 }
        kind == "effects" {
            class = substr(heard[$0], 2)
            if (!($0 in doubtful))
                print "distractor/effects/" package, $0
            else if (class != "" && class != "Speech" && class in home && only(suspected, class))
                print home[class] "/" package "-effects", $0
        }
        END {
            for (package in count)
                for (i = 1; i <= count[package]; i++)
                    if (i * most % count[package] < most) print "foreground/talk/" package, talk[package, i]
        }' "$kinds" "$sounds/heard.tsv" "$sounds/suspected.tsv" "$@" | sort
}

# The corpus has no sirens. These wail, yelp, or change between two tones.
make_sirens() {
    local wave low high seconds first second
    mkdir -p "$1"
    for wave in square sawtooth triangle; do
        for tones in '450 1100' '600 1500' '750 1700' '435 580' '650 850'; do
            read -r low high <<<"$tones"
            for seconds in 0.12 0.2 0.45 0.7 1.5 2.5; do
                first=$low:$high second=$high:$low
                if ((2 * high < 3 * low)); then
                    [[ $seconds == 0.[47]* ]] || continue
                    first=$low second=$high
                fi
                sox -R -V1 "|sox -R -n -p synth $seconds $wave $first" \
                    "|sox -R -n -p synth $seconds $wave $second" -r 16000 -b 16 "$1/$wave-$low-$seconds.wav" \
                    gain -9 repeat 40 trim 0 5 lowpass 2500 reverb 40 channels 1
            done
        done
    done
}

rm -rf "$bank"
mkdir -p "$bank"
cp -RsL --no-preserve=mode "$corpus"/{foreground,background,distractor} "$bank"
cp "$kinds" "$bank/kinds.tsv"
make_sirens "$bank/distractor/sirens/generated"
sorted=$(sort_pieces "${@:5}")
cut -f 1 <<<"$sorted" | uniq | while IFS= read -r folder; do
    mkdir -p "$bank/$folder"
    awk -F '\t' -v folder="$folder" '$1 == folder { print $2 }' <<<"$sorted" |
        xargs -d '\n' realpath | xargs -d '\n' ln -s -t "$bank/$folder"
done
find "$bank" -mindepth 3 ! -type d | sort
