load common
load review

# holds FILE RECORDING FROM TO: the file has exactly those samples of the recording.
holds() {
    cmp <(sox "$1" -t s32 -) <(sox "$2" -t s32 - trim "$3" "=$4")
}

# The files below a folder, without the recordings' hashes.
listing() {
    (cd "$1" && find . -type f | sed -E 's/_[0-9a-f]{8}_/_/' | LC_ALL=C sort)
}

@test "each event becomes its exact samples, with context, in its class's folder" {
    make_recordings
    events-cut -o out/cuts events.tsv recordings
    [[ $(listing out/cuts | wc -l) == 5 && -d out/cuts/other ]]
    holds out/cuts/Dog/a_0000.200-* recordings/a.wav 0 1.5
    holds out/cuts/Dog/a_0005.000-* recordings/a.wav 4.5 7.5
    holds out/cuts/Cat/a_0006.000-* recordings/a.wav 5.5 7
    holds out/cuts/Dog/a_0019.000-* recordings/a.wav 18.5 20
    holds out/cuts/Cat/b_0010.000-* recordings/north/b.flac 9.5 11.5
    [[ $(soxi -b out/cuts/Cat/* | xargs) == '16 24' ]]
}

@test "count, context, length and channel" {
    make_recordings
    sox -M '|sox -R -n -r 16000 -p synth 20 noise' recordings/a.wav -D -b 16 a.wav
    grep -v north events.tsv | events-cut -o cuts -n 1 -c 0 --max-length 1 --channel 2
    [[ $(listing cuts | wc -l) == 2 ]]
    holds cuts/Dog/a_0005.000-0007.000_* recordings/a.wav 5 6
}

@test "recordings are found where wav2mel was pointed, unless that is ambiguous" {
    make_recordings
    events-cut -o named events.tsv recordings/a.wav recordings/north
    events-cut -o found events.tsv 2>err
    grep -q 'from recordings/' err
    diff -r named found
    mkdir -p else/where
    (cd else/where && events-cut -o ../../beside ../../events.tsv)
    diff -r named beside
    table 'filename|onset|offset|event_label' '-|5|7|Dog' | events-cut -o piped recordings/a.wav
    cmp piped/Dog/* named/Dog/a_0005*
    cp -r recordings copy
    refuses 1 "name the right folder" events-cut -o cuts events.tsv
}

@test "every format of thresh-events gives the same files" {
    make_recordings
    wav2mel recordings | crnn-fwd >all.post
    for format in tsv raven jsonl; do
        thresh-events -t 0.05 --min-duration 1 -c -f $format all.post | events-cut -o $format recordings
    done
    thresh-events -t 0.05 --min-duration 1 -f audacity -o labels all.post
    events-cut -o audacity labels recordings
    [[ $(listing tsv) ]]
    for format in raven jsonl audacity; do diff -r tsv $format; done
}

@test "a second run leaves what a person has moved, also at slightly other times" {
    make_recordings
    events-cut -o cuts events.tsv recordings
    mv cuts/Dog/a_0005* cuts/other
    mv cuts/Dog/a_0019* cuts/Cat
    listing cuts >before
    events-cut -o cuts events.tsv recordings
    listing cuts | diff before -
    table 'filename|onset|offset|event_label' 'recordings/a.wav|5.128|7.256|Dog' \
        'recordings/a.wav|19.064|20|Cat' 'recordings/a.wav|6.9|9|Dog' | events-cut -o cuts
    [[ $(listing cuts | comm -3 before - | xargs) == ./Dog/a_0006.900-0009.000_Dog.wav ]]
}

@test "another recording of the same name is not taken for one cut before" {
    make_recordings
    events-cut -o cuts events.tsv recordings
    sox -R -n -r 16000 -b 16 recordings/a.wav synth 20 sine 500
    events-cut -o cuts events.tsv recordings
    [[ $(listing cuts | wc -l) == 9 ]]
}

@test "verdicts sort the files, whether they were cut before or not" {
    make_recordings
    table 'filename|onset|offset|event_label|presence' 'a.wav|0.2|1|Dog|0' 'a.wav|5|7|Dog|0' \
        'a.wav|5|7|Fox|1' 'a.wav|6|6.5|Cat|1' >verdicts.tsv
    events-cut -o fresh verdicts.tsv recordings
    [[ $(listing fresh | cut -c 1-16 | xargs) == './Cat/a_0006.000 ./Fox/a_0005.000 ./other/a_0000.2' ]]
    events-cut -o cuts -n 2 events.tsv recordings
    events-cut -o cuts verdicts.tsv recordings
    [[ $(listing cuts | grep -v b_0010 | cut -c 1-16) == $(listing fresh | cut -c 1-16) ]]
}

@test "a class's name cannot leave the folder, hide, or pass for counter-examples" {
    make_recordings
    table 'filename|onset|offset|event_label' 'a.wav|1|2|../up' 'a.wav|1|2|Silence' \
        'a.wav|1|2|Crying, sobbing' 'a.wav|1|2|Käuzchen 100%' | events-cut -o cuts recordings
    [[ $(cd cuts && LC_ALL=C && printf '%s|' */) == \
        '%2E.%2Fup/|%53ilence/|Crying, sobbing/|Käuzchen 100%/|other/|' ]]
    [[ $(listing cuts | wc -l) == 4 ]]
}

@test "a missing, short or damaged recording is named, and the others are cut" {
    make_recordings
    cp events.tsv missing.tsv && table 'gone.wav|1|2|Dog|1' >>missing.tsv
    refuses 1 "gone.wav: no such recording" events-cut -o one missing.tsv recordings
    cp events.tsv late.tsv && table 'a.wav|20.2|21|Dog|1' >>late.tsv
    refuses 1 "a.wav: it ends before the event at 20.200 s" events-cut -o two late.tsv recordings
    diff -r one two
    truncate -s 200000 recordings/a.wav
    refuses 1 "recordings/a.wav: " events-cut -o three events.tsv recordings
    holds three/Cat/b_* recordings/north/b.flac 9.5 11.5
}

@test "bad usage, and a list without events" {
    make_recordings
    refuses 2 "-o must name a folder" events-cut events.tsv
    refuses 1 "events.tsv: not a folder" events-cut -o events.tsv events.tsv
    refuses 1 "nothing.tsv: No such file" events-cut -o cuts nothing.tsv
    head -n 1 events.tsv | events-cut -o cuts
    [[ -z $(listing cuts) ]]
}
