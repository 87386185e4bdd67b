load common
load post

@test "the baseline's posteriors give its events" {
    needs_shared
    txt2frames "$SEDPIPE_SHARED/reference/crnn/posteriors.tsv" | posterior-smooth --median 0.448 |
        thresh-events | diff - "$SEDPIPE_SHARED/reference/crnn/events.tsv"
}

@test "thresholds, hysteresis, gaps and durations" {
    posteriors 0.3 0.4 0.9 0.4 0.1 0.6 0.1 0.1 0.9 0.9 >p
    [[ $(spans_of_a p) == '0.2-0.3 0.5-0.6 0.8-1' ]]
    [[ $(spans_of_a -t 0.3 p) == '0.1-0.4 0.5-0.6 0.8-1' ]]
    [[ $(spans_of_a -t 0.7,0.1 p) == '0.2-0.3 0.8-1' ]]
    [[ $(spans_of_a -t 0.1,a=0.7 --release A=0.3 p) == '0.1-0.4 0.8-1' ]]
    [[ $(spans_of_a --merge-gap 0.19 p) == '0.2-0.3 0.5-0.6 0.8-1' ]]
    [[ $(spans_of_a --merge-gap 0.2 --min-duration 0.8 p) == '0.2-1' ]]
    [[ $(spans_of_a --min-duration 0.2 p) == '0.8-1' ]]
    printf 'Class;Threshold\r\n*;1\r\nA;0,7\r\n' >settings.csv
    [[ $(thresh-events -s settings.csv p | column 2,4) == $'0.200\tA 0.800\tA' ]]
}

@test "events come by onset, and none outlasts its clip" {
    posteriors 0.5 0.9 0.5 0.9 | edited 's/"duration": 0.4/"duration": 0.3456/' >p
    [[ $(thresh-events -t 0.7,0 p | column 2-4) == $'0.000\t0.345\tB 0.100\t0.200\tA 0.300\t0.345\tA' ]]
    [[ $(thresh-events -t 1 p) == $'filename\tonset\toffset\tevent_label' ]]
}

@test "each format keeps odd names, confidence and clock times" {
    posteriors 0.75 1 | edited 's/"name": "x"/"name": "\\"é\\t$", "start_time": 86399.9/; s/^x\t/"""é\t$"\t/' >p
    [[ $(thresh-events -c p | tail -1) == $'"""é\t$"\t0.000\t0.200\tA\t0.875\t1970-01-01T23:59:59.900\t1970-01-02T00:00:00.100' ]]
    [[ $(thresh-events -f audacity p) == $'0.000\t0.200\tA 1970-01-01T23:59:59.900' ]]
    [[ $(thresh-events -f raven p | column 4,5,8,10) == $'0.000\t0.200\t"é\\t$\tA' ]]
    [[ $(thresh-events -f jsonl p) == '{"type":"event","filename":"\"é\u0009$","onset":0.000,"offset":0.200,"event_label":"A","onset_time":"1970-01-01T23:59:59.900",'* ]]
    scores $'\xff' 1 | txt2frames | thresh-events -f jsonl | grep -F '"\udcff"'
}

@test "several clips stay apart in Audacity and Raven output" {
    { scores ../up/one.wav 1 1 && scores /two.wav 0.5 1; } | txt2frames >p
    [[ $(thresh-events -f audacity p | cut -f 3) == $'../up/one.wav: A\n/two.wav: A' ]]
    [[ $(thresh-events -f raven p | column 4,9) == $'0.000\t0.000 0.300\t0.100' ]]
    thresh-events -f audacity -o out p
    [[ $(cat out/up/one.txt out/two.txt) == $'0.000\t0.200\tA\n0.100\t0.200\tA' ]]
    { scores a.wav 1 && scores a.ogg 1; } | txt2frames >p
    refuses 1 'would overwrite' thresh-events -o out p
}

@test "a cut stream closes its events but leaves no file" {
    posteriors 1 1 | head -c -30 >p
    refuses 1 'p: the stream is cut short in clip "x"' thresh-events p
    [[ $(column 2,3 <refused.out) == $'0.000\t0.200' ]]
    refuses 1 'cut short' thresh-events -o out p
    [[ -z $(ls -A out) ]]
}

@test "bad input, bad usage and a full disk are refused" {
    posteriors 1 >p
    refuses 2 'not a number' thresh-events -t high p
    refuses 2 '3 numbers for 2 classes' thresh-events -t 0.1,0.2,0.3 p
    refuses 2 'class "C" is not among A, B' thresh-events -t C=0.1 p
    refuses 2 'above the threshold' thresh-events --release 0.6 p
    printf 'class\tthreshold\nC\t0.5\n' >settings.tsv
    refuses 1 'settings.tsv:2: class "C"' thresh-events -s settings.tsv p
    refuses 1 'text, not a sedpipe stream' thresh-events settings.tsv
    scores x 1 | txt2frames -k log-mel >mel
    refuses 1 'crnn-fwd' thresh-events mel
    refuses 1 'No space left' bash -c 'thresh-events p >/dev/full'
}

@test "failures upstream pass through every stage" {
    posteriors 1 | frames2txt --meta | sed 's/"failed": 0/"failed": 2/' >text
    refuses 1 '2 inputs failed' txt2frames text
    mv refused.out p
    refuses 1 '2 inputs failed' posterior-smooth --median 0.1 p
    mv refused.out p
    for filter in thresh-events frames2txt posterior-plot; do
        refuses 1 '2 inputs failed' "$filter" p
        [[ -s refused.out ]]
    done
}
