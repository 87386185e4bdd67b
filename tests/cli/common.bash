# Loaded by every bats file: the filters on PATH, and each test in an empty folder.
# shellcheck disable=SC2034,SC2154
bats_require_minimum_version 1.5.0

REPO=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
PATH=${SEDPIPE_BIN:-$REPO/build/bin}:$PATH

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
}

needs_shared() {
    [[ -d ${SEDPIPE_SHARED:-} ]] || skip "SEDPIPE_SHARED does not name the reference data"
}

# refuses STATUS CAUSE COMMAND...: the command exits with STATUS and one line that holds CAUSE.
refuses() {
    local want=$1 cause=$2 got=0
    shift 2
    "$@" >refused.out 2>refused.err || got=$?
    cat refused.err
    [[ $got == "$want" && $(wc -l <refused.err) == 1 ]] && grep -qF -- "$cause" refused.err
}
