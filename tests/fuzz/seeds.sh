#!/bin/bash
# Writes small valid inputs to FOLDER/TARGET/ for each fuzzer to start from. Needs the filters on PATH.
set -euo pipefail

recipes=$(cd "$(dirname "$0")/../../pipelines/recipes" && pwd)
networks=$(cd "$(dirname "$0")/../cli/data/networks" && pwd)
mkdir -p "$1"/{onnx,tflite,audio,labels,model,recipe,safetensors,stream,bank/foreground/{Cat,Dog}}
cd "$1"

for type in wav flac ogg aiff caf w64 au; do
    sox -V1 -R -r 8000 -n -b 16 "audio/tone.$type" synth 0.03 sine 440 vol 0.5
done
sox audio/tone.wav -e ima-adpcm audio/adpcm.wav
sox audio/tone.wav -e float -c 3 audio/float.wav
cat audio/tone.ogg audio/tone.ogg >audio/chain.ogg
printf 'ID3\3\0\0\0\0\0\2\0\0' | cat - audio/tone.flac >audio/tagged.flac

cp audio/tone.wav bank/foreground/Cat
cp audio/tone.wav bank/foreground/Dog
soundscape-mix -n 4 --duration 2 -o scenes bank
cp scenes/*.tsv labels
printf '\xef\xbb\xbfTitle\r\nFilename;Onset (s);Offset;Event label\r\n"a ""1"".wav";0,5;1,5;Dog\r\n' >labels/sheet
printf '0.5\t1.5\tDog\n\\\t100\t200\n2\t3\tCat\n' >labels/audacity
printf '\xff\xfe' | cat - <(iconv -t UTF-16LE labels/weak.tsv) >labels/utf16

cp "$recipes"/*.recipe recipe
cp "$networks"/*.onnx onnx
cp "$networks"/*.tflite tflite
crnn-model new -a tiny --classes Cat,Dog model/tiny.bin
for network in crnn.onnx tagger.onnx assorted.tflite; do
    crnn-model import -p gpvad --bands 8 --classes a,b,c "$networks/$network" "model/$network.bin"
done
crnn-model export model/tiny.bin safetensors/tiny

soundscape-mix -n 1 --duration 0.5 --rate 8000 --empty 0 bank >stream/audio
wav2mel --bands 2 --hop 2048 stream/audio >stream/labelled
wav2mel --bands 2 --start-time 2024-05-01T06:30:00 --live audio/tone.wav >stream/live
wav2mel -m model/tiny.bin audio/tone.{wav,flac} | crnn-fwd -m model/tiny.bin >stream/posteriors
cat stream/labelled <(wav2mel --bands 2 --hop 2048 audio/tone.wav) >stream/joined
