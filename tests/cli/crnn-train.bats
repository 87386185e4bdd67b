# crnn-train's data, recipes and models.
load common
load train

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    tones a 6 1 pinknoise
    tones b 6 2 pinknoise
    tones c 3 3 whitenoise
}

setup() {
    link_fixtures
}

train() {
    crnn-train --architecture tiny --steps 3 "$@"
}

scores() {
    crnn-fwd -m "$1" "$2" | frames2txt
}

# fact KEY MODEL: the values of crnn-model's lines with that key, on one line.
fact() {
    crnn-model info "$2" | sed -n "s/^$1\t//p" | paste -s -d ' '
}

@test "the same bytes for any -j, from files, pipes and stdin; other bytes for another seed" {
    set -- -c "$REPO/pipelines/recipes/dacrnn.recipe" --window 2 --reg mpr --loss tbfl --mixup 1 \
        --filter 6 --shift 1 --batch 3,2,2 -s a.strong -w b.weak
    train "$@" -j 1 -o one.bin a.mel b.mel c.mel
    cat a.mel b.mel c.mel | train "$@" -j 3 -o three.bin
    train "$@" -j 2 -o - a.mel - <(cat c.mel) <b.mel >two.bin
    train "$@" --seed 2 -o other.bin a.mel b.mel c.mel
    cmp one.bin three.bin
    cmp one.bin two.bin
    scores one.bin c.mel >one.txt
    scores other.bin c.mel >other.txt
    run -1 cmp one.txt other.txt
    [[ $(fact seed other.bin) == 2 && $(fact steps other.bin) == 3 && ! -e one.bin.checkpoint ]]
}

@test "any kind of data may be missing" {
    train -s a.strong -o m.bin a.mel --log strong.tsv --strong-tags no
    train -w a.weak -o m.bin a.mel c.mel --log weak.tsv --reg mpr
    train -w a.weak -o m.bin a.mel --log twice.tsv --weak-as-unlabelled yes --consistency 0 --save teacher
    holds "$(column weak strong.tsv | tail -1) == 0 && $(column strong strong.tsv | tail -1) > 0"
    holds "$(column strong weak.tsv | tail -1) == 0 && $(column weak weak.tsv | tail -1) > 0"
    holds "$(column consistency twice.tsv | tail -1) == 0"
    refuses 1 "name no class" train -o m.bin a.mel
    refuses 1 "no labelled clip" train -w a.weak --batch 4,0,4 -o m.bin a.mel
}

@test "one class, and a hundred" {
    grep -v 'middle\|high' a.strong >one.tsv
    train -s one.tsv -o one.bin a.mel
    [[ $(fact class one.bin) == low && $(fact pooling one.bin) == linear-softmax ]]
    { head -1 a.strong && printf 'a0.wav\t0\t1\tsound %d\n' {100..199}; } >many.tsv
    train -s many.tsv --loss tbfl --reg mpr -o many.bin a.mel
    [[ $(crnn-model info many.bin | grep -c '^class') == 100 ]]
}

@test "clips of any length; padding adds no frame loss" {
    mkdir odd
    sox a/a0.wav odd/blip.wav trim 0 0.01
    sox a/*.wav odd/long.wav
    wav2mel odd >odd.mel
    printf 'filename\tonset\toffset\tevent_label\nblip\t0\t0.01\tlow\nlong\t11\t11.5\tlow\n' >odd.tsv
    train -s odd.tsv --reg mpr --window 3 --warp 1 --time-masks 1 -o m.bin odd.mel
    # Every output is near 0.1, so the loss is -ln 0.1 in the clip, and would be -ln 0.9 around it.
    printf 'filename\tonset\toffset\tevent_label\na0\t0\t2\tlow\n' >full.tsv
    wav2mel a/a0.wav >a0.mel
    train -s full.tsv --window 8 --fill-window yes --init-gain 0.01 --batch 1,0,0 --log log.tsv -o m.bin a0.mel
    holds "($(column strong log.tsv | tail -1) - 2.303) ^ 2 < 0.2 ^ 2"
}

@test "labels are checked before the first step" {
    refuses 1 "b0.wav matches no clip" train -s b.strong -o m.bin a.mel
    cat a.strong b.strong >both.tsv
    run -0 train -s both.tsv --allow-missing -o allowed.bin a.mel
    [[ $output == *"skipped 6 names"* ]]
    printf 'filename\tonset\toffset\tevent_label\na0\t500\t900\tlow\n' >late.tsv
    refuses 1 "late.tsv:2: an event starts at 500 s in a0.wav" train -s late.tsv -o m.bin a.mel
    sed s/low/lower/ b.strong >other.tsv
    refuses 1 '"lower"' train -s a.strong --valid b.mel --valid-strong other.tsv -o m.bin a.mel
    refuses 1 "no validation clip has labels" train -s a.strong --valid b.mel -o m.bin a.mel
    refuses 1 "no events" train -s a.strong -w b.weak --hold-out 0.5 --select psds1 -o m.bin a.mel b.mel
    [[ -z $(find . -name 'm.bin*') ]]
}

@test "--clip-events gives the model of labels that were cut by hand" {
    { cat a.strong && printf 'a0.wav\t%s\t%s\thigh\n' 1.5 9 2.5 3; } >long.tsv
    { cat a.strong && printf 'a0.wav\t1.5\t2\thigh\n'; } >cut.tsv
    run -0 train -s long.tsv --clip-events -o clipped.bin a.mel
    [[ $output == *'were left out: 1' ]]
    train -s cut.tsv -o cut.bin a.mel
    cmp clipped.bin cut.bin
}

@test "the options for reading labels apply" {
    sed '1s/.*/Take\tA\tB\tWho/' a.strong >odd.tsv
    train -s odd.tsv --columns filename=Take,onset=A,offset=B,label=Who -o odd.bin a.mel
    train -s a.strong -o plain.bin a.mel
    cmp odd.bin plain.bin
}

@test "bad streams and paths are refused before the first step" {
    wav2mel -p dacrnn c >wide.mel
    refuses 1 "wide.mel: " train -s a.strong -o m.bin a.mel wide.mel
    refuses 1 "two clips are named" train -s a.strong -o m.bin a.mel a.mel
    refuses 1 "cut short" train -s a.strong -o m.bin <(head -c 100000 a.mel)
    refuses 1 "nowhere/m.bin" train -s a.strong -o nowhere/m.bin a.mel
    TMPDIR=nowhere refuses 1 "temporary file in nowhere" train -s a.strong -o m.bin <(cat a.mel)
    TMPDIR=nowhere train -s a.strong -o in-place.bin a.mel
    run -1 bash -c 'wav2mel c/c0.wav absent.wav >failed.mel'
    refuses 1 "failed in an earlier stage" train -s a.strong -o m.bin a.mel failed.mel
    refuses 2 "-o MODEL" train -s a.strong a.mel
    [[ -z $(find . -name 'm.bin*') ]]
}

@test "options override recipes, which override those they include" {
    mkdir recipes
    printf 'seed = 5\nsteps = 9\ngain = 1\n' >recipes/base
    printf '\xEF\xBB\xBFrecipe = base\r\n\r\n Gain\t2  # dB\r\nSTRONG_TAGS=No\r\n' >recipes/mine
    train -c recipes/mine -s a.strong -o m.bin a.mel
    [[ $(fact recipe m.bin) == "steps = 3 seed = 5 "*"strong-tags = no "*" gain = 2 "* ]]
    crnn-model info m.bin | sed -n 's/^recipe\t//p' >carried
    crnn-train -c carried -s a.strong -o again.bin a.mel
    cmp m.bin again.bin
}

@test "bad recipes are refused" {
    printf '# mine\nrat = 1\n' >unknown
    echo 'rate = fast' >wrong
    echo 'recipe = loop' >loop
    refuses 1 'unknown: line 2: unknown key "rat"' train -c unknown -o m.bin a.mel
    refuses 1 'wrong: line 1: rate: "fast"' train -c wrong -o m.bin a.mel
    refuses 1 'nested' train -c loop -o m.bin a.mel
    refuses 2 'three counts' train --batch 4,4 -o m.bin a.mel
    refuses 2 'strong or a weak' train --batch 0,0,4 -o m.bin a.mel
}

@test "the six systems differ, and their recipes hold the options' defaults" {
    for loss in bce tbfl; do
        for reg in none tcl mpr; do
            system=$loss-$reg
            set -- --window 2 --batch 2,0,0 -s a.strong a.mel
            train -c "$REPO/pipelines/recipes/${system%-none}.recipe" -o recipe.bin "$@"
            train -c "$REPO/pipelines/recipes/baseline.recipe" --loss $loss --reg $reg -o options.bin "$@"
            cmp recipe.bin options.bin
            crnn-fwd -m recipe.bin c.mel | cksum >>sums
        done
    done
    [[ $(sort -u sums | wc -l) == 6 ]]
}

@test "reg-weight multiplies the regulariser, and is 1 beside an alpha that is given" {
    first_term() {
        train --reg mpr --window 2 --batch 2,0,0 -s a.strong -o m.bin --log log.tsv a.mel "$@"
        awk -F '\t' 'NR == 2 { print $7 }' log.tsv
    }
    local once tenfold
    once=$(first_term --reg-weight 1) tenfold=$(first_term --reg-weight 10)
    awk "BEGIN { exit !($once > 0 && ($tenfold / $once - 10) ^ 2 < 1e-8) }"
    [[ $(first_term --alpha1 0.003) == "$once" && $(first_term) != "$once" ]]
}

@test "training stops once TCL is negative" {
    set -- --architecture tiny --reg tcl --steps 30 --window 2 --batch 2,0,0 -s a.strong a.mel
    run -1 crnn-train "$@" --alpha1 1 --alpha2 0.001 -o negative.bin
    [[ $output == *'step 20: TCL runs away'* && ! -e negative.bin ]]
    crnn-train "$@" -o m.bin
}

# same_scores MODEL CLASS...: on c.mel, they are those in base.txt.
same_scores() {
    local class
    scores "$1" c.mel >new.txt
    for class in "${@:2}"; do
        column "$class" base.txt >before
        column "$class" new.txt >after
        paste before after | awk 'NF != 2 || ($1 - $2) ^ 2 > 1e-10 { wrong = 1 } END { exit wrong || NR < 90 }'
    done
}

@test "fine-tuning keeps the network and its classes, unless they are to be replaced" {
    train -s a.strong --scaling minmax --window 3 --domain-weight 1 -o base.bin a.mel c.mel
    crnn-train --from base.bin -s b.strong --steps 0 -o same.bin b.mel
    scores base.bin c.mel >base.txt
    scores same.bin c.mel | cmp - base.txt
    sed s/high/alto/ b.strong | grep -v middle >new.tsv
    set -- --from base.bin -s new.tsv --tag-consistency 1 --steps 0 b.mel
    crnn-train "$@" -o new.bin
    [[ $(fact class new.bin) == "high low middle alto" ]]
    same_scores new.bin high low middle
    crnn-train "$@" --replace-classes -o fewer.bin
    [[ $(fact class fewer.bin) == "alto low" ]]
    same_scores fewer.bin low
    crnn-train --from new.bin -s new.tsv --tag-consistency 1 --domain-weight 1 --steps 2 -o more.bin b.mel c.mel
    refuses 1 "another architecture" crnn-train --from base.bin --architecture crnn -s b.strong -o m.bin b.mel
}

embeddings() {
    crnn-fwd -m "$1" --emit embedding c.mel | frames2txt
}

@test "frozen nodes stay as they are, and the rest learns" {
    train -s a.strong -o base.bin a.mel
    embeddings base.bin >base.txt
    set -- -s b.strong --steps 30 --rate 0.01 --weight-decay 0.1 b.mel
    for optimiser in adam muon; do
        crnn-train "$@" --from base.bin --freeze embedding --optimiser $optimiser --log log.tsv \
            --teacher teacher.bin -o frozen.bin
        embeddings frozen.bin | cmp - base.txt
        embeddings teacher.bin | cmp - base.txt
        holds "$(column strong log.tsv | tail -1) < 0.7 * $(column strong log.tsv | head -1)"
    done
    crnn-train "$@" --steps 2 --from frozen.bin --freeze none -o thawed.bin
    embeddings thawed.bin >thawed.txt
    run -1 cmp base.txt thawed.txt
    refuses 1 'named "conv99"' crnn-train "$@" --from base.bin --freeze conv99 -o m.bin
    refuses 1 '"frames" is frozen' crnn-train "$@" --from base.bin --freeze frames -o m.bin
    refuses 1 '--reg none' crnn-train "$@" --from frozen.bin --reg mpr -o m.bin
    refuses 1 'give --from' crnn-train "$@" --freeze embedding -o m.bin
}

@test "features in natural logarithms are learnt as decibels are" {
    wav2mel -p gpvad a >ln.mel
    train -s a.strong --steps 40 --rate 0.01 --batch 4,0,0 --log log.tsv -o m.bin ln.mel
    holds "$(column strong log.tsv | tail -1) < 0.5 * $(column strong log.tsv | head -1)"
}

@test "a model hears short clips amid silence, unless it learnt from such clips" {
    train -s a.strong -o long.bin a.mel
    crnn-model info --json long.bin | grep -E '"min_window": *63\b'
    mkdir short
    for name in a/*; do sox "$name" "short/${name#a/}" trim 0 0.5; done
    wav2mel short | train -w a.weak -o short.bin
    crnn-model info --json short.bin | grep -E '"min_window": *32\b'
}

@test "labels that only say \"nothing here\" teach a model to be quiet" {
    train -s a.strong --prior 0.5 -o base.bin a.mel
    printf 'filename\tonset\toffset\tevent_label\nc0.wav\nc1.wav\nc2.wav\n' >none.tsv
    for loss in bce tbfl; do
        crnn-train --from base.bin -s none.tsv --loss $loss --steps 20 --rate 0.03 -o quiet.bin c.mel
        [[ $(fact class quiet.bin) == "high low middle" ]]
        scores base.bin c.mel | column low - | sort -g >before
        scores quiet.bin c.mel | column low - | sort -g >after
        holds "$(tail -1 after) < $(head -1 before)"
    done
}

@test "no output is an input or another output" {
    cp -L a.mel s.mel
    cp -L a.strong s.tsv
    ln s.mel hard.mel
    train -s s.tsv -o base.bin s.mel
    echo 'gain = 1' >recipe
    sha1sum s.mel s.tsv base.bin recipe >sums
    refuses 1 "s.mel: is both an input and an output" train -s s.tsv -o s.mel s.mel
    refuses 1 "the input on stdin" train -s s.tsv -o hard.mel <s.mel
    refuses 1 "input" train -s s.tsv --log s.tsv --force -o m.bin s.mel
    refuses 1 "input" train -s s.tsv --checkpoint s.tsv --restart -o m.bin s.mel
    refuses 1 "input" train -s s.tsv -c recipe --curves recipe -o m.bin s.mel
    refuses 1 "input" train -s s.tsv --from base.bin -o ./base.bin s.mel
    refuses 1 "--force" train -s a.strong --log s.tsv -o m.bin s.mel
    refuses 1 s.tsv train -s a.strong -o s.tsv s.mel
    refuses 1 s.tsv train -s a.strong --curves s.tsv -o m.bin s.mel
    refuses 1 s.tsv train -s a.strong --checkpoint s.tsv --restart -o m.bin s.mel
    refuses 1 "two outputs" train -s s.tsv --checkpoint m.bin -o m.bin s.mel
    refuses 1 "stdout: is" train -s s.tsv --log - -o - s.mel
    refuses 1 "another output" train -s s.tsv --log /dev/stdout -o - s.mel
    sha1sum -c sums
    [[ -z $(find . -name '*m.bin*') ]]
}

@test "a checkpoint's path is removed only if it is a file, and a model keeps its mode" {
    mkfifo fifo
    refuses 1 "cannot be a pipe" train -s a.strong --checkpoint fifo -o m.bin a.mel
    ln -s /dev/null nowhere
    install -m 600 /dev/null m.bin
    train -s a.strong --checkpoint nowhere -o m.bin a.mel
    [[ -p fifo && -c nowhere && $(stat -c %a m.bin) == 600 && -s m.bin ]]
}

@test "stdin may be a file that is read from an offset" {
    cat c.mel a.mel >both.mel
    train -s a.strong -o plain.bin a.mel
    {
        dd bs="$(wc -c <c.mel)" count=1 of=/dev/null status=none
        train -s a.strong -o offset.bin
    } <both.mel
    cmp plain.bin offset.bin
}

@test "under any limit on memory it trains, or says that it cannot" {
    (ulimit -v 4000000 && crnn-train --version) || skip "a sanitizer needs more address space"
    set -- --architecture crnn --steps 1 --batch 2,0,0 -j 2 -s a.strong a.mel
    crnn-train "$@" -o free.bin
    limited() (ulimit -v "$1" && exec timeout -s KILL 60 crnn-train "${@:2}" -o m.bin)
    refuses 1 "out of memory" limited 150000 "$@"
    limited 600000 "$@"
    cmp m.bin free.bin
}

@test "strong labels can be marked real" {
    for flag in --strong --real-strong; do
        train -s a.strong $flag b.strong --domain-weight 1 --log log$flag -o m.bin a.mel b.mel
    done
    [[ $(column strong log--strong | head -1) == "$(column strong log--real-strong | head -1)" ]]
    [[ $(column domain log--strong | head -1) != "$(column domain log--real-strong | head -1)" ]]
}

@test "median lengths follow the classes' durations" {
    printf 'filename\tonset\toffset\tevent_label\na0\t0\t2\tlong\na1\t0\t0.4\tshort\n' >lengths.tsv
    train -s lengths.tsv -o m.bin a.mel
    [[ $(crnn-model settings m.bin median | column length - | paste -s -d ' ') == "0.448 0.192" ]]
    train -s lengths.tsv --median-share 0.5 --median-limit 10 -o m.bin a.mel
    [[ $(crnn-model settings m.bin median | column length - | paste -s -d ' ') == "0.96 0.192" ]]
}
