load common
load scores

# A bank of two classes, and from it a tiny data set in DESED's layout, with one clip missing.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    tiny_bank
    local root="it's DESED" seed=0
    while read -r audio table labels; do
        mkdir -p "$root/audio/$audio" "$root/metadata/$(dirname "$labels")"
        soundscape-mix -n 4 --seed $((++seed)) --duration 2 --empty 0 --events 2 -o "$root/audio/$audio" bank
        mv "$root/audio/$audio/$table.tsv" "$root/metadata/$labels"
    done <<'END'
train/synthetic21_train/soundscapes strong train/synthetic21_train/soundscapes.tsv
train/weak_16k weak train/weak.tsv
train/unlabel_in_domain durations train/unlabel_in_domain.tsv
train/strong_label_real strong train/audioset_strong.tsv
validation/synthetic21_validation/soundscapes strong validation/synthetic21_validation/soundscapes.tsv
validation/validation strong validation/validation.tsv
eval/public strong eval/public.tsv
END
    printf 'gone.wav\t0\t1\tBeep\n' >>"$root/metadata/validation/validation.tsv"
}

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    cp -r "$BATS_FILE_TMPDIR"/{bank,"it's DESED"} .
}

# The installed Makefile's way: the filters are there, and nothing is built.
pipeline() {
    MAKEFLAGS='' make -s -j2 -f "$REPO/pipelines/installed.make" ROOT="$REPO" \
        BIN="$(dirname "$(command -v wav2mel)")" WORK=work STEPS=2 BATCH=1,1,1 SEEDS="1 2" RESAMPLES=20 \
        TRAIN_OPTIONS="--architecture tiny --window 2 --validations 1 --hold-out 0" "$@"
}

@test "the MPR experiment goes from DESED's layout to its table and figures" {
    local data=("DESED=it's DESED" "SYSTEMS=bce tbfl-mpr")
    pipeline experiment "${data[@]}" >out
    grep -qE '^test +4 +1$' out
    [[ $(cut -f 1,2 work/mpr/table.tsv | xargs) == "system runs bce 2 tbfl-mpr 2" ]]
    head -1 work/mpr/table.tsv | grep -q 'collar_isolated_f1_sd.*psds2_sd$'
    grep -q $'^tbfl-mpr\t2' work/mpr/gains.tsv
    grep -q '^tbfl-mpr/2' work/mpr/differences.tsv
    for figure in 1 2 3; do grep -q tbfl-mpr work/mpr/figure$figure.svg; done

    pipeline experiment "${data[@]}" >out
    run -1 grep making out
    printf 'other.wav\t0\t1\tBeep\n' >>"it's DESED/metadata/validation/validation.tsv"
    pipeline experiment "${data[@]}" >out
    grep -q 'making work/mpr/table.tsv' out
    run -1 grep -E 'making.*(model.bin|mel|post)$' out
}

@test "the DACRNN experiment uses the real strong clips and the evaluation set" {
    pipeline experiment-dacrnn experiment-ablation "DESED=it's DESED" SEEDS=1 >out
    grep -qE '^real +4 +0$' out
    grep -q $'^single/eval\tHiss' work/dacrnn/table1.tsv
    [[ $(cut -f 1 work/dacrnn/table2.tsv | xargs) == "system single/test single/eval ensemble/test ensemble/eval" ]]
    grep -q -- '--domain-weight 0' work/dacrnn/no-discriminator/1/command.sh
    grep -q ^no-median/test work/dacrnn/ablation.tsv
}

@test "weights are tried on the tuning clips, with the embedding's geometry" {
    pipeline experiment-weights experiment-dacrnn-weights "DESED=it's DESED" "SYSTEMS=bce bce-mpr" \
        "WEIGHTS_bce-mpr=0 50" WEIGHTS_domain-weight=0.2 WEIGHTS_tag-consistency=
    [[ $(cut -f 1 work/weights/{mpr,dacrnn}.tsv | xargs) == "system bce-mpr/0 bce-mpr/50 system domain-weight/0.2" ]]
    crnn-model info work/weights/bce-mpr/50/1/model.bin | grep -x $'recipe\treg-weight = 50'
    grep -q angle_onset work/weights/mpr.svg
    [[ ! -e work/features/dcase/test.mel ]]
}

@test "with a bank, DACRNN is scored on re-recorded clips and on the same clips as they were" {
    pipeline experiment-dacrnn BANK=bank SCENES=4 TEST_SCENES=4 "MIX_OPTIONS=--duration 2 --empty 0" SEEDS=1
    [[ $(cut -f 1 work/dacrnn/table2.tsv | xargs) == "system single/test single/original ensemble/test ensemble/original" ]]
    local original copy
    while IFS=$'\t' read -r original copy; do
        [[ ${copy##*/} == "${original##*/}" && $(soxi -s "$copy") == $(soxi -s "$original") ]]
        run -1 cmp -s "$original" "$copy"
    done < <(paste work/features/dacrnn/{original,test}.list)
    # The tag gate is no part of inference.
    [[ $(crnn-model settings work/dacrnn/single/1/model.bin median | cut -f 6 | sort -u | xargs) == "0 tag_gate" ]]
}

@test "training from a bank resumes, starts afresh after a change, and is evaluated" {
    local data=(BANK=bank SCENES=4 TEST_SCENES=4 "MIX_OPTIONS=--duration 2 --empty 0" RECIPE=bce)
    pipeline train evaluate "${data[@]}" | grep '^psds1'
    mv work/train/model.bin whole.bin
    sed 's/crnn-train/& --stop-after 1/' work/train/command.sh | bash >work/train/model.bin.part
    cp work/train/checkpoint stale
    pipeline train "${data[@]}" 2>&1 | grep 'resuming after step 1'
    cmp whole.bin work/train/model.bin
    cp stale work/train/checkpoint
    pipeline train "${data[@]}" SEED=5
    run -1 cmp whole.bin work/train/model.bin
}

@test "an edited table is replaced only with FORCE=1, and a change in an included recipe is noticed" {
    echo 'gain = 1' >'my base'
    echo 'RECIPE  my base # as crnn-train reads it' >mine
    pipeline train "DESED=it's DESED" RECIPE=mine
    echo 'gain = 2' >'my base'
    pipeline train "DESED=it's DESED" RECIPE=mine
    crnn-model info work/train/model.bin | grep -x $'recipe\tgain = 2'

    echo >>work/labels/weak.tsv
    cp work/labels/weak.tsv edited
    touch -d 2020-01-01 "it's DESED/metadata/train/weak.tsv"
    run -2 pipeline train "DESED=it's DESED" RECIPE=mine
    [[ $output == *'work/labels/weak.tsv: may have been edited'* ]]
    cmp edited work/labels/weak.tsv
    pipeline train "DESED=it's DESED" RECIPE=mine FORCE=1
    cmp "it's DESED/metadata/train/weak.tsv" work/labels/weak.tsv
}

@test "events after a clip's end and empty recordings are counted, and stop nothing" {
    local root="it's DESED" table audio
    for table in train/synthetic21_train/soundscapes validation/{synthetic21_validation/soundscapes,validation}; do
        audio=("$root/audio/$table"/*.wav)
        printf '%s\t7\t8\tBeep\n' "${audio[0]##*/}" >>"$root/metadata/$table.tsv"
        sox -n -r 16000 -b 16 "${audio[1]}" trim 0 0
    done
    : >"$root/audio/train/unlabel_in_domain/nothing.wav"
    run -0 pipeline train evaluate "DESED=$root"
    [[ $output == *'were left out: 2'* && $output == *'nothing.wav: skipped'* && $output == *psds1* ]]
}

@test "a failed step leaves nothing that looks whole" {
    echo noise >"it's DESED/audio/train/weak_16k/bad.wav"
    run ! pipeline train "DESED=it's DESED"
    [[ $output == *bad.wav* && ! -e work/features/dcase/weak.mel ]]
    refuses 2 "either DESED=folder or BANK=folder" pipeline experiment
}

@test "the manual's tables are those of the kept scores" {
    "$REPO/pipelines/results/tables.sh" >tables
    grep -q ^tbfl-mpr tables
    run -1 grep -vxFf <(cat "$REPO/man/sedpipe-results.7" && echo) tables
}
