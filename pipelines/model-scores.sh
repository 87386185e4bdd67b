#!/bin/bash
# The figures of `make model-scores` that psds-score does not give, as rows of a name and a value.
set -euo pipefail
export LC_ALL=C

# events POSTERIORS LIST...: what the bare pipeline finds in the audio files of the lists.
events() {
    local seconds
    seconds=$(cat "${@:2}" | xargs -d '\n' soxi -D | awk '{ sum += $1 } END { print sum }')
    thresh-events "$1" | awk -F '\t' -v seconds="$seconds" '
        NR > 1 && $4 != "" { count[$4]++; time[$4] += $3 - $2; if ($4 != "Speech") others++ }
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

case $1 in
events) events "${@:2}" ;;
before-noise) before_noise "${@:2}" ;;
*) exit 2 ;;
esac
