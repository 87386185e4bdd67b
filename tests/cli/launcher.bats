#!/usr/bin/env bats
# LAUNCHER, with GNU parallel or with what SEDPIPE_LAUNCHER names.
# shellcheck disable=SC2016
load common
load pipelines
load scores

launcher=${SEDPIPE_LAUNCHER:-parallel --will-cite}

needs_launcher() {
    command -v "${launcher%% *}" >/dev/null || skip "${launcher%% *} is not installed"
    export PARALLEL_HOME=$PWD
}

launched() {
    printf 'job:\n\t@$(call launch,%s)\n' "$1" >job.mk
    project_make -f Makefile -f "$PWD/job.mk" job LAUNCHER="$launcher"
}

@test "a command arrives as written, and its failure comes back" {
    needs_launcher
    [[ $(launched "echo 'a  \$\$b {}' \"c'd\" \$\${SLURM_JOB_ID:+1}\$\${PARALLEL_SEQ:-}") == "a  \$b {} c'd 1" ]]
    run ! launched 'false | cat'
}

@test "shards give the same events through the launcher" {
    needs_launcher
    recordings a.wav "it's \$b {}.wav" c.wav d.wav e.wav
    OUT="o u't" detect -j2 LAUNCHER="$launcher"
    direct | cmp - "o u't/events.tsv"
}

@test "the installed pipeline trains through the launcher" {
    needs_launcher
    tiny_bank
    project_make install PREFIX="$PWD/a prefix"
    MAKEFLAGS='' make -s -j2 -f 'a prefix/share/sedpipe/Makefile' train LAUNCHER="$launcher" WORK=work \
        BANK=bank SCENES=4 TEST_SCENES=4 MIX_OPTIONS='--duration 2 --empty 0' STEPS=2 BATCH=1,1,1 \
        TRAIN_OPTIONS='--architecture tiny --window 2 --validations 1 --hold-out 0'
    crnn-model info work/train/model.bin | grep -x $'steps\t2'
}
