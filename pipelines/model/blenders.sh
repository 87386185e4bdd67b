#!/bin/bash
# blenders.sh BANK FOLDER: fills FOLDER with variants of the bank's blenders, which are of a dozen
# machines only. Each runs far slower and faster, alone or with water or dishes as its contents.
set -euo pipefail
export LC_ALL=C
folder=$2 contents=("$1"/foreground/{Running_water,Dishes,Frying}/*)
count=0

mkdir -p "$folder"
for blender in "$1"/foreground/Blender/*; do
    for speed in 0.45 0.55 0.7 0.85 1.2 1.45 1.75; do
        variant=$folder/$((++count)).wav
        sox -R -V1 "$blender" -b 16 "$variant" gain -6 speed "$speed" rate 16000 norm -9
        ((count % 2)) || continue
        seconds=$(soxi -D "$variant")
        sox -R -V1 "${contents[count * 37 % ${#contents[@]}]}" -p repeat 40 trim 0 "$seconds" \
            speed 0.7 rate 16000 lowpass 3000 tremolo $((6 + count % 20)) 70 trim 0 "$seconds" norm -11 |
            sox -R -V1 -m -v 1 "$variant" -v 1 - -b 16 "$folder/mixed.wav"
        mv "$folder/mixed.wav" "$variant"
    done
done
