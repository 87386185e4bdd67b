load common
load scores

# setting CLASS COLUMN: from the table on stdin.
setting() {
    awk -F '\t' -v class="$1" -v name="$2" \
        'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } $1 == class { print $at[name] }'
}

@test "each class gets the threshold and the median that it needs" {
    noisy_scores
    posterior-tune -r truth.tsv --metric collar_f1 --scan scan.tsv -o table.tsv scores 2>notes
    near "$(setting Cat threshold <table.tsv)" 0.2 0.1
    [[ $(setting Dog threshold <table.tsv) == 0.5 && $(setting Dog method <table.tsv) == median ]]
    grep -q 'collar_f1 1.000000' notes
    [[ $(wc -l <scan.tsv) == $((1 + 2 * 9 * 51)) ]]
    posterior-tune -r truth.tsv --metric collar_f1 -j 3 scores | cmp - table.tsv
}

@test "--overall gives all classes one setting" {
    noisy_scores
    [[ $(posterior-tune -r truth.tsv --overall scores | tail -n +2 | cut -f 2- | uniq | wc -l) == 1 ]]
}

@test "--refine bridges dropouts without smoothing" {
    noisy_scores
    posterior-tune -r truth.tsv --method none scores 2>plain
    posterior-tune -r truth.tsv --method none --refine scores >table.tsv 2>refined
    [[ $(setting Dog merge_gap <table.tsv) == 0.064 ]]
    near "$(awk '{ print $NF }' plain)" 0.5 0.1
    near "$(awk '{ print $NF }' refined)" 1 0
}

@test "what cannot be tuned is refused, and the old table stays" {
    noisy_scores
    echo old >table.tsv
    refuses 1 "event lists" posterior-tune --force -r truth.tsv -o table.tsv truth.tsv
    refuses 1 "no tags" posterior-tune --force -r truth.tsv -o table.tsv --method whole scores
    rows "onset offset Cat Dog" "0 1 0 0" "1 3 0 0" "3 9 0 0" >scores/c10.tsv
    refuses 1 "frames are not all" posterior-tune --force -r truth.tsv -o table.tsv scores
    [[ $(<table.tsv) == old ]]
}

@test "an output is no input, and replaces a table only with --force" {
    noisy_scores
    cp truth.tsv kept.tsv
    run -1 posterior-tune --force -r truth.tsv -o ./truth.tsv scores
    run -1 posterior-tune --force -r truth.tsv --scan scores/c10.tsv scores
    run -1 posterior-tune -r truth.tsv --scan new.tsv -o new.tsv scores
    run -1 posterior-tune -r truth.tsv --scan - scores
    refuses 1 --force posterior-tune -r truth.tsv -o kept.tsv scores
    cmp truth.tsv kept.tsv
    [[ ! -e new.tsv ]]
    posterior-tune --force -r truth.tsv -o kept.tsv scores
    [[ $(setting Dog method <kept.tsv) == median ]]
}

@test "tags alone choose the threshold and the median" {
    # A has a spike of one frame in a clip without it; B's clips differ in their level.
    rows "filename onset offset A B C" >scores.tsv
    while read -r clip spike plateau; do
        for i in {0..19}; do
            rows "$clip $i $((i + 1)) $((i == 9 ? spike : i < 6 && spike == 0)) $plateau 0.9"
        done >>scores.tsv
    done <<<$'yes 0 0.3\nno 1 0.1\nunlisted 1 0.9'
    txt2frames scores.tsv >p
    rows "filename event_labels" "yes A,B" "no " >weak.tsv
    posterior-tune -w weak.tsv -o table.tsv p 2>notes
    grep 'on the 2 clips it was tuned on: tag_f1 1.000000' notes
    [[ $(setting A length <table.tsv) == 3 && $(setting B threshold <table.tsv) == 0.29 ]]
    [[ $(setting C threshold <table.tsv) == 0.5 ]]
    posterior-smooth -s table.tsv p | thresh-events | grep -v ^unlisted >events.tsv
    [[ $(psds-score -w weak.tsv events.tsv | figure tag_f1) == 1.000000 ]]
    refuses 2 'either -r or -w' posterior-tune -w weak.tsv -r events.tsv p
    refuses 2 'only be tuned by tag_f1' posterior-tune -w weak.tsv --metric psds1 p
    refuses 2 'tag_f1 needs -w' posterior-tune -r events.tsv --metric tag_f1 p
}

@test "the filters, and a model that stores the table, reach the scores that it reports" {
    tiny_bank
    soundscape-mix -n 12 --duration 3 --strong truth.tsv bank | wav2mel >scenes.mel
    crnn-train --architecture tiny --steps 20 --batch 4,0,0 -o model.bin scenes.mel
    crnn-fwd -m model.bin scenes.mel >scenes.post
    for method in none median boxes whole; do
        posterior-tune --method $method --metric segment_f1 --refine --force -o table.tsv scenes.post 2>notes
        crnn-model store --default -o tuned.bin model.bin tuned table.tsv
        crnn-fwd -m tuned.bin scenes.mel | posterior-smooth | tee smooth.post | thresh-events >events.tsv
        grep "psds2 $(psds-score smooth.post | figure psds2)," notes
        grep "segment_f1 $(psds-score -r truth.tsv events.tsv | figure segment_f1)$" notes
    done
}
