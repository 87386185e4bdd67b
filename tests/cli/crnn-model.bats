#!/usr/bin/env bats
load common

# A state_dict as PyTorch would save it: the official names, and none of our metadata.
plain_export() {
    crnn-model new -a tiny "$@" tiny.bin
    crnn-model export tiny.bin - | LC_ALL=C sed '1s/"sedpipe":/"unknown":/' >plain.safetensors
}

# edited SED_SCRIPT: the same, with the table changed but not in length.
edited() {
    LC_ALL=C sed "1$1" plain.safetensors >edited.safetensors
}

@test "the baseline has the published size" {
    crnn-model new m.bin
    crnn-model info m.bin | grep -cx $'parameters\t1112420'
}

@test "the reference weights import, and come back unchanged" {
    needs_shared
    crnn-model import "$SEDPIPE_SHARED/reference/crnn/weights.safetensors" ref.bin
    crnn-model info ref.bin >summary
    grep -qx $'class\tVacuum_cleaner' summary
    grep -qx $'steps\t3184' summary
    crnn-model export ref.bin - | crnn-model import - - | cmp - ref.bin
}

@test "import follows the file's widths and class count" {
    plain_export --classes a,b,c
    crnn-model import --classes 'a, b,c' plain.safetensors m.bin
    cmp m.bin tiny.bin
    crnn-model import plain.safetensors m.bin 2>note
    grep -q 'classes are numbered' note
    crnn-model info m.bin | grep -cx $'class\tclass_3'
    refuses 1 'has 3 classes, but 2 are named' crnn-model import --classes a,b plain.safetensors m.bin
}

@test "import refuses what it would get wrong, and writes nothing" {
    plain_export
    edited 's/glu3.linear.bias/cg03.linear.bias/'
    refuses 1 'tensor cnn.cnn.glu3.linear.bias is missing' crnn-model import edited.safetensors m.bin
    edited 's/batchnorm0.num_batches_tracked/layernorm0.num_batches_skipped/'
    refuses 1 'belongs to an unknown layer' crnn-model import edited.safetensors m.bin
    edited 's/\[16,1,3,3\]/[16,1,9,1]/'
    refuses 1 'is [16, 1, 9, 1] and should be [16, 1, 3, 3]' crnn-model import edited.safetensors m.bin
    head -c 30000 plain.safetensors >cut.safetensors
    refuses 1 'cut short' crnn-model import cut.safetensors m.bin
    refuses 1 'not a safetensors, ONNX or TFLite file' crnn-model import tiny.bin m.bin
    [[ ! -e m.bin ]]
}

@test "a damaged or foreign model is refused" {
    plain_export
    refuses 1 'crnn-model import converts' crnn-model info plain.safetensors
    head -c 9000 tiny.bin >cut.bin
    refuses 1 'cut.bin: damaged model: cut short' crnn-model info cut.bin
    : >empty.bin
    refuses 1 'not a sedpipe model' crnn-model info empty.bin
    refuses 1 'No space left' crnn-model export tiny.bin /dev/full
}

@test "a name is a path first, then is looked up, but never changed there" {
    mkdir shelf
    crnn-model new -a tiny --classes shelved shelf/m.bin
    refuses 1 'm.bin: no such model file' crnn-model info m.bin
    local -x SEDPIPE_MODELS=nowhere:shelf
    crnn-model info m.bin | grep -cx $'class\tshelved'
    refuses 1 'no such file to change' crnn-model strip m.bin
    crnn-model new -a tiny --classes here m.bin
    crnn-model info m.bin | grep -cx $'class\there'
}

@test "settings are stored as a profile, and one is the default" {
    crnn-model new -a tiny --classes a,b m.bin
    printf 'class\tthreshold\tmethod\tlength\nb\t0.75\tmedian\t1.5\n' >b.tsv
    crnn-model store -o stored.bin m.bin tuned b.tsv
    crnn-model settings stored.bin tuned | grep -qP '^b\t.*\b1\.5\t.*\b0\.75\b'
    crnn-model info stored.bin | grep -cx $'profile\tmedian\tdefault'
    crnn-model default stored.bin tuned
    crnn-model info stored.bin | grep -cx $'profile\ttuned\tdefault'
    crnn-model settings stored.bin tuned | crnn-model store --default m.bin tuned -
    cmp m.bin stored.bin
    refuses 1 'raw profile may not' crnn-model store m.bin raw b.tsv
    refuses 1 'no profile called other' crnn-model default m.bin other
}

@test "bad usage" {
    refuses 2 'no action' crnn-model
    refuses 2 'unknown action show' crnn-model show m.bin
    refuses 2 'import takes 2 arguments' crnn-model import m.bin
    refuses 2 'info does not take --prefix' crnn-model info --prefix x m.bin
    refuses 2 'name 2 is empty or repeated' crnn-model new --classes a,a m.bin
}

# The file is never to be made anew. It has each kind of layer; the scores are PyTorch's.
@test "a model of format version 1 still gives its scores" {
    local model=$BATS_TEST_DIRNAME/data/version1.bin
    printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\n' filename onset offset 0 1 2 3 a 0.000 0.016 -20 3 10 -5 \
        a 0.016 0.032 0 7 -30 2 a 0.032 0.048 15 -9 4 1 a 0.048 0.064 6 6 -12 25 >features.tsv
    txt2frames -m "$model" features.tsv | crnn-fwd -m "$model" | frames2txt |
        awk 'NR > 1 { printf "%.3f %.3f %.3f ", $4, $5, $6 }' >scores
    [[ $(<scores) == '0.441 0.626 0.447 0.398 0.516 0.380 ' ]]
}

@test "average gives the mean of the weights, and refuses other classes or layers" {
    crnn-model new -a tiny --classes a,b zero.bin
    # last_weight MODEL
    last_weight() {
        crnn-model export "$1" - | tail -c 4 | od -An -f
    }
    crnn-model export zero.bin zero.safetensors
    { head -c -4 zero.safetensors && printf '\0\0\300\100'; } >six.safetensors
    crnn-model import six.safetensors six.bin
    crnn-model average -o mean.bin zero.bin six.bin zero.bin
    awk "BEGIN { exit ($(last_weight mean.bin) - (2 * $(last_weight zero.bin) + 6) / 3) ^ 2 > 1e-10 }"

    crnn-model new -a tiny --classes a,c other.bin
    refuses 1 'other.bin: its classes differ' crnn-model average -o no.bin zero.bin other.bin
    crnn-model new --classes a,b large.bin
    refuses 1 'large.bin: its layers differ' crnn-model average -o no.bin zero.bin large.bin
    [[ ! -e no.bin ]]
}
