load common
load scores
load train

@test "runs of one system give a mean and a sample deviation" {
    rows "psds1 0.2" "psds1/Dog 0.1" "psds1/Cat n/a" >a
    rows "psds1 0.4" "psds1/Dog 0.5" "psds1/Cat n/a" >b
    score-table -f psds1 x=a y=b x=b |
        cmp - <(rows "system runs psds1 psds1_sd" "x 2 0.300000 0.141421" "y 1 0.400000 n/a")
    score-table -c -f psds1 a |
        cmp - <(rows "system class runs psds1" "a Dog 1 0.100000" "a Cat 1 n/a" "a average 1 0.200000")
    score-table --svg -f psds1 'x<y=a' 'x<y=b' | grep -q 'x&lt;y'
}

@test "paired differences get the intervals of the t tables" {
    for value in 0 1 2 3 4 5 6 7; do rows "psds1 $value" >$value; done
    # Differences of 1 to N have a standard error of sqrt((N + 1) / 12).
    local operands=(base=1 new=2) n=1
    score-table -f psds1 --versus base "${operands[@]}" |
        cmp - <(rows "system runs psds1 psds1_low psds1_high" "new 1 1.000000 n/a n/a")
    for t in 12.7062 4.3027 3.1824 2.7764 2.5706; do
        operands+=("new=$((++n + n % 2))" "base=$((n % 2))")
        read -r _ _ mean low high < <(score-table -f psds1 --versus base "${operands[@]}" | tail -1)
        local margin="$t * sqrt(($n + 1) / 12)"
        holds "$mean == ($n + 1) / 2"
        holds "($high - $mean - $margin) ^ 2 + ($mean - $low - $margin) ^ 2 < 1e-8"
    done
    refuses 1 "new: 2 runs cannot be paired with the 1 of base" score-table --versus base base=1 new=1 new=2
    refuses 1 'no system is named "old"' score-table --versus old new=1
}

@test "files that are not scores are refused" {
    rows "psds1 high" >a
    refuses 1 'a:1: "high" is not a number' score-table a
    rows "clips 3" >a
    refuses 1 "none of the figures" score-table a
}
