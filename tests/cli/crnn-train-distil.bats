# crnn-train --soft and --extra: learning from another model's posteriors.
load common
load scores
load train

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    tones a 15 1 pinknoise
    tones b 6 40 pinknoise
    # A teacher with names of its own and a frame per 0.1 s, which is 0.7 sure of each tone.
    awk -F '\t' -v OFS='\t' 'NR == 1 { print "filename", "onset", "offset", "Hum", "Beep", "Chirp", "Whistle"; next }
        {
            for (f = 0; f < 20; f++) {
                score = (f + 0.5) / 10 > $2 && (f + 0.5) / 10 < $3 ? 0.7 : 0
                print $1, f / 10, (f + 1) / 10, score * ($4 == "low"), score * ($4 == "middle"),
                    score * ($4 == "high" && NR % 2), score * ($4 == "high" && NR % 2 == 0)
            }
        }' a.strong >teacher.tsv
    txt2frames teacher.tsv >teacher.post
    printf 'class\tsources\nlow\tHum\nmiddle\tBeep\nhigh\tChirp|Whistle\n' >map.tsv
}

setup() {
    link_fixtures
}

train() {
    crnn-train --architecture tiny --steps 3 "$@"
}

# highest CLASS MODEL: its highest score in the clips that were not trained on.
highest() {
    crnn-fwd -m "$2" b.mel | frames2txt >frames.tsv
    column "$1" frames.tsv | sort -g | tail -n 1
}

@test "a teacher alone teaches the classes, their times and its own doubt" {
    train --steps 200 --rate 0.01 --mixup 0 --soft - --class-map map.tsv -o m.bin a.mel <teacher.post
    crnn-fwd -m m.bin b.mel | thresh-events -t 0.35 >events.tsv
    psds-score -r b.strong events.tsv >scores.tsv
    holds "$(figure collar_f1 <scores.tsv) > 0.85"
    holds "$(highest middle m.bin) < 0.9"
}

@test "a clip's own events replace the teacher's scores, and its tags limit them" {
    train -s a.strong -o plain.bin a.mel
    train -s a.strong --soft teacher.post --class-map map.tsv -o taught.bin a.mel
    cmp plain.bin taught.bin
    sed 's/\tmiddle$//' a.weak >no-middle.weak
    train --steps 150 --rate 0.01 -w no-middle.weak --soft teacher.post --class-map map.tsv -o m.bin a.mel
    holds "$(highest middle m.bin) < 0.1 && $(highest low m.bin) > 0.4"
}

@test "a checkpoint belongs to its teacher's scores" {
    train --soft teacher.post -o whole.bin a.mel
    train --soft teacher.post --stop-after 1 -o m.bin a.mel
    sed 's/\t0\.7\t0\t0\t0$/\t0.6\t0\t0\t0/' teacher.tsv | txt2frames >other.post
    refuses 1 m.bin.checkpoint train --soft other.post -o m.bin a.mel
    train --soft teacher.post -o m.bin a.mel
    cmp whole.bin m.bin
}

@test "scores that do not fit the clips or the classes are refused" {
    refuses 1 'teacher.post: it has no scores for the class "high"' train -w a.weak --soft teacher.post -o m.bin a.mel
    refuses 1 'clip "a0.wav" is in no stream of features' train --soft teacher.post -o m.bin b.mel
    awk '$1 != "a3.wav" || $2 < 1' teacher.tsv | txt2frames >short.post
    refuses 1 'clip "a3.wav" lasts 1 s here, and 2 s' train --soft short.post -o m.bin a.mel
    refuses 1 a.mel train --soft a.mel -o m.bin a.mel
    refuses 1 teacher.post train --soft teacher.post -o teacher.post a.mel
    refuses 2 '--class-map is for --soft' train -s a.strong --class-map map.tsv -o m.bin a.mel
    [[ ! -e m.bin ]]
    wav2mel a/a[0-4].wav | train --soft teacher.post --allow-missing -o m.bin 2>notes
    grep 'skipped 10 names' notes
}

@test "extra outputs learn a teacher's own classes, carry over to the next stage, and are stripped" {
    alone=(-s a.strong --consistency 0 --mixup 0 --extra teacher.post --extra-weight 1 a.mel)
    train "${alone[@]}" --steps 120 --rate 0.01 --log first.tsv -o m.bin
    train "${alone[@]}" --from m.bin --log next.tsv -o next.bin
    untaught=$(column consistency first.tsv | sed -n 1p)
    holds "$untaught > 0.6 && $(column consistency next.tsv | sed -n 1p) < $untaught / 2"
    [[ $(crnn-model info m.bin | grep -c '^class') == 3 ]]
    crnn-model strip -o stripped.bin m.bin
    [[ $(crnn-model info m.bin) == *extra* && $(crnn-model info stripped.bin) != *$'\nnode\textra'* ]]
    cmp <(crnn-fwd -m m.bin b.mel | frames2txt) <(crnn-fwd -m stripped.bin b.mel | frames2txt)
}

@test "extra scores must be of the training clips, and a checkpoint belongs to them" {
    refuses 1 teacher.post train -s b.strong --extra teacher.post -o m.bin b.mel
    train -s a.strong --extra teacher.post --extra teacher.post -j 1 -o whole.bin a.mel
    train -s a.strong --extra teacher.post --extra teacher.post --stop-after 1 -o m.bin a.mel
    refuses 1 m.bin.checkpoint train -s a.strong --extra teacher.post -o m.bin a.mel
    train -s a.strong --extra teacher.post --extra teacher.post -j 3 -o m.bin a.mel
    cmp whole.bin m.bin
}
