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

@test "-o replaces no label file unasked, and never an input" {
    scores Y0a_30.000_40.000 1 | txt2frames >p
    mkdir labels
    printf '1\t2\tOwl\n' | tee mine >labels/Y0a_30.000_40.000.txt
    refuses 1 '--force' thresh-events -f audacity -o labels p
    cmp mine labels/Y0a_30.000_40.000.txt
    thresh-events -f audacity -o labels --force p
    [[ $(cat labels/*) == $'0.000\t0.100\tA' ]]
    scores s.wav 1 | txt2frames >p
    printf 'class\tthreshold\nA\t0.5\n' | tee mine >labels/s.tsv
    refuses 1 'input' thresh-events -s labels/s.tsv -o labels --force p
    cmp mine labels/s.tsv
}

@test "Raven's table has the audio's path, channel and top frequency" {
    local source='"source_path": "/data/x", "source_channel": 3, "source_rate": 6000'
    posteriors 1 | edited "s|\"name\": \"x\"|&, $source|" >p
    [[ $(thresh-events -f raven p | column 3,7,8) == $'3\t3000\t/data/x' ]]
}

# odd_stream SCRIPT: clips and classes with awkward names, edited by the sed script.
odd_stream() {
    local classes=$'Chicken, rooster\t=1+1\t"""hoo"""\tTone 0.25\tTake 2\t"""hoo"" call"' clip frame
    {
        printf 'filename\tonset\toffset\t%s\n' "$classes"
        for clip in '=cmd.wav' siteA/rec.wav siteB/rec.wav 0 $'caf\xe9: 1.wav' silent.wav; do
            for frame in 0 1 2 3; do
                printf '%s\t0.%s\t0.%s' "$clip" "$frame" $((frame + 1))
                if [[ $clip == silent.wav || $frame$clip == 1siteB* ]]; then
                    printf '\t0\t0\t0\t0\t0\t0\n'
                else
                    printf '\t%s' 1 0.5 0.876 0.$((frame * 3)) 0.$((9 - frame * 3)) 0.25
                    echo
                fi
            done
        done
    } | txt2frames | edited "$1"
}

# agreement REFERENCES DETECTIONS: the exact collar F1, and the counts of events.
agreement() {
    psds-score --collar 0.0001 --collar-share 0 --allow-missing -r "$@" |
        grep -aE '^(collar_f1|references|detections)\s' | cut -f 2 | paste -s -d ' '
}

@test "every format reads back to the same events" {
    local clock format confidence list
    for clock in '' 's/"name": "[^"]*"/&, "start_time": 86399.9/'; do
        odd_stream "$clock" >p
        thresh-events -t 0.2 p >plain.tsv
        [[ $(grep -c "^'=cmd.wav.*'=1+1" plain.tsv) == 1 ]]
        for format in tsv audacity raven jsonl; do
            for confidence in '' -c; do
                rm -rf folder
                thresh-events -t 0.2 -f "$format" $confidence p >one
                thresh-events -t 0.2 -f "$format" $confidence -o folder p
                for list in one folder; do
                    echo "$format $confidence $list"
                    [[ $(agreement plain.tsv "$list") == '1.000000 35 35' ]]
                    [[ $(agreement "$list" plain.tsv) == '1.000000 35 35' ]]
                done
            done
        done
    done
}

# animals: frames of 0.48 s, with a class active in each.
animals() {
    {
        printf 'filename\tonset\toffset\tDog\tBark\tDishes, pots, and pans\tSpeech\n'
        printf 'x\t%s\t%s\t%s\t%s\t%s\t%s\n' 0 0.48 1 0.6 0 0 0.48 0.96 0.1 0.75 0 0 \
            0.96 1.44 0 0 0.8 0 1.44 1.92 0 0 0 0.9
    } | txt2frames
}

@test "classes are kept and dropped by name" {
    local dishes='Dishes, pots, and pans'
    animals >p
    [[ $(thresh-events --keep "dog,$dishes" p | column 4) == "Dog $dishes" ]]
    [[ $(thresh-events --drop "$dishes, Bark" --drop Dog p | column 2-4) == $'1.440\t1.920\tSpeech' ]]
    refuses 2 'class "Dishes" is not among' thresh-events --keep Dog,Dishes p
    refuses 2 'no class is left' thresh-events --keep Dog --drop Dog p
}

@test "a table merges and renames classes" {
    animals >p
    printf 'class\taudioset\nHound\tDog|Bark\nKitchen\tDishes, pots, and pans\n' >map.tsv
    [[ $(thresh-events -c --class-map map.tsv p | column 2-5) == $'0.000\t0.960\tHound\t0.875 0.960\t1.440\tKitchen\t0.8' ]]
    [[ $(thresh-events --class-map map.tsv -t Hound=0.8 --drop Kitchen p | column 2-4) == $'0.000\t0.480\tHound' ]]
    printf '*\n' >>map.tsv
    [[ $(thresh-events --class-map map.tsv p | column 4) == 'Hound Kitchen Speech' ]]
    printf 'Cat\tMeow\n' >>map.tsv
    refuses 1 'map.tsv: class "Meow" is not among' thresh-events --class-map map.tsv p
}

@test "merged classes keep each source's threshold" {
    printf 'class\tsources\nHound\tDog|Bark\n' >map.tsv
    printf 'class\tthreshold\nDog\t1\nBark\t0.65\n' >settings.tsv
    animals | posterior-smooth -s settings.tsv >p
    [[ $(thresh-events --class-map map.tsv p | column 2-4) == $'0.480\t0.960\tHound' ]]
}

@test "patches have their true times, and the last one reaches the clip's end" {
    printf 'filename\tonset\toffset\tA\n' >table
    printf 'x\t%s\t%s\t%s\n' 0 0.72 1 0.72 1.2 0 1.2 1.68 1 1.68 2.16 0 2.16 3 1 >>table
    [[ $(txt2frames table | spans_of_a) == '0-0.72 1.2-1.68 2.16-3' ]]
}

@test "521 classes give the events of each class alone" {
    awk 'BEGIN {
        srand(1)
        printf "filename\tonset\toffset"
        for (c = 0; c < 521; c++) printf "\tc%d", c
        for (f = 0; f < 40; f++) {
            printf "\nx\t%.2f\t%.2f", f * 0.48, (f + 1) * 0.48
            for (c = 0; c < 521; c++) {
                now = f < 39 && rand() < (since[c] == "" ? 0.02 : 0.6)
                printf "\t%s", now ? 0.9 : 0.1
                if (now && since[c] == "") since[c] = f
                if (!now && since[c] != "") {
                    printf "x\t%.3f\t%.3f\tc%d\n", since[c] * 0.48, f * 0.48, c >"wanted"
                    since[c] = ""
                }
            }
        }
    }' | txt2frames >p
    [[ $(wc -l <wanted) -gt 200 ]]
    thresh-events p | tail -n +2 | sort | diff <(sort wanted) -
}

@test "a cooldown keeps a class's onsets apart, and misses no sound that outlasts it" {
    posteriors 1 0 1 0 0 1 1 0 1 1 1 1 0 >p
    [[ $(spans_of_a --cooldown 0.5 p) == '0-0.1 0.5-0.7 1-1.2' ]]
    [[ $(spans_of_a --cooldown B=9 p) == "$(spans_of_a p)" ]]
    [[ $({ scores x 1 0 && scores y 1 0 | tail -n +2; } | txt2frames | spans_of_a --cooldown 60) == '0-0.1 0-0.1' ]]
    refuses 2 --cooldown thresh-events --cooldown C=1 p
}
