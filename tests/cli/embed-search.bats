load common

# embed FILE...: the shipped model's embeddings.
embed() {
    wav2mel "$@" | crnn-fwd --emit embedding
}

# scene FILE SECONDS SYNTH...: 20 s of faint noise, with a second of that sound from SECONDS on.
scene() {
    sox -R -n -r 16000 -b 16 event.wav synth 1 "${@:3}" vol 0.4 pad "$2"
    sox -R -m event.wav '|sox -R -n -r 16000 -p synth 20 pinknoise vol 0.02' -b 16 "$1"
}

setup_file() {
    mkdir "$BATS_FILE_TMPDIR/recordings" && cd "$BATS_FILE_TMPDIR" || return
    scene recordings/a_20240501_063000.wav 3 sawtooth 300
    scene recordings/b_20240501_073000.wav 12 sawtooth 310
    scene recordings/c_20240501_083000.wav 7 sine 3000
    scene example.wav 5 sine 3050
    embed --start-time name recordings >all.emb
    embed example.wav >example.emb
}

# is_near ROW FILE ONSET CLASS: that row of stdin is a match within 0.3 s of ONSET.
is_near() {
    tee /dev/stderr | awk -F '\t' -v row="$1" -v file="$2" -v onset="$3" -v class="$4" '
        NR == row + 1 { ok = $1 == file && ($2 - onset) ^ 2 < 0.09 && $4 == class }
        END { exit !ok }'
}

@test "a moment of a searched clip finds its like, and not itself" {
    embed-search -q a_20240501_063000@3-4 -l buzz "$BATS_FILE_TMPDIR/all.emb" >found.tsv
    is_near 1 b_20240501_073000.wav 12 buzz <found.tsv
    [[ $(sed -n 2p found.tsv | cut -f 6) == 2024-05-01T07:30:1* ]]
    awk -F '\t' '$1 ~ /^a/ && $2 < 3.9 && $3 > 3.1 { exit 1 }' found.tsv
    tail -n +2 found.tsv | cut -f 5 | sort -c -g -r
    sort -k 1,1 -k 2,2g found.tsv | awk '$1 == file && $2 < end { exit 1 } { file = $1; end = $3 }'
}

@test "an example comes from a file or a pipe, whole or in part" {
    cp "$BATS_FILE_TMPDIR"/{all.emb,example.emb,example.wav} .
    embed-search -q example.emb@5-6 -n 1 all.emb | is_near 1 c_20240501_083000.wav 7 example
    sox example.wav short.wav trim 5 1
    embed short.wav | embed-search -q - -n 3 all.emb >found.tsv
    is_near 1 c_20240501_083000.wav 7 match <found.tsv
    [[ $(wc -l <found.tsv) == 4 ]]
}

@test "files, pipes, joined streams and threads give the same bytes" {
    cp "$BATS_FILE_TMPDIR"/{all.emb,example.emb} .
    local query=(-q example.wav@5-6 -n 100)
    embed-search "${query[@]}" -j 1 all.emb example.emb >one.tsv
    cat all.emb example.emb | tee both.emb | embed-search "${query[@]}" -j 3 | cmp - one.tsv
    embed-search "${query[@]}" <both.emb | cmp - one.tsv
    embed-search "${query[@]}" all.emb <(cat example.emb) | cmp - one.tsv
}

@test "bad examples and streams get one line" {
    cp "$BATS_FILE_TMPDIR"/{all.emb,example.emb,example.wav} .
    refuses 2 "-q must name an example" embed-search all.emb
    refuses 2 "name the embeddings" embed-search -q -
    refuses 1 "dog.wav: neither a file nor" embed-search -q dog.wav@1-2 all.emb
    refuses 1 "lasts only 20.000 s" embed-search -q example.emb@30-31 all.emb
    refuses 1 "must come after the onset" embed-search -q example.emb@3-2 all.emb
    refuses 1 "CLIP@ONSET-OFFSET" embed-search -q example.emb@3 all.emb
    refuses 1 "holds 3 clips" embed-search -q all.emb@1-2 example.emb
    refuses 1 "pass it through wav2mel" embed-search -q example.wav all.emb
    wav2mel example.wav | crnn-fwd >example.post
    refuses 1 "example.post: not embeddings" embed-search -q example.emb example.post
    head -c 100000 all.emb >cut.emb
    refuses 1 "cut.emb: the stream is cut short" embed-search -q example.emb cut.emb
}
