load common
load scores

@test "runs of one system give a mean and a sample deviation" {
    rows "psds1 0.2" "psds1/Dog 0.1" "psds1/Cat n/a" >a
    rows "psds1 0.4" "psds1/Dog 0.5" "psds1/Cat n/a" >b
    score-table -f psds1 x=a y=b x=b |
        cmp - <(rows "system runs psds1 psds1_sd" "x 2 0.300000 0.141421" "y 1 0.400000 n/a")
    score-table -c -f psds1 a |
        cmp - <(rows "system class runs psds1" "a Dog 1 0.100000" "a Cat 1 n/a" "a average 1 0.200000")
    score-table --svg -f psds1 'x<y=a' 'x<y=b' | grep -q 'x&lt;y'
}

@test "files that are not scores are refused" {
    rows "psds1 high" >a
    refuses 1 'a:1: "high" is not a number' score-table a
    rows "clips 3" >a
    refuses 1 "none of the figures" score-table a
}
