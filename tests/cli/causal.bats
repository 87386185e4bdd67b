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
