# shellcheck disable=SC2016,SC2094
load common
load post

smoothed() {
    posterior-smooth "$@" | frames2txt
}

@test "medians go to the nearest frame, for all classes or each" {
    posteriors 0 0 1 0 0 1 1 1 >p
    [[ $(smoothed --median 0.26 p | column 4) == '0 0 0 0 0 1 1 1' ]]
    [[ $(smoothed --median 0.3,A=0.14 p | column 4) == '0 0 1 0 0 1 1 1' ]]
    [[ $(smoothed --median 0.1,0.3 p | column 5) == '1 1 1 1 1 0 0 0' ]]
    printf 'filename,onset,offset,event_label\ny,0,0.6,A\nz,0,1.2,A\nz,0,0.3,B\n' >strong.csv
    cmp <(smoothed --median-from strong.csv p) <(smoothed --median 0.3,0.1 p)
}

@test "a box has its mean score, and joins by difference or ratio" {
    posteriors 0 0 0 1 1 1 0.5 0.5 1 1 1 0 0 0 >p
    [[ $(smoothed --boxes 0.2 p | column 4) == "0 0 0$(printf ' 0.875%.0s' {1..8}) 0 0 0" ]]
    [[ $(smoothed --boxes 0.2 --box-difference 0.2 p | column 4) == '0 0 0 1 1 1 0 0 1 1 1 0 0 0' ]]
}

@test "boxes join only by both rules if both are set, and the ratio has a floor" {
    posteriors 0 0 0 1 1 1 0.5 0.5 1 1 1 0 0 0 >p
    [[ $(posterior-smooth --boxes 0.2 --box-difference 0.6 --box-ratio 3 p | spans_of_a) == 0.3-1.1 ]]
    [[ $(posterior-smooth --boxes 0.2 --box-difference 0.6 --box-ratio 1.5 p | spans_of_a) == '0.3-0.6 0.8-1.1' ]]
    posteriors 0.0015 0.0015 0 0 0.0015 0.0015 >faint
    [[ $(posterior-smooth --boxes 0.2 --box-ratio 3 faint | spans_of_a -t 0.0001) == 0-0.6 ]]
}

@test "a box's edges fall inside frames where half the step filter is no whole number of them" {
    posteriors 0 0 0 0.05 0.15 0.45 0.8 1 0.8 0.45 0.15 0.05 0 0 0 >p
    [[ $(posterior-smooth --boxes 0.45 p | spans_of_a -t 0.1) == 0.575-0.925 ]]
    posteriors 0 0 0 0 0.25 0.625 1 0.625 0.25 0 0 0 0 >p
    [[ $(posterior-smooth --boxes 0.25 p | spans_of_a -t 0.1) == 0.5-0.8 ]]
    [[ $(smoothed --boxes 0.25 p | column 3 | cut -d ' ' -f 1,2,52-) == '0.025 0.050 1.300' ]]
    [[ $(smoothed --boxes A=0.25 --median B=0.1 p | column 5 | cut -d ' ' -f 16-21) == '1 0.75 0.75 0.75 0.75 0.375' ]]
}

@test "tags gate or replace the scores of their own window, and keep their place" {
    posteriors 1 1 1 1 >p
    refuses 1 'clip "x": no tags' posterior-smooth --tag-gate 0.5 p
    edited '/^x\t0.000/i # {"type": "tags", "data": [0.5, 0]}
            /^x\t0.300/i # {"type": "tags", "data": [0.25, 1]}' <p >tagged
    [[ $(smoothed --median 0.5 --tag-gate 0.5 tagged | column 4) == '1 1 1 0' ]]
    [[ $(smoothed --whole tagged | column 4) == '0.5 0.5 0.5 0.25' ]]
    [[ $(posterior-smooth --boxes 0.2 tagged | frames2txt --window-tags | column 2-4) == $'0.000\t0.300\t0.5 0.300\t0.400\t0.25' ]]
    [[ $(frames2txt --tags tagged) == $'filename\tA\tB\nx\t0.5\t1' ]]
}

@test "each profile brings its own thresholds" {
    crnn-model new -a tiny --classes A,B m.bin
    printf 'class,threshold\n*,0.1\n' | crnn-model store m.bin raw -
    printf 'class,length,threshold\n*,0.192,0.7\n' | crnn-model store --default m.bin median -
    printf 'onset,offset,B,A\n0,.064,0,.2\n.064,.128,0,.6\n.128,.192,0,.8\n' | txt2frames -m m.bin >p
    [[ $(spans_of_a p) == 0-0.192 ]]
    [[ $(posterior-smooth p | spans_of_a) == 0.128-0.192 ]]
    [[ $(posterior-smooth --median 0.064 p | spans_of_a) == 0.128-0.192 ]]
    [[ $(posterior-smooth --profile raw p | spans_of_a) == 0-0.192 ]]
    printf 'class,length,threshold\nA,0,0.5\n' >settings.csv
    [[ $(posterior-smooth -s settings.csv p | spans_of_a) == 0.064-0.192 ]]
    refuses 1 'profile "best" is not among raw, median' posterior-smooth --profile best p
    posteriors 1 >bare
    refuses 1 'no profiles' posterior-smooth bare
}

@test "unknown keys and records pass through" {
    posteriors 0 1 0 | edited 's/^# {/# {"mine": [1.5, null], /
        /^x\t0.200/i # {"type": "note", "mine": {"$msgpack": "c40100"}}' >p
    posterior-smooth --median 0.3 p | frames2txt --meta >text
    [[ $(grep -c '"mine": \[1.5, null\]' text) == 5 ]]
    grep -B 1 '"note".*c40100' text | grep $'^x\t0.100'
}

@test "the result does not depend on blocks or on how clips are grouped" {
    mapfile -t values < <(awk 'BEGIN { for (i = 0; i < 900; i++) print sin(i * i) ^ 2 }')
    scores x "${values[@]}" | txt2frames >x
    scores y "${values[@]:0:5}" | txt2frames >y
    cat x y | edited '/^[xy]\t/i # {"type": "frames", "data": 1}' >single
    for method in --median=4 --boxes=0.5; do
        cmp <(smoothed "$method" single) <(cat <(posterior-smooth "$method" x) <(posterior-smooth "$method" y) | frames2txt)
    done
}
