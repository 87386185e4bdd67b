#!/bin/bash
# sounds.sh PACKAGE SET KIND FILES WORK: turns the audio of a Debian package, whose paths match the
# regular expression FILES, into pieces of 16 kHz mono in WORK/SET/KIND/PACKAGE, and lists them.
# Effects, and talk to train on, are cut at their pauses; all else is cut every 10 s.
set -euo pipefail
export LC_ALL=C

package=$1 set=$2 kind=$3 pattern=$4 work=$5
pieces=$work/$set/$kind/$package
track_seconds=200 # the rest of a track mostly repeats it
[[ $kind != effects ]] || track_seconds=10
files_per_decoder=50

fail() {
    echo "make sounds: $package: $1" >&2
    exit 1
}

for tool in apt-get dpkg-deb ffmpeg sox; do
    command -v $tool >/dev/null || fail "$tool is missing"
done
mkdir -p "$work/packages" "$work/copyright"
scratch=$(mktemp -d "$work/unpacked.XXXXXX")
trap 'rm -rf "$scratch"' EXIT

archive=$work/packages/$package.deb
if [[ ! -f $archive ]]; then
    (cd "$scratch" && apt-get download -qq "$package" >&2) ||
        fail "cannot download it; is it in this Debian release, and has apt-get update run?"
    mv "$scratch"/*.deb "$archive"
fi
dpkg-deb --extract "$archive" "$scratch/tree"
find "$scratch/tree/usr/share/doc" -name copyright -type f -exec cat {} + >"$work/copyright/$package"

mapfile -d '' files < <(find "$scratch/tree" -type f -regextype posix-extended -regex "$pattern" \
    -regex '.*\.(flac|g722|mp3|ogg|opus|wav)' -print0 | sort -z)
((${#files[@]})) || fail "no audio file matches $pattern"

# Starting ffmpeg takes longer than decoding a sentence does.
mkdir "$scratch/whole"
for ((first = 0; first < ${#files[@]}; first += files_per_decoder)); do
    inputs=() outputs=()
    for ((i = first; i < first + files_per_decoder && i < ${#files[@]}; i++)); do
        printf -v whole '%s/whole/%04d.wav' "$scratch" $i
        inputs+=(-t "$track_seconds" -i "file:${files[i]}")
        outputs+=(-map $((i - first)):a:0 -ac 1 -ar 16000 -bitexact "file:$whole")
    done
    ffmpeg -nostdin -loglevel fatal "${inputs[@]}" "${outputs[@]}" || fail "ffmpeg cannot decode it"
done

if [[ $set/$kind == score/talk ]]; then
    sox -R "$scratch"/whole/*.wav "$scratch/all.wav"
    rm "$scratch"/whole/*.wav
    mv "$scratch/all.wav" "$scratch/whole"
fi
cut=(trim 0 10)
least_bytes=10000 # 0.3 s
case $set/$kind in
train/talk) cut=(silence 1 0.01 -42d 1 0.2 -42d) ;;
*/effects) cut=(silence 1 0.002 -42d 1 0.15 -42d) least_bytes=4000 ;;
esac
rm -rf "$pieces"
mkdir -p "$pieces"
for whole in "$scratch"/whole/*.wav; do
    name=${whole##*/}
    sox -R -V1 "$whole" "$pieces/${name%.wav}-.wav" "${cut[@]}" : newfile : restart
done
find "$pieces" -type f -size -${least_bytes}c -delete
find "$pieces" -type f | sort
