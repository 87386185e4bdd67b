#!/bin/bash
# The rule for what Make's targets write: a table that is not as a target left it is replaced only
# with FORCE=1. Its checksum is kept beside it, in .NAME.sum.
#
#     replace.sh check FILE ...   fails if one of them may not be replaced
#     replace.sh put NEW FILE     moves NEW to FILE, unless that has the same bytes
#     replace.sh remove FILE
#     replace.sh empty FOLDER     makes it an empty folder, if this script made it or it is new
set -euo pipefail

refuse() {
    [[ ${FORCE:-} == 1 ]] && return
    echo "$1: may have been edited, or is not from this target; FORCE=1 replaces it" >&2
    exit 1
}

sum_file() {
    echo "$(dirname -- "$1")/.$(basename -- "$1").sum"
}

check() {
    local file
    for file; do
        [[ ! -e $file ]] || grep -qsxF -- "$(sha1sum <"$file")" "$(sum_file "$file")" || refuse "$file"
    done
}

# Both checksums stand while the file is moved, so that a kill leaves it known.
put() {
    local sum record
    sum=$(sha1sum <"$1") record=$(sum_file "$2")
    if cmp -s -- "$1" "$2"; then
        rm -- "$1"
    else
        check "$2"
        [[ ! -e $2 ]] || chmod --reference="$2" -- "$1"
        echo "$sum" >>"$record"
        sync -- "$1"
        mv -- "$1" "$2"
    fi
    echo "$sum" >"$record.new"
    mv -- "$record.new" "$record"
}

remove() {
    check "$1"
    rm -f -- "$1"
}

empty() {
    [[ ! -e $1 || -e $1/.generated || -z $(ls -A -- "$1") ]] || refuse "$1"
    rm -rf -- "$1"
    mkdir -p -- "$1"
    touch -- "$1/.generated"
}

"$@"
