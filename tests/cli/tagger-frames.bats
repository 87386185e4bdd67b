# A general tagger's posteriors: hundreds of classes, and a frame for the middle of each patch.
load common
load post
load scores

# Patches of 0.96 s every 0.48 s in a clip of 3 s. Of 521 classes, c7 sounds in the second and third
# frames, and c400 in the last.
tagger() {
    awk -v OFS='\t' 'BEGIN {
        split("0 0.72 1.2 1.68 2.16 3", edge, " ")
        printf "filename\tonset\toffset"
        for (c = 0; c < 521; c++) printf "\tc%d", c
        for (f = 1; f <= 5; f++) {
            printf "\nx\t%.3f\t%.3f", edge[f], edge[f + 1]
            for (c = 0; c < 521; c++) printf "\t%s", (c == 7 && (f == 2 || f == 3)) || (c == 400 && f == 5) ? 0.75 : 0.125
        }
        print ""
    }' >table.tsv
    txt2frames table.tsv >p
    events "x 0.72 1.68 c7" "x 2.16 3 c400" >truth.tsv
}

@test "its times survive text, with and without --meta" {
    tagger
    frames2txt --meta p | grep '"hop": 7680, "rate": 16000, "lead": 3840'
    frames2txt p | cmp - table.tsv
    frames2txt --meta p | txt2frames | cmp - p
    edited 's/"lead": 3840/"lead": 3900/; s/^x\t/y\t/; s/"x"/"y"/' <p >q
    refuses 1 'lead is 3900, not 3840' frames2txt p q
}

@test "it is scored at its true times, also after smoothing and from score files" {
    tagger
    frames2txt -o files p
    posterior-smooth --boxes 0.96 p >whole
    posterior-smooth --boxes 1.44 p >halves
    [[ $(frames2txt halves | column 3) == '0.480 0.720 0.960 1.200 1.440 1.680 1.920 2.160 2.400 3.000' ]]
    for scores in p whole files; do
        psds-score --collar 0.001 --collar-share 0 -r truth.tsv $scores >scores.txt 2>notes
        [[ $(figure psds1 <scores.txt) == 1.000000 && $(figure collar_f1 <scores.txt) == 1.000000 ]]
    done
    [[ $(wc -l <notes) == 11 && $(tail -1 notes) == *'no references: 509' ]]
    posterior-tune -r truth.tsv files | grep $'^c7\tmedian\t0.48\t'
}

@test "its plot shows the classes that occur" {
    tagger
    [[ $(posterior-plot p 2>notes | grep -o '>c[0-9]*<' | xargs) == '>c7< >c400<' ]]
    posterior-plot -c c400 p | grep "^<rect x='[0-9.]*' y='[0-9.]*' width='280[.0]*' " # the last 0.84 s
    grep 'drew the 2 most active of 521' notes
    [[ $(posterior-plot -t 0.9 p | grep -o '>c[0-9]*<' | xargs) == '>c0< >c1< >c2< >c7< >c400<' ]]
}
