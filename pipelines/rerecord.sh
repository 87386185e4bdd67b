#!/bin/bash
# rerecord.sh FOLDER <LIST: copies the listed recordings as if they were played in a room, picked up
# by a cheap microphone and stored by a lossy codec, and lists the copies. A clip's name decides
# which of each it gets. The codecs add no delay and the copies keep their length, so labels still fit.
set -euo pipefail
folder=$1

# between VARIABLE LOW HIGH draws a whole number. Unlike $RANDOM's, the series is the same in any bash.
between() {
    state=$(((state * 1103515245 + 12345) % 2147483648))
    printf -v "$1" %d $(($2 + state / 65536 % ($3 - $2 + 1)))
}

declare -i echoes damping size wet lowest peak boost dip codec
codecs=('-t vorbis -C -1 -r 16000' '-t vorbis -C -1 -r 11025' '-t wav -e ima-adpcm -r 11025' '-t wav -e gsm-full-rate -r 8000')

while IFS= read -r path; do
    # Labels may name a clip's folders, so the copy lies below the same ones.
    copy=$folder$(realpath -s -- "${path%.*}").wav
    [[ -d ${copy%/*} ]] || mkdir -p -- "${copy%/*}"
    state=$(cksum <<<"${path##*/}") state=${state%% *}
    between echoes 30 80 && between damping 20 80 && between size 20 100 && between wet -3 6
    between lowest 200 500 && between peak 1000 3000 && between boost 6 12 && between dip 400 900
    between codec 0 3
    read -ra format <<<"${codecs[codec]}"
    seconds=$(soxi -D "$path")
    sox -R -V1 "$path" "${format[@]}" -c 1 - remix - gain -20 reverb "$echoes" "$damping" "$size" 0 0 "$wet" \
        highpass "$lowest" equalizer "$peak" 1q "$boost" equalizer "$dip" 1q -6 gain -n -6 |
        sox -R -V1 "${format[@]:0:2}" - -r 16000 -b 16 -e signed "$copy" rate trim 0 "$seconds"
    echo "$copy"
done
