# Generated sounds for the training tests.

# tones FOLDER COUNT SEED NOISE: two-second clips of one tone in sox's NOISE, with their features in
# FOLDER.mel and their labels in FOLDER.strong and FOLDER.weak. Every fifth clip has no tone.
tones() {
    local folder=$1 i name class start length onset offset
    local classes=(low middle high) pitches=(400 1200 3000)
    set -o pipefail
    RANDOM=$3
    mkdir "$folder"
    printf 'filename\tonset\toffset\tevent_label\n' >"$folder.strong"
    printf 'filename\tevent_labels\n' >"$folder.weak"
    for ((i = 0; i < $2; i++)); do
        name=$folder$i.wav class=$((i % 3)) start=$((RANDOM % 9)) length=$((5 + RANDOM % 5))
        onset=0.$start offset=$(((start + length) / 10)).$(((start + length) % 10))
        local tone=(synth "0.$length" sine $((pitches[class] + RANDOM % 100)) pad "$onset" 2)
        if ((i % 5 == 4)); then
            tone=()
            echo "$name" | tee -a "$folder.strong" >>"$folder.weak"
        else
            printf '%s\t%s\t%s\t%s\n' "$name" "$onset" "$offset" "${classes[class]}" >>"$folder.strong"
            printf '%s\t%s\n' "$name" "${classes[class]}" >>"$folder.weak"
        fi
        # Each clip takes another stretch of the same noise.
        sox -V1 -R -r 16000 -n -b 16 "$folder/$name" "${tone[@]}" trim 0 2 pad "$(($3 + i))" \
            synth "$4" mix trim "$(($3 + i))" 2 gain -10
    done
    wav2mel "$folder" >"$folder.mel"
}

# column NAME FILE: that column of a TSV file, without its heading.
column() {
    awk -F '\t' -v name="$1" 'NR == 1 { while ($++at != name) if (at > NF) exit 1 } NR > 1 { print $at }' "$2"
}

# holds EXPRESSION: in awk's arithmetic.
holds() {
    echo "$1"
    [[ $1 != *nan* && $1 != *inf* ]] || return # awk would take them for 0
    awk "BEGIN { exit !($1) }"
}

# For setup(): an empty folder with links to what setup_file made.
link_fixtures() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" && ln -s "$BATS_FILE_TMPDIR"/* .
}
