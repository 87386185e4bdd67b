load common
load scores

# Two hours; a hit, a substitution, a miss and a false alarm in a clip without events.
small_case() {
    events "a.wav 1 3 Dog" "a.wav 2 5 Cat" "a.wav 7 8 Dog" "b.wav" >truth.tsv
    events "a.wav 1.1 3.3 Dog" "a.wav 7 8 Cat" "b.wav 0 1 Dog" >found.tsv
    rows "filename duration" "a.wav 3600" "b.wav 3600" "a.wav 3600" >durations.tsv
    psds-score -c -r truth.tsv -d durations.tsv found.tsv >scores.txt
}

desed() {
    local folder=$SEDPIPE_SHARED/reference/desed-validation
    (cd "$folder" && psds-score -c -r validation.tsv -d validation_durations.tsv "$@") >scores.txt
}

@test "PSDS of DESED's 50 operating points equals psds_eval's" {
    needs_shared
    desed operating-points
    [[ $(head -2 scores.txt) == $(rows "psds1 0.334469" "psds2 0.528100") ]]
}

# The report that comes with this list has one hit less: 0.3983 and 0.4092. It lost an onset that
# lies exactly on the collar's edge, 7.488 against 7.688; sed_eval 0.2.1 on the same files keeps it.
@test "F1 scores of DESED's baseline equal psds_eval's and sed_eval's" {
    needs_shared
    desed predictions0.5.csv
    [[ $(figure intersection_f1 <scores.txt) == 0.637417 ]]
    [[ $(figure collar_f1 <scores.txt) == 0.398728 ]]
    [[ $(figure collar_f1_micro <scores.txt) == 0.409501 ]]
    near "$(figure segment_f1 <scores.txt)" 0.6935 0.00005
    near "$(figure segment_f1_micro <scores.txt)" 0.7547 0.00005
    near "$(figure collar_f1/Dog <scores.txt)" 0.244 0.0005
    near "$(figure segment_error_rate_micro <scores.txt)" 0.38 0.005
}

@test "the reference network's scores on the dev scenes equal the official tools'" {
    needs_shared
    crnn-model import "$SEDPIPE_SHARED/reference/crnn/weights.safetensors" ref.bin
    wav2mel "$SEDPIPE_SHARED/corpus/dev/scenes" | crnn-fwd -m ref.bin >dev.post
    psds-score -r "$SEDPIPE_SHARED/corpus/dev/strong.tsv" <dev.post >raw.txt
    near "$(figure psds1 <raw.txt)" 0.157793 0.001
    near "$(figure psds2 <raw.txt)" 0.222495 0.001
    near "$(figure collar_f1 <raw.txt)" 0.336585 0.001
    posterior-smooth dev.post | psds-score -r "$SEDPIPE_SHARED/corpus/dev/strong.tsv" >median.txt
    near "$(figure psds1 <median.txt)" 0.223255 0.001
    near "$(figure psds2 <median.txt)" 0.290193 0.001
    near "$(figure collar_f1 <median.txt)" 0.362991 0.001
}

@test "a case small enough to count" {
    small_case
    while read -r name value; do
        [[ $(figure "$name" <scores.txt) == "$value" ]] || { echo "$name" && false; }
    done <<'END'
collar_f1 0.250000
collar_f1/Cat 0.000000
collar_f1_micro 0.333333
collar_substitutions_micro 0.333333
collar_error_rate_micro 1.000000
collar_isolated_f1 0.000000
collar_overlapping_f1_micro 0.666667
segment_f1/Dog 0.571429
false_alarms_per_hour 1.000000
clips 2
hours 2.000000
END
}

@test "files as spreadsheets save them score the same" {
    small_case
    for file in truth found durations; do
        { printf '\357\273\277Export\r\n\r\n' && sed 's/\t/;/g; s/\([0-9]\)\./\1,/g; s/$/\r/' $file.tsv; } >$file.csv
    done
    psds-score -c -r truth.csv -d durations.csv found.csv | cmp - scores.txt
    tr '[:lower:]' '[:upper:]' <found.tsv | iconv -t UTF-16 | psds-score -c -r truth.tsv -d durations.tsv | cmp - scores.txt
}

@test "a folder of Audacity labels scores the same" {
    small_case
    mkdir labels
    rows "1 3 Dog" '\ 100 4000' "2 5 Cat" "7 8 Dog" >labels/a.txt
    : >labels/b.txt
    psds-score -c -r labels -d durations.tsv <(cat found.tsv) | cmp - scores.txt
}

@test "references that touch are merged for the intersection figures alone, and counted" {
    small_case
    sed 's/1\t3\tDog/1\t2\tDog\na.wav\t2\t3\tDog/' truth.tsv >split.tsv
    psds-score -c -r split.tsv -d durations.tsv found.tsv 2>notes >split.txt
    cmp <(grep -v '^collar\|^references' split.txt) <(grep -v '^collar\|^references' scores.txt)
    [[ $(figure collar_f1/Dog <split.txt) == 0.000000 && $(figure references <split.txt) == 4 ]]
    grep -q 'merged.*: 1$' notes
}

@test "any list scores 1 against itself" {
    events "a 0 2 Owl" "a 2 4 Owl" "a 1 3.5 Owl" "a 1 3.5 Owl" "a 5 5 Owl" "a 1.1 1.2 Fox" "b 0 9 Owl" "b 1 2 Owl" >list.tsv
    rows "filename duration" "a 10" "b 10" >durations.tsv
    psds-score -r list.tsv -d durations.tsv list.tsv >scores.txt
    [[ $(grep -E '^(psds[12]|.*_f1(_micro)?)\s' scores.txt | cut -f 2 | uniq -c | xargs) == '12 1.000000' ]]
    [[ $(figure references <scores.txt) == 8 ]]
}

@test "a class without references is not applicable" {
    small_case
    rows "b.wav 3 4 Cow" >>found.tsv
    psds-score -c -r truth.tsv -d durations.tsv found.tsv >more.txt 2>notes
    [[ $(figure collar_f1 <more.txt) == 0.250000 && $(figure collar_f1/Cow <more.txt) == n/a ]]
    grep -q 'found.tsv:5: class "Cow"' notes
}

@test "a list with only its header is an operating point" {
    small_case
    events >none.tsv
    [[ $(psds-score -r truth.tsv -d durations.tsv none.tsv | figure segment_f1) == 0.000000 ]]
    [[ $(psds-score -r truth.tsv -d durations.tsv none.tsv truth.tsv | figure psds1) == 1.000000 ]]
}

@test "bad input is refused with its place" {
    small_case
    events "c.wav 1 2 Dog" >other.tsv
    refuses 1 "other.tsv:2: c.wav matches no clip" psds-score -r truth.tsv -d durations.tsv other.tsv
    events "a.wav 2 1 Dog" >other.tsv
    refuses 1 "other.tsv:2: offset 1 is before" psds-score -r truth.tsv other.tsv
    rows "a.wav 10" >>durations.tsv
    refuses 1 "durations.tsv:5: a.wav has another" psds-score -r truth.tsv -d durations.tsv found.tsv
    refuses 1 "give -d" psds-score -r truth.tsv found.tsv truth.tsv
    refuses 1 "with -r" psds-score found.tsv
    refuses 1 "absent.tsv" psds-score -r truth.tsv absent.tsv
    refuses 2 "--dtc" psds-score --dtc 2 found.tsv
}

@test "labels must match the scores' clips and classes" {
    noisy_scores
    rm scores/c10.tsv
    refuses 1 "truth.tsv:2: c10.wav matches no clip" psds-score -r truth.tsv scores
    [[ $(psds-score --allow-missing -r truth.tsv scores | figure missing_clips) == 1 ]]
    rows "c11.wav 1 2 Dgo" >>truth.tsv
    refuses 1 'truth.tsv:42: class "Dgo"' psds-score --allow-missing -r truth.tsv scores
}

@test "tags are scored against weak labels" {
    noisy_scores
    rows "filename event_labels" "c10.wav Dog,Cat" "c11.wav Cat" >weak.tsv
    psds-score -w weak.tsv scores >scores.txt
    [[ $(figure tag_f1 <scores.txt) == 0.333333 && $(figure tagged_clips <scores.txt) == 2 ]]
}

@test "a paired comparison tells a real gain from none, for any -j" {
    noisy_scores
    psds-score -r truth.tsv -b 200 -j 1 --versus scores scores >same.txt
    [[ $(figure psds1_difference_high <same.txt) == 0.000000 && $(figure psds1_p <same.txt) == 1.000000 ]]
    psds-score -r truth.tsv -b 200 -j 3 --versus scores scores | cmp - same.txt
    psds-score -r truth.tsv --versus scores truth.tsv >better.txt
    near "$(figure collar_f1_difference_low <better.txt)" 0.9 0.1
    near "$(figure collar_f1_p <better.txt)" 0 0.01
}

@test "an interval is as wide as the binomial's" {
    { events && seq -f $'%g\t0\t1\tDog' 400; } >truth.tsv
    { events && seq -f $'%g\t0\t1\tDog' 200; } >found.tsv
    psds-score -r truth.tsv -b 2000 found.tsv >scores.txt
    near "$(figure collar_f1_low <scores.txt)" 0.6216 0.005 # a recall of 0.5 - 1.96 * 0.025
    near "$(figure collar_f1_high <scores.txt)" 0.7088 0.005
}

@test "JSON and SVG keep class names as text" {
    events 'a 1 2 <b>&"x' >truth.tsv
    rows "filename duration" "a 10" >durations.tsv
    psds-score --json --roc roc.svg -r truth.tsv -d durations.tsv truth.tsv >scores.json
    grep -qF '"<b>&\"x": {' scores.json
    grep -qF '"psds1": 1.0' scores.json
    grep -qF '&lt;b&gt;&amp;' roc.svg
}

@test "a stream whose inputs failed is scored with status 1, and a cut one is refused" {
    crnn-model new -a tiny --classes Dog model.bin
    sox -n -r 16000 a.wav synth 1 sine 440
    events "a.wav 0 1 Dog" >truth.tsv
    { wav2mel a.wav absent.wav | crnn-fwd -m model.bin >some.post; } || true
    run -1 psds-score -r truth.tsv some.post
    [[ $output == *failed* && $(figure clips <<<"$output") == 1 ]]
    refuses 1 stdin psds-score -r truth.tsv < <(head -c -20 some.post)
}

@test "two piped systems are told apart, and named in messages" {
    noisy_scores
    txt2frames scores/*.tsv >a.post
    posterior-smooth --median 0.3 a.post >b.post
    psds-score -r truth.tsv -b 20 a.post --versus b.post >files.txt
    psds-score -r truth.tsv -b 20 <(cat a.post) --versus - < <(cat b.post) | cmp - files.txt
    refuses 1 "stdin:2: offset 1" psds-score -r truth.tsv <(cat a.post) --versus - < <(events "c10 2 1 Dog")
    refuses 1 "stdin:2: x matches no clip" psds-score -r truth.tsv < <(events "x 1 2 Dog")
}

@test "the scorer's version is printed, and score-table passes over it" {
    small_case
    [[ "psds-score (sedpipe) $(figure version <scores.txt)" == $(psds-score --version) ]]
    psds-score --json -r truth.tsv found.tsv | grep -F "\"version\": \"$(figure version <scores.txt)\""
    score-table -f collar_f1 mine=scores.txt | grep 0.25
}

@test "the curves never replace an input" {
    small_case
    cp found.tsv kept.tsv
    run -1 psds-score -r truth.tsv -d durations.tsv --roc found.tsv found.tsv
    cmp found.tsv kept.tsv
}

@test "the folder that thresh-events writes is one system" {
    noisy_scores
    txt2frames scores/*.tsv | posterior-smooth --median 0.3 >p
    { rows "filename duration" && seq -f $'c%g\t10' 10 29; } >durations.tsv
    thresh-events -t 0.2 p | psds-score -r truth.tsv -d durations.tsv >list.txt
    [[ $(figure psds1 <list.txt) == 1.000000 ]]
    for format in tsv audacity raven jsonl; do
        thresh-events -t 0.2 -f $format -o $format p
        psds-score -r truth.tsv -d durations.tsv $format | cmp - list.txt
    done
}

@test "an event that starts after its clip ends is named" {
    small_case
    events "a.wav 1 2 Dog" "b.wav 4000 5000 Dog" "b.wav 6000 7000 Dog" >late.tsv
    local cause='late.tsv:3: an event starts at 4000 s in b.wav, which lasts 3600 s'
    refuses 1 "$cause" psds-score -r late.tsv -d durations.tsv found.tsv
    psds-score -r truth.tsv -d durations.tsv late.tsv 2>&1 | grep "$cause; .*: 2$"
    psds-score --allow-missing -r late.tsv -d durations.tsv found.tsv 2>&1 | grep "$cause; .*: 2$"
    noisy_scores
    rows "c10.wav 9.7 9.9 Dog" >>truth.tsv # the frames end at 9.6 s
    psds-score -r truth.tsv scores
    rows "c11.wav 1200 1900 Dog" >>truth.tsv
    refuses 1 'an event starts at' posterior-tune -r truth.tsv scores
}

@test "the options for label files apply, and soft labels score 1 against themselves" {
    small_case
    sed '1s/.*/Tape\tVon\tBis\tTier/' truth.tsv >other.tsv
    psds-score -c --columns filename=Tape,onset=Von,offset=Bis,label=Tier -r other.tsv -d durations.tsv found.tsv | cmp - scores.txt
    rows "a 0 1 Owl 0.9" "a 1 2 Owl 0.1" >soft.tsv
    [[ $(psds-score -r soft.tsv soft.tsv | figure collar_f1) == 1.000000 ]]
}

@test "names that look like formulas stay text in every table, and read back" {
    rows "filename onset offset =1+1 @B" "=a.wav 0 1 1 0" "=a.wav 1 2 0 1" | txt2frames >p
    thresh-events p >truth.tsv
    posterior-tune --scan scan.tsv -r truth.tsv -o settings.tsv p
    posterior-smooth -s settings.tsv p | frames2txt >frames.tsv
    frames2txt --meta p >meta.tsv
    frames2txt -o files p
    psds-score -c -r truth.tsv files >=run
    score-table -c -f collar_f1 +1==run >table.tsv
    run -1 grep -E $'(^|\t)"?[=@+]' ./*.tsv files/*.tsv ./=run
    txt2frames frames.tsv | cmp - p
    txt2frames meta.tsv | cmp - p
    grep -F $'=1+1\t1\t1.000000' table.tsv
}

@test "references that name no clip are about the system's only one" {
    rows "1 2 Owl" "3 4 Owl" >"Labels 1.txt"
    events "night.wav 1 2 Owl" >found.tsv
    [[ $(psds-score -r "Labels 1.txt" found.tsv | figure collar_f1) == 0.666667 ]]
}
