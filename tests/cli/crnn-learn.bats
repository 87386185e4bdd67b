load common

synth() {
    mkdir -p "$(dirname "$1")"
    sox -R -n -r 16000 -b 16 "$1" synth "${@:2}"
}

# chirp FILE N, thud FILE N: the Nth variety of two sounds, each brief within its clip.
chirp() { synth "$1" 0.5 sine "$((1500 + 90 * $2))-$((3500 + 110 * $2))" vol 0.3 pad "0.$((3 + $2 % 6))" 1; }
thud() { synth "$1" 0.25 brownnoise lowpass "$((200 + 15 * $2))" fade l 0 0.25 0.2 pad 1 "0.$((3 + $2 % 6))"; }

# examples/ has five clips of each. long.wav has a chirp at 2.4 s and a thud at 6.9 s, amid noise.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    for n in 1 2 3 4 5; do
        chirp "examples/chirp/$n.wav" $((2 * n))
        thud "examples/thud/$n.wav" $((2 * n))
    done
    chirp chirp.wav 7
    thud thud.wav 7
    synth noise.wav 12 pinknoise vol 0.003
    sox -R -m -v 1 noise.wav -v 1 '|sox chirp.wav -p pad 2' -v 1 '|sox thud.wav -p pad 5.9' long.wav
    wav2mel examples >examples.mel
    wav2mel long.wav >long.mel
    crnn-learn -o mine.bin examples.mel >table.tsv 2>notes.txt
}

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" && cp -R "$BATS_FILE_TMPDIR"/{examples,*.*} .
}

# finds_both MODEL: the bare pipeline prints each sound of long.wav once, at its time.
finds_both() {
    wav2mel -m "$1" long.wav | crnn-fwd -m "$1" "${@:2}" | thresh-events | grep -E $'\t(chirp|thud)$' | tee found.tsv
    awk '$4 == "chirp" && $2 > 1.4 && $2 < 2.7 && $3 > 2.6 && $3 < 4 { chirps++ }
        $4 == "thud" && $2 > 5.9 && $2 < 7.1 && $3 > 6.9 && $3 < 8.1 { thuds++ }
        END { exit !(NR == 2 && chirps == 1 && thuds == 1) }' found.tsv
}

# scores MODEL COLUMNS: those columns of long.wav's frames and tags, with every digit.
scores() {
    wav2mel -m "$1" long.wav | crnn-fwd -m "$1" "${@:3}" | frames2txt | cut -f "$2"
}

@test "a folder per class gives a model that the bare pipeline can use" {
    finds_both mine.bin
    finds_both mine.bin --precision fast
    grep -qx $'chirp\tnew\t5\t1.00\t1.00\t0\t-\t-' table.tsv
    crnn-fwd -m mine.bin long.mel | posterior-smooth | thresh-events | grep -c chirp | grep -qx 1
}

@test "the shipped counter-examples suit the shipped model, also once it has learned" {
    grep -q 'those in mpr.counter' notes.txt
    crnn-learn -m mine.bin -o again.bin examples.mel 2>&1 | grep 'those in mpr.counter'
}

@test "new classes leave the old frames and tags exactly as they were" {
    for precision in fp32 fast; do
        cmp <(scores mpr.bin 1-13 --precision $precision) <(scores mine.bin 1-13 --precision $precision)
    done
    for model in mpr.bin mine.bin; do
        crnn-fwd -m $model long.mel | frames2txt --tags | cut -f 1-11 >"$model.tags"
    done
    [[ $(wc -l <mine.bin.tags) -gt 1 ]]
    cmp mpr.bin.tags mine.bin.tags
    diff <(crnn-model settings mpr.bin boxes) <(crnn-model settings mine.bin boxes | grep -vE 'chirp|thud')
}

@test "the model is the same for any -j, and for files named one by one" {
    crnn-learn -j 1 -o one.bin examples.mel
    wav2mel examples/*/*.wav | crnn-learn -j 3 -o three.bin
    cmp one.bin three.bin
    mkdir examples/unrelated
    (cd examples && wav2mel chirp thud | crnn-learn -o ../here.bin)
    cmp one.bin here.bin
}

@test "a learned model learns more, and keeps what it knew" {
    for n in 1 2 3; do synth "more/hum/$n.wav" 2 square "1${n}0" vol 0.1; done
    wav2mel more | crnn-learn -m mine.bin -o more.bin
    cmp <(scores mine.bin 1-15) <(scores more.bin 1-15)
    synth hum.wav 2 square 115 vol 0.2
    wav2mel hum.wav | crnn-fwd -m more.bin | thresh-events | grep hum$
}

@test "other/ removes a class's false alarms, and changes no other class" {
    # Two chirps at once are a near miss.
    double() { synth "$1" 0.5 sine "$((1600 + 150 * $2))-$((3600 + 190 * $2))" synth 0.5 sine mix "$((900 + 40 * $2))-1900" vol 0.3 pad 1 1; }
    for n in 1 2 4 5 6; do double "fix/other/$n.wav" $n; done
    cp -R examples/chirp fix
    double near.wav 3
    wav2mel near.wav | crnn-fwd -m mine.bin | thresh-events | grep chirp$
    wav2mel fix | crnn-learn -m mine.bin -o fixed.bin | grep $'^chirp\trefined\t5'
    wav2mel near.wav | crnn-fwd -m fixed.bin | thresh-events | awk '$4 == "chirp" { exit 1 }'
    finds_both fixed.bin
    cmp <(scores mine.bin 1-13,15) <(scores fixed.bin 1-13,15)
}

@test "a folder with an old class's name teaches that class alone" {
    mv examples/thud examples/Cat
    wav2mel examples | crnn-learn -o cat.bin | grep $'^Cat\trefined\t5\t1.00\t1.00\t0\t0.00'
    crnn-fwd -m cat.bin long.mel | thresh-events | awk '$4 == "Cat" && $2 < 7.1 && $3 > 6.9' | grep .
    cmp <(scores mpr.bin 1-5,7-13) <(scores cat.bin 1-5,7-13)
}

@test "other/ alone, with subfolders, refines what the base detects in it" {
    mkdir -p fix/other/{monday,tuesday}
    cp examples/thud/[123].wav fix/other/monday
    cp examples/thud/[45].wav fix/other/tuesday
    wav2mel fix | crnn-learn -m mine.bin -o fixed.bin >table.tsv
    grep -q $'^thud\trefined\t0' table.tsv
    crnn-fwd -m fixed.bin long.mel | thresh-events | grep -oE 'chirp|thud' | xargs | grep -x chirp
}

@test "a name in another letter case is a new class, with a hint" {
    mv examples/thud examples/cat
    wav2mel examples | crnn-learn -o cat.bin 2>&1 | grep 'call it Cat to refine'
    cmp <(scores mpr.bin 1-13) <(scores cat.bin 1-13)
}

@test "a clip in the wrong folder is pointed out, and counted as an error" {
    thud examples/chirp/wrong.wav 5
    wav2mel examples | crnn-learn -o wrong.bin >table.tsv 2>notes.txt
    [[ $(grep mislabelled notes.txt) == *'chirp/wrong.wav may be mislabelled: it sounds like thud' ]]
    grep -q $'^chirp\tnew\t6\t1.00\t0.83' table.tsv
    grep -q $'^thud\tnew\t5\t0.83\t1.00\t1' table.tsv
}

@test "held-out figures are poor where the folders do not differ" {
    for n in $(seq 12); do synth "same/$((n % 2))/$n.wav" "$((n + 1))" pinknoise vol 0.1 trim "$n"; done
    wav2mel same | crnn-learn -o same.bin | awk 'NR > 1 && $4 > 0.8 && $5 > 0.8 { exit 1 }'
}

@test "tags, timed labels and verdicts teach as folders do" {
    printf 'filename\tevent_labels\n' >weak.tsv
    printf 'filename\tonset\toffset\tevent_label\n' >strong.tsv
    for n in 1 2 3 4 5; do
        sox "examples/chirp/$n.wav" "examples/thud/$n.wav" "both$n.wav"
        start=0.$((3 + 2 * n % 6))
        printf '%s\n' "chirp/$n.wav"$'\tchirp' "thud/$n.wav"$'\tthud' >>weak.tsv
        awk -v n="$n" -v t="$start" -v OFS='\t' 'BEGIN {
            print "both" n ".wav", t, t + 0.5, "chirp"; print "both" n ".wav", t + 2.5, t + 2.75, "thud" }' >>strong.tsv
    done
    crnn-learn -w weak.tsv -o weak.bin examples.mel
    finds_both weak.bin
    wav2mel both?.wav | crnn-learn -s strong.tsv -o strong.bin
    finds_both strong.bin

    # Every thud is rejected; the chirps are not reviewed, and so are no counter-examples.
    awk -v OFS='\t' 'NR == 1 { print $0, "presence" } $4 == "thud" { print $0, 0 }' strong.tsv >verdicts.tsv
    wav2mel both?.wav | crnn-learn -m mine.bin -s verdicts.tsv -o judged.bin 2>notes.txt | grep $'^thud\trefined\t0'
    grep -q '5 of yours' notes.txt
    crnn-fwd -m judged.bin long.mel | thresh-events | grep -oE 'chirp|thud' | xargs | grep -x chirp
}

@test "stored counter-examples serve only the model that made them" {
    crnn-learn --store -o own.counter long.mel
    crnn-learn --counter-examples own.counter -o own.bin examples.mel 2>&1 | grep 'those in own.counter'
    crnn-fwd --emit embedding long.mel >long.emb
    refuses 1 'long.emb: these counter-examples were not made with this model' \
        crnn-learn --counter-examples long.emb -o no.bin examples.mel
}

@test "bad examples get one line, and no model" {
    learn() { wav2mel "$@" >in.mel && crnn-learn -o no.bin in.mel; }
    mkdir examples/empty
    refuses 1 'examples/empty: the folder is empty' learn examples
    cp chirp.wav examples/empty
    refuses 1 'class empty has only one example' learn examples
    mv examples/empty examples/Thud
    refuses 1 'one class is named twice, as Thud and thud' learn examples
    refuses 1 "1.wav: the clip is in no class's folder" learn examples/chirp
    synth quiet/other/1.wav 2 sine 100 vol 0
    refuses 1 'nothing to learn' learn quiet
    refuses 1 'run wav2mel with -m MODEL' learn -p dacrnn examples
    printf 'filename\tevent_labels\ngone.wav\tchirp\n' >weak.tsv
    refuses 1 'weak.tsv:2: no clip in the stream is called gone.wav' crnn-learn -w weak.tsv -o no.bin examples.mel
    head -c 90000 examples.mel >cut.mel
    refuses 1 cut.mel crnn-learn -o no.bin cut.mel
    refuses 2 'with -o' crnn-learn examples.mel
    [[ ! -e no.bin ]]
    refuses 1 mine.bin crnn-learn -m mine.bin -o mine.bin examples.mel
    cmp mine.bin "$BATS_FILE_TMPDIR/mine.bin"
}

# imported NAME PRESET: a pretrained network as base.bin, and what it learned as taught.bin.
imported() {
    local folder=$SEDPIPE_SHARED/pretrained/$1
    crnn-model import -p "$2" --class-file "$folder/classes.txt" "$folder/$1.onnx" base.bin
    wav2mel -m base.bin examples | crnn-learn -m base.bin -o taught.bin >table.tsv 2>notes.txt
    grep -q $'^chirp\tnew\t5\t1.00\t1.00' table.tsv
    local columns=1-$((3 + $(wc -l <"$folder/classes.txt")))
    cmp <(scores base.bin "$columns") <(scores taught.bin "$columns")
}

@test "imported networks learn, and keep their own scores exactly" {
    needs_shared
    imported yamnet yamnet
    grep -q 'those in yamnet.counter' notes.txt
    finds_both taught.bin
    imported gpvad gpvad
    grep -q 'this model brings none' notes.txt
    finds_both taught.bin
    imported mn04 efficientat
}

# scenes NAME SEED FILES...: scenes with one of these sounds each, over the corpus's backgrounds.
scenes() {
    mkdir -p "$1.bank/foreground/unwanted"
    ln -s "$SEDPIPE_SHARED/corpus/train/background" "$1.bank"
    ln -s "${@:3}" "$1.bank/foreground/unwanted"
    soundscape-mix -n 250 --seed "$2" --duration 4 --events 1,1 --empty 0 --pitch 6 -o "$1" "$1.bank"
}

@test "20 rejected clips remove 80% of their kind's false alarms, and move PSDS1 by under 0.01" {
    needs_shared
    local corpus=$SEDPIPE_SHARED/corpus
    # Sweeping passes for frying. The rejected clips and the test share no source recording.
    awk -F '\t' 'NR == FNR { source[$1] = $3; next }
        { name = $0; sub(/.*\//, "", name); sub(/-[0-9]+\.ogg$/, "", name); key = source[name]
          if (!(key in half)) half[key] = count++ % 2
          print >("half" half[key]) }' "$corpus/train/origin.tsv" <(ls "$corpus"/train/distractor/sweep/*)
    mapfile -t heard <half0
    mapfile -t unheard <half1
    scenes heard 1 "${heard[@]}"
    scenes unheard 2 "${unheard[@]}"
    frying() { wav2mel "$2" | crnn-fwd -m "$1" | thresh-events | awk 'NR == 1 || $4 == "Frying"'; }
    psds1() { crnn-fwd -m "$1" dev.mel | psds-score -r "$corpus/dev/strong.tsv" | awk '$1 == "psds1" { print $2 }'; }

    frying mpr.bin heard >events.tsv
    events-cut -n 20 -o review events.tsv heard
    mv review/Frying/* review/other
    wav2mel review | crnn-learn -o fixed.bin 2>notes.txt
    grep -q '20 of yours' notes.txt

    before=$(($(frying mpr.bin unheard | wc -l) - 1))
    after=$(($(frying fixed.bin unheard | wc -l) - 1))
    wav2mel "$corpus/dev/scenes" >dev.mel
    old=$(psds1 mpr.bin) new=$(psds1 fixed.bin)
    echo "false alarms $before, then $after; PSDS1 $old, then $new"
    ((before >= 10 && after * 5 <= before))
    awk -v old="$old" -v new="$new" 'BEGIN { exit !(old > 0.4 && (old - new) ^ 2 < 0.01 ^ 2) }'
}
