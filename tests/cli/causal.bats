#!/usr/bin/env bats
# Causal networks: training them, their look-ahead, and running them live.
load common
load train

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    tones tones 6 1 pinknoise
    causal --from mpr.bin --look-ahead 0.25 --steps 0 -o causal.bin
}

setup() {
    link_fixtures
}

causal() {
    crnn-train -s tones.strong --batch 2,0,0 --scaling fixed "$@" tones.mel 2>/dev/null
}

look_ahead() {
    crnn-model info "$1" | awk '$1 == "look_ahead" { print $2 }'
}

@test "--look-ahead takes the next row from as few convolutions as it must" {
    local wanted got cut
    while read -r wanted got cut; do
        causal --architecture tiny --look-ahead "$wanted" --steps 1 -o "$wanted.bin"
        [[ $(look_ahead "$wanted.bin") == "$got" ]]
        crnn-model info "$wanted.bin" >info.txt
        [[ $(grep -c 'conv(.*kernel_height=2' info.txt) == "$cut" ]]
        [[ $(grep -c 'direction=forward' info.txt) == 2 ]]
    done <<'END'
5 0.416 0
0.25 0.224 3
0.16 0.16 4
0.05 0.048 7
END
    [[ -z $(look_ahead mpr.bin) ]]
}

@test "what cannot be causal is refused" {
    local train=(crnn-train -s tones.strong --architecture tiny --steps 1 -o m.bin tones.mel)
    refuses 1 "need at least 0.048 s" "${train[@]}" --look-ahead 0.01
    refuses 1 "scaling looks at the whole window" "${train[@]}" --look-ahead 1 --scaling level
    refuses 1 "fills up short clips" "${train[@]}" --look-ahead 1 --fill-window yes
    [[ ! -e m.bin ]]
}

@test "a causal network starts from a bidirectional one's values, and stays causal" {
    # In the middle of a steady sound the next row is the present one, so the embedding is as before.
    sox -r 16000 -n steady.wav synth 3 sine 1000 gain -20
    causal --from mpr.bin --steps 0 -o both.bin
    for model in both causal; do
        wav2mel steady.wav | crnn-fwd -m $model.bin --emit embedding | frames2txt | sed -n 24p |
            cut -f 4- | tr '\t' '\n' >$model.txt
    done
    holds "$(paste both.txt causal.txt | awk '{ d += ($1 - $2) ^ 2; s += $1 ^ 2 } END { print d / s }') < 1e-6"
    causal --from causal.bin --steps 1 -o again.bin
    [[ $(look_ahead again.bin) == 0.224 ]]
}

# scores OPTION...: the frames of the log-mel stream on standard input, without their offsets,
# which frames2txt does not cut to the clip's end in a live stream.
scores() {
    crnn-fwd -m causal.bin "$@" | frames2txt | cut -f 1,2,4-
}

@test "live and offline give the same bytes, for any blocks, threads and precision" {
    sox -R -r 16000 -n -b 16 long.wav synth 23.1 sine 200-4000 synth pinknoise mix gain -12
    sox -r 16000 -n -b 16 tiny.wav synth 0.01 sine 900
    sox long.wav short.wav trim 3 0.2
    wav2mel tiny.wav long.wav short.wav tones >all.mel
    for precision in fp32 fast; do
        scores --precision $precision -j 1 <all.mel >offline.txt
        scores --precision $precision -j 5 <all.mel | cmp - offline.txt
        scores --precision $precision --live <all.mel | cmp - offline.txt
    done
    [[ $(grep -c ^tiny offline.txt) == 1 && $(grep -c ^short offline.txt) == 3 ]]
    [[ $(grep -c ^long offline.txt) == 361 ]]
    scores --emit embedding --live <all.mel | cmp - <(scores --emit embedding <all.mel)
    wav2mel <long.wav | scores >offline.txt
    sox long.wav -t raw - | dd bs=334 status=none | wav2mel --raw s16 --rate 16000 | scores |
        cmp - offline.txt
}

@test "a frame depends on the audio up to the stated look-ahead, and on none later" {
    sox -R -r 16000 -n -b 16 plain.wav synth 2 pinknoise gain -50
    sox -R -r 16000 -n -b 16 loud.wav synth 1 whitenoise
    causal --from mpr.bin --look-ahead 0.05 --steps 0 -o least.bin
    local model heard
    for model in causal.bin least.bin; do
        # Frame 9 ends at sample 10240, and is line 11.
        heard=$(awk "BEGIN { printf \"%.0f\", 10240 + $(look_ahead $model) * 16000 }")
        sox '|sox plain.wav -p trim 0 '"$heard"s loud.wav -D -b 16 after.wav
        sox '|sox plain.wav -p trim 0 '"$((heard - 1))"s loud.wav -D -b 16 within.wav
        for name in plain after within; do
            wav2mel <$name.wav | crnn-fwd -m $model | frames2txt | sed -n 1,11p >$name.txt
        done
        cmp plain.txt after.txt
        [[ $(diff plain.txt within.txt | head -n 1) == 11c11 ]]
    done
}

@test "live, a frame comes out as soon as its look-ahead is in" {
    mkfifo audio
    wav2mel --raw s16 --rate 16000 <audio | crnn-fwd -m causal.bin | frames2txt >live.txt &
    exec 7>audio
    # Frame 9 ends at 0.64 s, and needs 0.224 s more. Frame 10 has to wait.
    sox -R -r 16000 -n -b 16 -t raw - synth 0.9 pinknoise >&7
    for _ in {1..100}; do
        (($(wc -l <live.txt) >= 11)) && break
        sleep 0.1
    done
    local lines
    lines=$(wc -l <live.txt)
    exec 7>&-
    wait $!
    ((lines == 11))
}

@test "scores do not drift over a long stream" {
    # 125 frames repeat, once the GRUs have forgotten how the clip began.
    sox -R -r 16000 -n -b 16 -t raw loop.raw synth 8 sine 300-3000 synth pinknoise mix gain -12
    for _ in {1..30}; do cat loop.raw; done | wav2mel --raw s16 --rate 16000 | scores | cut -f 3-5 >all.txt
    paste <(sed -n 2001,2125p all.txt | tr '\t' '\n') <(sed -n 3501,3625p all.txt | tr '\t' '\n') >pairs.txt
    holds "$(awk '{ d = ($1 - $2) ^ 2; if (d > most) most = d } END { print most + (NR != 375) }' pairs.txt) < 1e-10"
}

# tags OPTION...: the tag records of tones0.wav, a line each.
tags() {
    wav2mel tones/tones0.wav | crnn-fwd -m causal.bin "$@" | frames2txt --meta | grep '^# {"type": "tags"'
}

@test "tags are pooled over a window offline, and over the frames so far live" {
    [[ $(tags | wc -l) == 1 && $(tags --live | wc -l) == 31 ]]
    [[ $(tags) == "$(tags --live | tail -n 1)" ]]
    local mean
    mean=$(wav2mel tones/tones0.wav | scores | awk 'NR > 1 { sum += $3 } END { print sum / (NR - 1) }')
    holds "($(tags --pooling mean | grep -oE '[0-9]\.[0-9e-]+' | sed -n 1p) - $mean) ^ 2 < 1e-10"
}

@test "an ensemble of causal models waits for the one that looks furthest" {
    causal --from mpr.bin --look-ahead 0.1 --steps 0 --seed 2 -o other.bin
    scores -m other.bin <tones.mel >both.txt
    scores -m other.bin --live <tones.mel | cmp - both.txt
    paste <(cut -f 3 both.txt) <(scores <tones.mel | cut -f 3) \
        <(crnn-fwd -m other.bin tones.mel | frames2txt | cut -f 4) >all.txt
    holds "$(awk 'NR > 1 { sum += (2 * $1 - $2 - $3) ^ 2 } END { print sum }' all.txt) < 1e-10"
    causal --from mpr.bin --steps 0 -o both.bin
    refuses 1 "cannot make one ensemble" crnn-fwd -m causal.bin -m both.bin tones.mel
    refuses 1 "always looks 0.224 s ahead" crnn-fwd -m causal.bin --live --look-ahead 0.1 tones.mel
}

@test "crnn-learn keeps a causal model's look-ahead and old scores" {
    mkdir -p examples/chirp
    for i in 1 2 3; do
        sox -r 16000 -n -b 16 examples/chirp/$i.wav synth 0.8 sine "$((500 + 50 * i))-5000" gain -15
    done
    wav2mel examples | crnn-learn -m causal.bin -o learned.bin
    [[ $(look_ahead learned.bin) == 0.224 ]]
    crnn-fwd -m learned.bin --live tones.mel | frames2txt | cut -f 1,2,4-16 | cmp - <(scores <tones.mel)
    sox -r 16000 -n -b 16 new.wav synth 0.8 sine 620-5000 gain -15 pad 1 1
    wav2mel new.wav | crnn-fwd -m learned.bin --live | thresh-events | grep chirp
}

@test "validation and export take a causal model" {
    causal --architecture tiny --look-ahead 0.25 --steps 2 --valid-strong tones.strong --valid tones.mel -o m.bin
    crnn-model export m.bin m.safetensors
    crnn-model import m.safetensors back.bin
    [[ $(look_ahead back.bin) == 0.224 ]]
}

@test "a causal model's scores are held as its profile says, live and offline" {
    printf 'event_label\tmethod\tbox_ratio\n*\thold\t1.5\nDog\thold\t20\nCat\tnone\t20\n' >hold.tsv
    crnn-model store -o held.bin causal.bin hold hold.tsv
    crnn-fwd -m held.bin --hold 1 tones.mel >own.post
    frames2txt own.post >own.tsv
    crnn-fwd -m causal.bin tones.mel | frames2txt | cmp - own.tsv
    crnn-fwd -m held.bin tones.mel | frames2txt >held.tsv
    crnn-fwd -m held.bin --live tones.mel | frames2txt | cmp - held.tsv
    posterior-smooth --profile hold own.post | frames2txt | cmp - held.tsv
    # Dog falls only by its whole ratio, and Cat is not held.
    awk -F '\t' 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "Dog") dog = i; next }
        $1 == clip && $dog < before && $dog * 19.9 > before { exit 1 } { clip = $1; before = $dog }' held.tsv
    local cat dog
    cat=$(head -1 own.tsv | tr '\t' '\n' | grep -nx Cat) dog=$(head -1 own.tsv | tr '\t' '\n' | grep -nx Dog)
    cmp <(cut -f "${cat%:*}" own.tsv) <(cut -f "${cat%:*}" held.tsv)
    run -1 cmp -s <(cut -f "${dog%:*}" own.tsv) <(cut -f "${dog%:*}" held.tsv)
}
