#!/bin/bash
# Makes yamnet.bin for `make yamnet`, from FROM and CLASSES or else from Google's files.
# The argument is the folder of the filters, which look for models in ../share/sedpipe/models.
set -euo pipefail

bin=$1
site=${YAMNET_SITE:-https://raw.githubusercontent.com}
network_path=google-coral/coralmicro/c9f665b0a8b973d35cb9d383b3e92e9f14b4dd72/models/yamnet_spectra_in.tflite
network_sum=0a266465c46718f3fcc4137366be82882a8c93bfcc4f0278581a11d11dddcdf9
classes_path=tensorflow/models/d318246cb23c77a401624f85a7607fba964769c1/research/audioset/yamnet/yamnet_class_map.csv
classes_sum=cdf24d193e196d9e95912a2667051ae203e92a2ba09449218ccb40ef787c6df2

fail() {
    echo "make yamnet: $1" >&2
    exit 1
}

# fetch PATH SHA256 VARIABLE: prints the name of the checked copy.
fetch() {
    local copy=$downloads/${1##*/}
    command -v curl >/dev/null || fail "curl is missing; install it, or give $3=file"
    curl --fail --silent --show-error --location --connect-timeout 30 --max-time 900 \
        --max-filesize 50M --output "$copy" "$site/$1" ||
        fail "cannot fetch $site/$1; get it another way and give $3=file"
    [[ $(sha256sum <"$copy") == "$2 "* ]] || fail "$site/$1: its checksum is wrong"
    echo "$copy"
}

folder=${TO:-${bin%/*}/share/sedpipe/models}
for file in "$FROM" "$CLASSES"; do
    [[ -z $file || -e $file ]] || fail "$file: no such file"
done
if ! mkdir -p -- "$folder" 2>/dev/null || [[ ! -w $folder ]]; then
    fail "$folder: cannot write there; give TO=folder, and name that folder in SEDPIPE_MODELS"
fi
downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT

for name in yamnet_class_map.csv classes.txt; do
    beside=$(dirname -- "$FROM")/$name
    [[ -z $CLASSES && -n $FROM && -f $beside ]] && CLASSES=$beside
done
[[ -n $FROM ]] || FROM=$(fetch $network_path $network_sum FROM)
[[ -n $CLASSES ]] || CLASSES=$(fetch $classes_path $classes_sum CLASSES)

"$bin/crnn-model" import -p yamnet --class-file "$CLASSES" -- "$FROM" "$folder/yamnet.bin"
echo "installed $folder/yamnet.bin (YAMNet: Google, Apache-2.0; AudioSet: CC BY 4.0)"
