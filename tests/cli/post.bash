# For the tests of the filters that work on posteriors.

# scores CLIP SCORE...: rows of 0.1 s, where class A has the scores and B has 1 minus them.
scores() {
    awk -v OFS='\t' 'BEGIN {
        print "filename", "onset", "offset", "A", "B"
        for (i = 2; i < ARGC; i++) print ARGV[1], (i - 2) / 10, (i - 1) / 10, ARGV[i], 1 - ARGV[i]
    }' "$@"
}

# posteriors SCORE...: the same as a stream, with one clip "x".
posteriors() {
    scores x "$@" | txt2frames
}

# edited SCRIPT: a stream, with sed applied to its lossless text.
edited() {
    frames2txt --meta | sed "$1" | txt2frames
}

# column N: a column of a table without its header, on one line.
column() {
    tail -n +2 | cut -f "$1" | paste -s -d ' '
}

# spans_of_a OPTION...: the events of class A, as "onset-offset ...".
spans_of_a() {
    thresh-events "$@" | awk '$4 == "A" { printf "%s%g-%g", n++ ? " " : "", $2, $3 }'
}

# await TEXT FILE: waits until the file holds the text, for at most 20 s.
await() {
    local tries
    for ((tries = 0; tries < 400; tries++)); do
        grep -qsF -- "$1" "$2" && return
        sleep 0.05
    done
    false
}
