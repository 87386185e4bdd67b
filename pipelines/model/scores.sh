#!/bin/bash
# The figures of `make model-scores` that psds-score does not give, as rows of a name and a value.
set -euo pipefail
export LC_ALL=C

# events POSTERIORS LIST...: what the bare pipeline finds in the audio files of the lists.
events() {
    local seconds
    seconds=$(cat "${@:2}" | xargs -d '\n' soxi -D | awk '{ sum += $1 } END { print sum }')
    thresh-events "$1" | awk -F '\t' -v seconds="$seconds" '
        NR > 1 && $4 != "" { count[$4]++; time[$4] += $3 - $2; if ($4 != "Speech" && $4 != "Music") others++ }
        END {
            printf "hours\t%.2f\n", seconds / 3600
            printf "non_speech_events_per_hour\t%.1f\n", others * 3600 / seconds
            printf "alarm_time_share\t%.4f\n", time["Alarm_bell_ringing"] / seconds
            printf "speech_time_share\t%.4f\n", time["Speech"] / seconds
            for (class in count) printf "%s_per_hour\t%.1f\n", class, count[class] * 3600 / seconds
        }'
}

# before_noise MODEL DEV: plays the first 5 s of each tagged recording with its peak at -40 dB, and
# counts those whose class is found in them: alone, and before 4 s of noise that peaks at -3 dB.
before_noise() {
    local name tag setting
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    mkdir "$scratch"/{alone,before_noise}
    sox -R -n -r 16000 -b 16 "$scratch/noise.wav" synth 4 pinknoise norm -3
    tail -n +2 "$2/weak.tsv" | while IFS=$'\t' read -r name tag; do
        [[ -n $tag ]] || continue
        sox -R -V1 "$2/recordings/$name" -b 16 "$scratch/alone/$name.wav" trim 0 5 norm -40 pad 0 5 trim 0 5
        sox -R "$scratch/alone/$name.wav" "$scratch/noise.wav" "$scratch/before_noise/$name.wav"
    done
    printf 'found_at_most\t%d\n' "$(find "$scratch/alone" -type f | wc -l)"
    for setting in alone before_noise; do
        wav2mel "$scratch/$setting" | crnn-fwd -m "$1" | thresh-events | awk -F '\t' -v setting="$setting" '
            FILENAME == ARGV[1] { tags[$1 ".wav"] = "," $2 ","; next }
            $4 != "" && $2 < 4.8 && index(tags[$1], "," $4 ",") && !seen[$1]++ { found++ }
            END { printf "found_%s\t%d\n", setting, found }' "$2/weak.tsv" -
    done
}

# join DEV: the labels of the scenes, each 10 s long, when they are played one after another.
join_labels() {
    printf '%s\n' "$1"/scenes/* | awk -F '\t' -v OFS='\t' '
        FILENAME == ARGV[1] { sub(/.*\//, ""); start[$0] = 10 * (FNR - 1); next }
        FNR == 1 { print; next }
        $4 != "" { printf "joined\t%.3f\t%.3f\t%s\n", start[$1] + $2, start[$1] + $3, $4 }' - "$1/strong.tsv"
}

# tags DEV MUSIC_LIST...: the tags of the dev recordings, with the further classes of kinds.tsv,
# which ESC-50's file names give; then every tenth piece of music.
tags() {
    folder=$1/recordings awk -F '\t' -v OFS='\t' '
        BEGIN {
            count = split("20 Baby_cry 24 Cough 25 Footsteps 26 Laughter 28 Snoring 30 Knock 39 Glass_break", word, " ")
            for (i = 1; i < count; i += 2) class[word[i] ".wav"] = word[i + 1]
        }
        FILENAME == ARGV[1] { if ($2 == "esc50") tag[$1] = class[part[split($4, part, "-")]]; next }
        FILENAME == ARGV[2] { if (FNR > 1) print ENVIRON["folder"] "/" $1, $2 tag[substr($1, 1, index($1, ".") - 1)]; next }
        FNR % 10 == 0 { print $0, "Music" }' "$1/origin.tsv" "$1/weak.tsv" "${@:2}"
}

# precision POSTERIORS TAGS CLASS_MAP: each class's average precision, by a clip's highest frame. A
# class that the model lacks is the highest of its sources in the map, if the model has those.
precision() {
    frames2txt "$1" | awk -F '\t' -v OFS='\t' '
        FILENAME == ARGV[1] { tags[$1] = "," $2 ","; next }
        FILENAME == ARGV[2] { sources[$1] = $2; next }
        FNR == 1 {
            for (i = 4; i <= NF; i++) column[$i] = i
            for (class in sources)
                for (i = split(class in column ? class : sources[class], name, "|"); i; i--)
                    if (name[i] in column) feeds[column[name[i]]] = class
            next
        }
        { for (i in feeds) if ($i + 0 >= best[feeds[i], $1]) best[feeds[i], $1] = $i + 0 }
        END {
            for (key in best) {
                split(key, part, SUBSEP)
                print part[1], best[key], (index(tags[part[2]], "," part[1] ",") > 0)
            }
        }' "$2" "$3" - | sort -k 1,1 -k 2,2gr -k 3,3n | awk '
        { rank[$1]++ }
        $3 { sum[$1] += ++found[$1] / rank[$1] }
        END { for (class in found) printf "average_precision/%s\t%.3f\n", class, sum[class] / found[class] }' | sort
}

# classes_of DEV: those that the scenes have labels for, joined by commas.
classes_of() {
    tail -n +2 "$1/strong.tsv" | cut -f 4 | grep . | sort -u | paste -s -d ,
}

# alarms POSTERIORS DEV: the bare pipeline's false alarms, without the classes that have no labels.
alarms() {
    thresh-events --keep "$(classes_of "$2")" "$1" |
        psds-score -r "$2/strong.tsv" -d "$2/durations.tsv" | grep '^false_alarms_per_hour\s'
}

# teacher POSTERIORS CLASS_MAP DEV: the PSDS of a model with other classes, over 18 thresholds.
teacher() {
    local threshold classes
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    classes=$(classes_of "$3")
    for threshold in 0.00{2,5} 0.0{1,2,3,5,7} 0.{1,15,2,3,4,5,6,7,8,9,95}; do
        thresh-events --class-map "$2" --keep "$classes" -t "$threshold" "$1" >"$scratch/$threshold.tsv"
    done
    psds-score -r "$3/strong.tsv" -d "$3/durations.tsv" "$scratch"/*.tsv | grep '^psds[12]\s'
}

case $1 in
alarms | events | tags | precision | teacher) "$@" ;;
join) join_labels "${@:2}" ;;
before-noise) before_noise "${@:2}" ;;
*) exit 2 ;;
esac
