#!/bin/bash
# The steps of `make detect`, which sets the variables: plan, pending, run SHARD, merge.
#
# A file is known by a record of its size, time and name, ended by NUL. In OUT/.shards,
#   SHARD.todo     lists the records that are to be run;
#   SHARD.events   holds their rows, and SHARD.failed the files that could not be read;
#   SHARD.done     lists the others, and is written last.
# A finished shard stands for as long as its records and the settings do.
# shellcheck disable=SC2153
set -euo pipefail
shopt -s nullglob
export LC_ALL=C

# Those that wav2mel takes from a folder.
ENDINGS='wav|wave|bwf|rf64|w64|flac|ogg|oga|opus|mp3|mp2|aif|aiff|aifc|au|snd|caf|sph|nist|voc|sf'
ENDINGS+='|ircam|paf|avr|8svx|m4a|mp4|aac|wma|webm|mka|amr|3gp|ac3|ape|wv|wac|w4v'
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
work=$out/.shards
new=$work/new-$HOSTNAME-$$
trap 'rm -f "$new"*' EXIT

# Copies the models, so that all shards and machines use the same, and forgets the results of
# other settings.
fix_settings() {
    local models=("${MODEL:-mpr.bin}") i
    [[ -e ${models[0]} ]] || read -ra models <<<"${models[0]}"
    for i in "${!models[@]}"; do
        crnn-model strip -o "$new.$i.bin" -- "${models[i]}"
    done
    {
        crnn-model --version
        printf '%s\n' "$in" "$MEL_OPTIONS" "$FWD_OPTIONS" "$SMOOTH_OPTIONS" "$EVENT_OPTIONS"
        cat "$new".*.bin | sha1sum
    } >"$new"
    cmp -s "$new" "$work/settings" && return
    rm -f "$work/settings" "$out/events.tsv"
    find "$work" \( -name '*.done' -o -name 'model*.bin' \) -delete
    for i in "${!models[@]}"; do
        mv "$new.$i.bin" "$work/model$i.bin"
    done
    mv "$new" "$work/settings"
}

# Prints the records in order of name, and notes the folders that cannot be read.
list_recordings() {
    { env -C "$in" find -L . -regextype posix-extended -name '.?*' -prune -o \
        ! -type d -iregex ".*\.($ENDINGS)" -printf '%s %T@ %P\0' || true; } 2>"$new.errors" |
        sort -z -t ' ' -k 3
    sed -n '/File system loop/!s/^find: .\(\.\/\)\?\(.*\).: /\2\t/p' "$new.errors" >"$work/unlisted"
}

write_shard() {
    printf '%s\0' "$@" >"$new"
    mv "$new" "$work/$(sha1sum <"$new" | cut -c -16).todo"
}

plan() {
    local records shard record bytes=0 file
    local -A state=()
    mkdir -p "$work"
    rm -f "$work"/new-* # from a run that was killed
    fix_settings
    list_recordings >"$new.records"
    mapfile -d '' records <"$new.records"
    ((${#records[@]})) || die "$IN: no audio files in this folder"

    for record in "${records[@]}"; do state[$record]=todo; done
    for file in "$work"/*.done; do
        mapfile -d '' shard <"$file"
        for record in "${shard[@]}"; do
            [[ ${state[$record]:-} == todo ]] || shard=()
        done
        ((${#shard[@]})) || rm -f "$out/events.tsv" "$file" "${file%.done}.events"
        for record in "${shard[@]}"; do state[$record]=finished; done
    done

    find "$work" \( -name '*.todo' -o -name '*.failed' \) -delete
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
    [[ -z $(pending) ]] || rm -f "$out/events.tsv" "$out/failed.tsv"
}

pending() {
    local file
    for file in "$work"/*.todo; do
        file=${file##*/}
        echo "${file%.todo}"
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

# Quotes a field as thresh-events does.
field() {
    if [[ $1 == *[$'\t\r\n"']* ]]; then echo "\"${1//\"/\"\"}\""; else printf '%s\n' "$1"; fi
}

# Leaves in `good` the records that can be read whole, and prints the others with their causes.
sift() {
    local record name cause status
    good=()
    for record; do
        status=0 name=${record#* * }
        cause=$(features "$record" 2>&1 >/dev/null) || status=$?
        ((status <= 1)) || die "${cause:-wav2mel ended with status $status}"
        if ((status == 0)); then
            good+=("$record")
            continue
        fi
        cause=${cause#wav2mel: } cause=${cause#"$name": }
        printf '%s\t%s\n' "$(field "$name")" "$(field "${cause//$'\n'/; }")"
    done
}

run() {
    local stem=$work/$1 good
    mapfile -d '' good <"$stem.todo"
    if ! events "${good[@]}" >"$new" 2>/dev/null; then
        # What fails once the bad files are out is not their fault, and stops the run.
        sift "${good[@]}" >"$stem.failed"
        ((${#good[@]} == 0)) || events "${good[@]}" >"$new"
    fi
    if ((${#good[@]})); then
        printf '%s\0' "${good[@]}" >"$new.records"
        sync "$new" "$new.records"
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

# Moves $new to OUT/$1, unless that has the same bytes.
publish() {
    cmp -s "$new" "$out/$1" || { sync "$new" && mv "$new" "$out/$1"; }
}

merge() {
    local finished=("$work"/*.done) failed
    [[ -z $(pending) ]] || die 'some shards did not finish; run it again'
    echo $'filename\tcause' >"$new"
    find "$work" \( -name '*.failed' -o -name unlisted \) -exec cat {} + | sort_rows >>"$new"
    publish failed.tsv
    if ((${#finished[@]})); then
        head -n 1 "${finished[0]%.done}.events" >"$new"
        printf '%s\0' "${finished[@]/%.done/.events}" | xargs -0 tail -q -n +2 | sort_rows >>"$new"
        publish events.tsv
    fi
    failed=$(one_line_per_row <"$out/failed.tsv" | tail -n +2 | wc -l)
    sed '1d; s/^/detect: /; s/\t/: /; 21q' "$out/failed.tsv" >&2
    ((failed == 0)) || die "$failed left out of the events, and listed in $OUT/failed.tsv"
}

"$@"
