#!/bin/bash
# The steps of `make detect`, which sets the variables: all MAKE ..., and run SETTINGS-SHARD.
#
# A file is known by a record of its size, time and name, ended by NUL. Each choice of folder,
# models and options has a folder OUT/.shards/SETTINGS, so none can pass for another. In it,
#   SHARD.todo     lists the records that are to be run;
#   SHARD.failed   names the files that could not be read whole, and SHARD.partial holds their rows;
#   SHARD.events   holds the rows of the others, and SHARD.done, written last, lists them.
# A finished shard stands for as long as its records do. Earlier results are given up only once a
# new shard has finished, which shows that the settings work.
# shellcheck disable=SC2153
set -euo pipefail
shopt -s nullglob
export LC_ALL=C

SHARD_BYTES=$((128 << 20))

die() {
    echo "detect: $*" >&2
    exit 1
}

[[ $IN && $OUT ]] || die 'usage: make detect IN=folder OUT=folder'
[[ -d $IN ]] || die "$IN: not a folder"
[[ ${SHARD_FILES:=100} =~ ^[1-9][0-9]*$ ]] || die "SHARD_FILES=$SHARD_FILES: not a count"
in=$(realpath -- "$IN")
out=$(realpath -m -- "$OUT")
new=$out/.shards/new-$HOSTNAME-$$
trap 'rm -f "$new"*' EXIT

replace() {
    bash "${BASH_SOURCE[0]%/*}/replace.sh" "$@"
}

# Sets `work`. The models are copied there, so that all shards and machines use the same.
choose_work() {
    local models=("${MODEL:-mpr.bin}") words word i
    [[ -e ${models[0]} ]] || read -ra models <<<"${models[0]}"
    for i in "${!models[@]}"; do
        crnn-model strip -o "$new.$i.bin" -- "${models[i]}"
    done
    read -ra words <<<"$FWD_OPTIONS $SMOOTH_OPTIONS $EVENT_OPTIONS"
    work=$out/.shards/$({
        crnn-model --version
        printf '%s\n' "$in" "$MEL_OPTIONS" "$FWD_OPTIONS" "$SMOOTH_OPTIONS" "$EVENT_OPTIONS"
        cat "$new".*.bin
        for word in "${words[@]#--*=}"; do [[ ! -f $word ]] || cat -- "$word"; done
    } | sha1sum | cut -c -16)
    mkdir -p "$work"
    for i in "${!models[@]}"; do
        mv "$new.$i.bin" "$work/model$i.bin"
    done
}

# Writes the records, in order of name, to $new.records, and the folders that cannot be read, with
# their causes, to $new.unlisted.
# shellcheck disable=SC2086,SC2016
list_recordings() {
    env -C "$in" wav2mel $MEL_OPTIONS --print-files . >"$new.files" 2>"$new.errors" || true
    [[ -s $new.files ]] || die "$IN: $(sed 's/^wav2mel: \(\.: \)\?//' "$new.errors")"
    sed -z '2~2d' "$new.files" |
        env -C "$in" xargs -0 sh -c 'find -L "$@" -maxdepth 0 -printf "%s %T@ %p\0"' find |
        sed -z 's| \./| |' | sort -z -t ' ' -k 3 >"$new.records"
    local line
    sed -n 's|^wav2mel: \./||p' "$new.errors" | while IFS= read -r line; do
        printf '%s\t%s\n' "$(field "${line%: *}")" "${line##*: }"
    done >"$new.unlisted"
}

write_shard() {
    printf '%s\0' "$@" >"$new"
    mv "$new" "$work/$(sha1sum <"$new" | cut -c -16).todo"
}

plan() {
    local records shard record bytes=0 file
    local -A state=()
    list_recordings
    choose_work
    mv "$new.unlisted" "$work/unlisted"
    mapfile -d '' records <"$new.records"

    for record in "${records[@]}"; do state[$record]=todo; done
    for file in "$work"/*.done; do
        mapfile -d '' shard <"$file"
        for record in "${shard[@]}"; do
            [[ ${state[$record]:-} == todo ]] || shard=()
        done
        ((${#shard[@]})) || rm -f "$file" "${file%.done}.events"
        for record in "${shard[@]}"; do state[$record]=finished; done
    done

    find "$work" \( -name '*.todo' -o -name '*.failed' -o -name '*.partial' \) -delete
    shard=()
    for record in "${records[@]}"; do
        [[ ${state[$record]} == todo ]] || continue
        shard+=("$record")
        bytes=$((bytes + ${record%% *}))
        if ((${#shard[@]} == SHARD_FILES || bytes >= SHARD_BYTES)); then
            write_shard "${shard[@]}"
            shard=() bytes=0
        fi
    done
    ((${#shard[@]} == 0)) || write_shard "${shard[@]}"
}

pending() {
    local file
    for file in "$work"/*.todo; do
        file=${file##*/}
        echo "detect-shard-${work##*/}-${file%.todo}"
    done
}

# These take records. The options are split into words on purpose.
# shellcheck disable=SC2086
features() {
    (cd "$in" && wav2mel -m "$work/model0.bin" ${THREADS:+-j $THREADS} $MEL_OPTIONS -- "${@#* * }")
}

# shellcheck disable=SC2086
events() {
    local models=("$work"/model*.bin)
    features "$@" | crnn-fwd "${models[@]/#/--model=}" ${THREADS:+-j $THREADS} $FWD_OPTIONS |
        posterior-smooth $SMOOTH_OPTIONS | thresh-events $EVENT_OPTIONS -f tsv
}

# Quotes a field for TSV. As in the events, an apostrophe keeps a spreadsheet from computing it.
field() {
    local text=$1
    [[ ! $text =~ ^\'*[-=+@] ]] || text=\'$text
    [[ $text != *[$'\t\r\n"']* ]] || text="\"${text//\"/\"\"}\""
    printf '%s\n' "$text"
}

# Sorts the records into `good`, which can be read whole, and `bad`, which it prints with causes.
sift() {
    local record name cause status
    good=() bad=()
    for record; do
        status=0 name=${record#* * }
        cause=$(features "$record" 2>&1 >/dev/null) || status=$?
        ((status <= 1)) || die "${cause:-wav2mel ended with status $status}"
        if ((status == 0)); then
            good+=("$record")
            continue
        fi
        bad+=("$record")
        cause=${cause#wav2mel: } cause=${cause#"$name": }
        printf '%s\t%s\n' "$(field "$name")" "$(field "${cause//$'\n'/; }")"
    done
}

# The last stage says this only if it has reached the stream's end.
only_inputs_failed() {
    grep -q '^thresh-events: .* failed in an earlier stage$' "$new.errors"
}

run() {
    local work=$out/.shards/${1%-*} good bad=()
    local stem=$work/${1#*-}
    mapfile -d '' good <"$stem.todo"
    if events "${good[@]}" >"$new" 2>"$new.errors"; then
        cat "$new.errors" >&2
    else
        only_inputs_failed || die "$(grep -v ': the stage before wrote no stream$' "$new.errors")"
        sift "${good[@]}" >"$stem.failed"
        ((${#good[@]} == 0)) || events "${good[@]}" >"$new"
    fi
    if ((${#bad[@]})); then
        events "${bad[@]}" >"$new.partial" 2>"$new.errors" || only_inputs_failed || die "$(<"$new.errors")"
        (($(wc -l <"$new.partial") < 2)) || mv "$new.partial" "$stem.partial"
    fi
    if ((${#good[@]})); then
        printf '%s\0' "${good[@]}" >"$new.records"
        sync "$new" "$new.records"
        replace remove "$out/events.tsv"
        mv "$new" "$stem.events"
        mv "$new.records" "$stem.done"
    fi
    rm "$stem.todo"
}

# Puts each row on one line, with NUL for the line breaks in its quoted fields.
one_line_per_row() {
    sed -E '/"/{:more; /^([^"]*"[^"]*")*[^"]*$/!{N; s/\n/\x00/; b more}}'
}

sort_rows() {
    one_line_per_row | sort -s -t $'\t' -k 1,1 | tr '\0' '\n'
}

merge() {
    local finished=("$work"/*.done) tables failed
    tables=("${finished[@]/%.done/.events}" "$work"/*.partial)
    [[ -z $(pending) ]] || die 'some shards did not finish; run it again'
    echo $'filename\tcause' >"$new.failed"
    find "$work" \( -name '*.failed' -o -name unlisted \) -exec cat {} + | sort_rows >>"$new.failed"
    sed '1d; s/^/detect: /; s/\t/: /; 21q' "$new.failed" >&2
    failed=$(one_line_per_row <"$new.failed" | tail -n +2 | wc -l)
    if ((${#tables[@]})); then
        head -n 1 "${tables[0]}" >"$new"
        printf '%s\0' "${tables[@]}" | xargs -0 tail -q -n +2 | sort_rows >>"$new"
        replace put "$new" "$out/events.tsv"
        find "$out/.shards" -mindepth 1 -maxdepth 1 ! -name lock ! -name "new-*" ! -name "${work##*/}" \
            -exec rm -r {} +
    elif [[ -e $out/events.tsv ]]; then
        die "no file could be read, so $OUT keeps the results of the run before"
    fi
    replace put "$new.failed" "$out/failed.tsv"
    ((failed == 0)) || die "$failed not read whole, and listed in $OUT/failed.tsv"
}

# The arguments are the Make that runs the shards.
all() {
    local work status=0
    mkdir -p "$out/.shards"
    exec {lock}>"$out/.shards/lock"
    flock -w 1 -E 75 "$lock" || status=$? # some network file systems have no locks
    ((status != 75)) || die "$OUT: another run is writing there"
    replace check "$out/events.tsv" "$out/failed.tsv"
    rm -f "$out/.shards"/new-* # from a run that was killed
    plan
    pending | xargs -r "$@" {lock}>&-
    merge
}

"$@"
