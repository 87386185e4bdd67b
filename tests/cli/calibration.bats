#!/usr/bin/env bats
load common

# a.mel, of beeps and noise that the shipped model is unsure about, and exact.bin.
setup_inputs() {
    grep -qwE 'avx2|asimddp' /proc/cpuinfo || skip "this CPU has no reduced precision"
    sox -R -n -r 16000 -b 16 a.wav synth 30 pinknoise synth 30 square mix 300-3000 tremolo 0.7 100 vol 0.3
    sox -R -n -r 16000 -b 16 b.wav synth 30 whitenoise synth 30 saw mix 90-400 tremolo 0.3 90 vol 0.2
    sox -R -n -r 16000 -b 16 c.wav synth 0.15 sine 1000 pad 0 0.35 repeat 39 vol 0.2
    wav2mel {a,b,c}.wav >a.mel
    crnn-model exact -o exact.bin mpr.bin
}

needs_int8() {
    grep -qwE 'avx512_vnni|avx_vnni|asimddp' /proc/cpuinfo || skip "this CPU has no int8"
}

# says MODEL TOPIC: the values of those lines of its summary.
says() {
    crnn-model info "$1" | awk -F '\t' -v topic="$2" '$1 == topic { print $2 }'
}

# runs_in PRECISION MODEL: by default, and not in the other one.
runs_in() {
    [[ $(says "$2" precision) == "$1" ]]
    crnn-fwd -m "$2" --precision fp32 a.mel >fp32.post
    crnn-fwd -m "$2" --precision fast a.mel >fast.post
    run ! cmp -s fp32.post fast.post
    crnn-fwd -m "$2" a.mel | cmp - "$1.post"
}

@test "a model is exact until it is calibrated, and again on request" {
    setup_inputs
    runs_in fp32 exact.bin
    crnn-model calibrate --tolerance 0.05 -o fast.bin exact.bin a.mel 2>note
    grep -q 'exact.bin passes: on 80 s of audio' note
    runs_in fast fast.bin
    crnn-model calibrate --tolerance 0.05 -j 3 -o - exact.bin <a.mel | cmp - fast.bin
    crnn-model exact fast.bin
    cmp fast.bin exact.bin
}

@test "the mark outlasts edits of settings, and an export" {
    setup_inputs
    crnn-model calibrate --tolerance 0.05 -o fast.bin exact.bin a.mel
    crnn-model export fast.bin - | crnn-model import - - | cmp - fast.bin
    crnn-model default fast.bin median
    crnn-model strip fast.bin
    runs_in fast fast.bin
}

@test "one changed weight and training drop the mark, and learning keeps it" {
    setup_inputs
    crnn-model calibrate --tolerance 0.05 -o fast.bin exact.bin a.mel
    crnn-model export fast.bin edited.safetensors
    printf '\0\0\0\0' | dd of=edited.safetensors bs=1 conv=notrunc status=none \
        seek=$(($(wc -c <edited.safetensors) - 4))
    crnn-model import edited.safetensors edited.bin
    runs_in fp32 edited.bin

    printf 'filename\tevent_labels\na.wav\tDog\nb.wav\tCat\n' >weak.tsv
    crnn-train --from fast.bin -w weak.tsv --steps 1 --batch 0,2,0 -o trained.bin a.mel
    runs_in fp32 trained.bin

    mkdir -p clips/{beep,other}
    for start in 0 3 6; do
        sox a.wav "clips/beep/$start.wav" trim "$start" 1.5
        sox b.wav "clips/other/$start.wav" trim "$start" 1.5
    done
    wav2mel clips | crnn-learn -m fast.bin -o learnt.bin
    runs_in fast learnt.bin
    cmp <(crnn-fwd -m fast.bin a.mel | frames2txt) <(crnn-fwd -m learnt.bin a.mel | frames2txt | cut -f 1-13)
    wav2mel clips | crnn-learn -m exact.bin -o learnt.bin
    runs_in fp32 learnt.bin
}

@test "a tighter tolerance takes int8 from some nodes, and is met" {
    setup_inputs
    needs_int8
    crnn-model calibrate --tolerance 1 -o loose.bin exact.bin a.mel
    [[ -z $(says loose.bin without_int8) ]]
    tolerance=$(says loose.bin precision_error | awk '{ print 0.7 * $1 }')
    crnn-model calibrate --tolerance "$tolerance" -o tight.bin exact.bin a.mel
    [[ -n $(says tight.bin without_int8) ]]
    crnn-fwd -m exact.bin a.mel | frames2txt | cut -f 4- >exact.tsv
    crnn-fwd -m tight.bin a.mel | frames2txt | cut -f 4- | paste - exact.tsv | awk -v most="$tolerance" '
        NR > 1 { for (i = 1; i <= NF / 2; i++) if ($i > 0.05 && $i < 0.95) { n++; sum += ($i - $(i + NF / 2)) ^ 2 } }
        END { exit !(sum > 0 && sqrt(sum / n) < 1.02 * most) }'
}

@test "a model that was checked without int8 uses none" {
    setup_inputs
    grep -qw avx2 /proc/cpuinfo || skip "this CPU lacks AVX2"
    SEDPIPE_KERNEL=avx2 crnn-model calibrate -o fast.bin exact.bin a.mel 2>note
    grep -q 'no int8 to check' note
    says fast.bin without_int8 | grep -x gru0
}

@test "each model of an ensemble runs in its own precision" {
    setup_inputs
    crnn-model calibrate --tolerance 0.05 -o fast.bin exact.bin a.mel
    for models in 'fast.bin' 'exact.bin' 'fast.bin -m exact.bin'; do
        # shellcheck disable=SC2086
        crnn-fwd -m $models a.mel | frames2txt | cut -f 4 >"${#models}.tsv"
    done
    paste 8.tsv 9.tsv 21.tsv | awk 'NR > 1 { differ += $1 != $2; bad += (($1 + $2) / 2 - $3) ^ 2 > 1e-13 }
        END { exit bad || !differ }'
}

@test "a model that fails its check is left as it was" {
    setup_inputs
    cp exact.bin m.bin
    refuses 1 'above the tolerance of 1e-09' crnn-model calibrate --tolerance 1e-9 m.bin a.mel
    sox -n -r 16000 -b 16 short.wav trim 0 0.5
    wav2mel short.wav >short.mel
    refuses 1 'give more audio' crnn-model calibrate m.bin short.mel
    wav2mel -p yamnet a.wav >other.mel
    refuses 1 'run wav2mel with -m' crnn-model calibrate m.bin other.mel
    head -c 400000 a.mel >cut.mel
    refuses 1 cut.mel crnn-model calibrate m.bin cut.mel
    refuses 1 'no reduced precision' env SEDPIPE_KERNEL=portable crnn-model calibrate m.bin a.mel
    refuses 1 a.mel crnn-model calibrate -o a.mel m.bin a.mel
    refuses 1 'standard input' crnn-model calibrate -o out.bin - <m.bin
    cmp m.bin exact.bin
}

@test "a run outlasts its model's file" {
    setup_inputs
    crnn-fwd -m exact.bin a.mel >expected.post
    mkfifo features
    crnn-fwd -m exact.bin features >got.post &
    # The pipe is opened once the model is loaded.
    { : >exact.bin && cat a.mel; } >features
    wait $!
    cmp got.post expected.post
}
