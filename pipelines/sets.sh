#!/bin/bash
# Lists and counts the clips of the experiments' sets. Clips are compared by their base names,
# without the extension; a label file has them in its first column.
#
#     sets.sh list FOLDER            the audio files below it
#     sets.sh without LIST ... <LIST those that are in none of the other lists
#     sets.sh labels LABELS <LIST    the header, and the rows of the listed clips
#     sets.sh count LIST [LABELS]    how many are listed, and how many labelled ones are not
#     sets.sh event LABELS FROM TO <LIST
#         an event's clip, its class, and the times just before its column FROM and after TO
set -euo pipefail
export LC_ALL=C

# An awk program in which stem() gives a clip's name, and `listed` has those of the file $1.
with_list() {
    awk -F '[\t,;]' -v list="$1" '
        function stem(path) { gsub(/.*\/|["\r]/, "", path); sub(/\.[a-zA-Z][a-zA-Z0-9]*$/, "", path); return path }
        BEGIN { while ((getline path <list) > 0) { listed[stem(path)] = path; count++ } }'"$2" "${@:3}"
}

# shellcheck disable=SC2016 # the dollars are awk's
case $1 in
list)
    # Scaper keeps each scene's isolated sounds in a folder NAME_events.
    wav2mel --print-files -- "$2" | tr '\0' '\n' |
        awk 'NR % 2 { path = $0; next } !/_events\// { print path }' | sort
    ;;
without)
    with_list <(cat /dev/null "${@:2}") '!(stem($0) in listed)'
    ;;
labels)
    with_list /dev/stdin 'NR == 1 || stem($1) in listed' "$2"
    ;;
count)
    with_list "$2" '
        NR > 1 && stem($1) != "" && !(stem($1) in listed) && !seen[$1]++ { missing++ }
        END { printf "%d\t%d\n", count, missing }' "${3:-/dev/null}"
    ;;
event)
    # The first with room to see both of its ends, or else the first.
    with_list /dev/stdin '
        NR > 1 && stem($1) in listed && $3 + 0 > 0 {
            sub(/\r$/, "")
            clear = $2 >= 1 && $3 - $2 >= 1 && $3 <= 9
            if (clear || !found)
                found = listed[stem($1)] "\t" $4 "\t" ($from > 0.75 ? $from - 0.75 : 0) "\t" $to + 0.75
            if (clear) exit
        }
        END { print found }' from="$3" to="$4" "$2"
    ;;
esac
