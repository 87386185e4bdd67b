#!/usr/bin/env bats
load common

# sound NAME SECONDS: a pulsing tone in noise, the same on every run.
sound() {
    sox -R -n -r 16000 -b 16 "$1" synth "$2" pinknoise synth "$2" square mix 1800 tremolo 0.7 100 vol 0.3
}

# within TOLERANCE A B: two tables have the same shape and names, and numbers that close.
within() {
    [[ $(wc -l <"$2") == $(wc -l <"$3") ]] || return
    paste "$2" "$3" | awk -F'\t' -v most="$1" '
        NR > 1 && $1 != $(1 + NF / 2) { exit 1 }
        NR > 1 { for (i = 2; i <= NF / 2; i++) if (($i - $(i + NF / 2)) ^ 2 > most ^ 2) { print NR, i; exit 1 } }'
}

# scores [CRNN-FWD OPTIONS] < STREAM: the table of scores alone.
scores() {
    crnn-fwd "$@" | frames2txt | cut -f 1,4-
}

# is_official KERNEL CPU-FLAG
is_official() {
    needs_shared
    [[ -z $2 ]] || grep -qw "$2" /proc/cpuinfo || skip "this CPU lacks $2"
    local reference=$SEDPIPE_SHARED/reference/crnn
    crnn-model import "$reference/weights.safetensors" ref.bin
    export SEDPIPE_KERNEL=$1
    wav2mel "$reference" | crnn-fwd -m ref.bin >abc.post
    frames2txt abc.post >posteriors.tsv
    frames2txt --tags abc.post >tags.tsv
    within 1e-4 posteriors.tsv "$reference/posteriors.tsv"
    within 1e-4 tags.tsv "$reference/tags.tsv"
    posterior-smooth --median 0.448 abc.post | thresh-events | cmp - "$reference/events.tsv"
}

@test "the portable kernels give the official posteriors, tags and events" {
    is_official portable ''
}

@test "the AVX2 kernels give the official posteriors, tags and events" {
    is_official avx2 avx2
}

@test "the AVX-512 kernels give the official posteriors, tags and events" {
    is_official avx512 avx512vl
}

@test "the reference weights get their published PSDS1, in both precisions" {
    needs_shared
    crnn-model import "$SEDPIPE_SHARED/reference/crnn/weights.safetensors" ref.bin
    wav2mel "$SEDPIPE_SHARED/corpus/dev/scenes" >dev.mel
    for precision in fp32 fast; do
        crnn-fwd -m ref.bin --precision "$precision" dev.mel | posterior-smooth |
            psds-score -r "$SEDPIPE_SHARED/corpus/dev/strong.tsv" |
            awk '$1 == "psds1" { print; near = ($2 - 0.223255) ^ 2 < 0.002 ^ 2 } END { exit !near }'
    done
}

# fast_is_close KERNEL CPU-FLAG TOLERANCE
fast_is_close() {
    grep -qw "$2" /proc/cpuinfo || skip "this CPU lacks $2"
    sound a.wav 12
    wav2mel a.wav >a.mel
    crnn-fwd --precision fp32 a.mel | frames2txt >fp32.tsv
    SEDPIPE_KERNEL=$1 crnn-fwd --precision fast -j 1 a.mel >fast.post
    SEDPIPE_KERNEL=$1 crnn-fwd --precision fast -j 3 a.mel | cmp - fast.post
    frames2txt fast.post >fast.tsv
    within "$3" fast.tsv fp32.tsv
    run ! cmp -s fast.tsv fp32.tsv
}

@test "int16 scores are close to fp32's, on any number of threads" {
    fast_is_close avx2 avx2 0.003
}

@test "AVX-VNNI's int16 and int8 scores are close to fp32's, on any number of threads" {
    fast_is_close avx-vnni avx_vnni 0.02
}

@test "AVX-512's int16 scores are close to fp32's, on any number of threads" {
    fast_is_close avx512 avx512vl 0.003
}

@test "AVX-512 VNNI's int16 and int8 scores are close to fp32's, on any number of threads" {
    fast_is_close avx512-vnni avx512_vnni 0.02
}

@test "a short sound is found as it is when silence surrounds it" {
    sox -R -n -r 16000 -b 16 short.wav synth 0.15 square 1000 vol 0.2
    sox short.wav padded.wav pad 1 1
    for clip in padded.wav short.wav; do
        [[ $(wav2mel $clip | crnn-fwd | posterior-smooth | thresh-events | cut -f 4) == \
            $'event_label\nAlarm_bell_ringing' ]]
    done
    sox -n -r 16000 -b 16 silent.wav trim 0 0.3
    [[ $(wav2mel silent.wav | crnn-fwd | thresh-events | wc -l) == 1 ]]
}

@test "the bytes depend on neither threads, blocks nor grouping" {
    sound long.wav 21
    sound short.wav 1.3
    wav2mel long.wav >long.mel
    wav2mel short.wav >short.mel
    wav2mel long.wav short.wav | crnn-fwd -j 1 >one.post
    crnn-fwd -j 3 long.mel short.mel | cmp - one.post
    frames2txt long.mel short.mel | txt2frames -m mpr.bin | scores >reblocked.tsv
    frames2txt one.post | cut -f 1,4- | cmp - reblocked.tsv
    crnn-fwd short.mel | frames2txt | tail -n +2 | cmp - <(frames2txt one.post | grep ^short)
}

@test "a long clip fades from each window's own scores to the next's" {
    sound long.wav 20
    wav2mel long.wav | frames2txt >mel.tsv
    txt2frames -m mpr.bin mel.tsv | scores | tail -n +2 >whole.tsv
    [[ $(wc -l <whole.tsv) == 312 ]]
    for start in 0 512; do
        awk -F'\t' -v OFS='\t' -v start=$start 'NR == 1 { print } { frame = NR - 2 - start }
            frame >= 0 && frame < 626 { $2 = frame * 0.016; $3 = $2 + 0.016; print }' mel.tsv |
            txt2frames -m mpr.bin | scores | tail -n +2 >"from$start.tsv"
    done
    cmp <(head -n 128 whole.tsv) <(head -n 128 from0.tsv)
    cmp <(sed -n 157,256p whole.tsv) <(sed -n 29,128p from512.tsv)
    paste <(sed -n 129,156p whole.tsv) <(tail -n 28 from0.tsv) <(head -n 28 from512.tsv) |
        awk -F'\t' '{ w = (NR - 0.5) / 28
            for (i = 2; i <= 11; i++) if (($i - (1 - w) * $(i + 11) - w * $(i + 22)) ^ 2 > 1e-12) exit 1 }'
}

@test "a clip of one sample gives one frame, and no event outlasts the audio" {
    sox -n -r 16000 -b 16 one.wav trim 0 3s
    sound short.wav 0.05
    crnn-model new filled.bin
    for model in mpr.bin filled.bin; do
        wav2mel one.wav short.wav | crnn-fwd -m "$model" >tiny.post
        [[ $(frames2txt tiny.post | wc -l) == 3 ]]
        [[ $(thresh-events -t 0 tiny.post | awk '/^short/ { print $3 }' | sort -u) == 0.050 ]]
    done
}

@test "an ensemble is the mean, and temperature divides the logits" {
    sound a.wav 2
    wav2mel a.wav >a.mel
    crnn-model new halves.bin # all zeros, so every score is 0.5
    scores a.mel >alone.tsv
    scores -m mpr.bin -m halves.bin a.mel >mean.tsv
    scores --temperature 2 a.mel >warm.tsv
    paste alone.tsv mean.tsv warm.tsv | awk -F'\t' 'NR > 1 { for (i = 2; i <= 11; i++) {
        if (($(i + 11) - ($i + 0.5) / 2) ^ 2 > 1e-12) exit 1
        if (($(i + 22) - 1 / (1 + sqrt(1 / $i - 1))) ^ 2 > 1e-7) exit 1 } }'
}

@test "mean and linear-softmax pooling follow from the frames" {
    sound a.wav 2
    for power in 0 1; do
        wav2mel a.wav | crnn-fwd --pooling "$( ((power)) && echo linear-softmax || echo mean)" >a.post
        frames2txt --tags a.post >tags.tsv
        frames2txt a.post | awk -F'\t' -v power=$power '
            NR > 1 { for (i = 4; i <= NF; i++) { sum[i] += $i ^ (power + 1); weight[i] += $i ^ power } }
            END { printf "\t\t\t\t\t\t\t\t\t\t\na.wav"; for (i = 4; i <= NF; i++) printf "\t%.9f", sum[i] / weight[i]; print "" }' >pooled.tsv
        within 1e-5 tags.tsv pooled.tsv
    done
}

@test "live output has the offline frames, and the offline scores at a short clip's end" {
    sound a.wav 1.9
    wav2mel a.wav >a.mel
    crnn-fwd a.mel | frames2txt >offline.tsv
    crnn-fwd --live --hold 1 a.mel | frames2txt >live.tsv
    cmp <(cut -f 1-3 offline.tsv) <(cut -f 1-3 live.tsv)
    cmp <(tail -n 7 offline.tsv) <(tail -n 7 live.tsv)
    run ! cmp -s offline.tsv live.tsv
}

@test "a live score keeps its peak until it has fallen to a third, within its clip" {
    sound a.wav 1.9
    sound b.wav 3
    wav2mel a.wav b.wav >a.mel
    paste <(crnn-fwd --live --hold 1 a.mel | frames2txt) <(crnn-fwd --live a.mel | frames2txt) |
        awk -F '\t' 'NR > 1 {
            for (i = 4; i <= 13; i++) {
                keeps = $1 == clip && $i < peak[i] && $i * 3 > peak[i]
                peak[i] = keeps ? peak[i] : $i
                kept += keeps
                wrong += $(i + 13) != peak[i]
            }
            clip = $1
        }
        END { exit wrong || !kept }'
}

@test "the embedding has the last convolution's width" {
    sound a.wav 1
    wav2mel a.wav | crnn-fwd --emit embedding | frames2txt >embedding.tsv
    [[ $(awk -F'\t' 'END { print NR, NF }' embedding.tsv) == '16 131' ]]
}

@test "wrong input is refused with its cause" {
    sound a.wav 1
    wav2mel a.wav >a.mel
    wav2mel --hop 160 a.wav >hop.mel
    head -c 9000 a.mel >cut.mel
    crnn-fwd a.mel >a.post
    crnn-model new --classes a,b other.bin
    head -c 99999 other.bin >cut.bin
    refuses 1 hop crnn-fwd hop.mel
    refuses 1 cut.mel crnn-fwd cut.mel
    refuses 1 a.wav crnn-fwd a.wav
    refuses 1 log-mel crnn-fwd a.post
    refuses 1 cut.bin crnn-fwd -m cut.bin a.mel
    refuses 1 'other.bin: its classes differ' crnn-fwd -m mpr.bin -m other.bin a.mel
    refuses 1 'No space left' bash -c 'crnn-fwd a.mel >/dev/full'
    refuses 1 SEDPIPE_KERNEL env SEDPIPE_KERNEL=mmx crnn-fwd a.mel
    refuses 2 'need --live' crnn-fwd --look-ahead 1 a.mel
    refuses 2 'not between' crnn-fwd -j 0 a.mel
}

@test "a bad file in a batch fails every later stage, and the others are processed" {
    sound a.wav 1
    echo 'not audio' >b.wav
    wav2mel b.wav a.wav >both.mel || true
    refuses 1 failed crnn-fwd both.mel
    [[ $(frames2txt refused.out | grep -c ^a.wav || true) == 15 ]]
}
