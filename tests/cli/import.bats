#!/usr/bin/env bats
# ONNX and TFLite. tests/peers/make_networks.py wrote the networks, and their makers' runtimes' scores.
load common

NETWORKS=$BATS_TEST_DIRNAME/data/networks
PRETRAINED=${SEDPIPE_SHARED:-}/pretrained

# import FILE [OPTION...]: as m.bin.
import() {
    crnn-model import -p gpvad --bands 8 --classes a,b,c "${@:2}" "$NETWORKS/$1" m.bin
}

# scores [OPTION...]: m.bin's, for 12 frames of features that repeat nowhere.
scores() {
    awk 'BEGIN { printf "onset\toffset\t1\t2\t3\t4\t5\t6\t7\t8"
        for (i = 0; i < 96; i++) {
            if (i % 8 == 0) printf "\n%.2f\t%.2f", i / 400, i / 400 + 0.02
            printf "\t%.8f", sin(i * i / 7) }
        print "" }' |
        txt2frames -m m.bin -k log-mel | crnn-fwd -m m.bin | frames2txt "$@" | tail -n +2
}

# near TOLERANCE FILE: stdin has the file's rows, at the ends of its own.
near() {
    awk -F '\t' -v most="$1" 'NR == FNR { rows[++count] = $0; next }
        { n = split(rows[++seen], want, "\t")
          for (i = 1; i <= n; i++) { d = $(NF - n + i) - want[i]; if (!(d <= most && -d <= most)) bad++ } }
        END { print seen " of " count " rows, " bad + 0 " values off"; exit bad || seen != count }' "$2" -
}

has() {
    crnn-model info m.bin >summary
    grep -qE "$1" summary
}

@test "a CRNN of any length gives ONNX Runtime's frames and tags" {
    import crnn.onnx
    has $'^window\t501 frames \\([0-9.]+ s\\)$'
    has $'^frame_period\t0.04 s'
    has 'silu'
    [[ $(grep -cE $'\t(pad|add)\\(' summary) == 0 ]]
    scores | near 1e-5 "$NETWORKS/crnn.txt"
    scores --tags | near 1e-5 "$NETWORKS/crnn-tags.txt"
}

@test "a tagger's logits get a sigmoid, which is said, or what --score-type asks for" {
    import tagger.onnx 2>note
    grep -q 'a sigmoid is applied' note
    has $'^frame_period\t10 s'
    has $'^output\tembedding'
    scores | near 1e-5 "$NETWORKS/tagger.txt"
    import tagger.onnx --score-type softmax-logits --input-frames 50 --patch-step 25 --embedding none
    has $'^frame_period\t0.5 s'
    [[ $(grep -c $'^output\tembedding' summary) == 0 ]]
    scores | awk '{ print $4 + $5 + $6 }' | near 1e-5 <(echo 1)
}

@test "TFLite files give LiteRT's scores, up to its rounding where it is quantised" {
    for each in assorted:1e-5 float32:1e-5 float16:1e-5 int8:0.02 uint8:0.02; do
        import "${each%:*}.tflite"
        scores | near "${each#*:}" "$NETWORKS/${each%:*}.txt"
    done
    has $'^window\t12 frames.*filled'
}

@test "external weights come from a regular file beside the network, and from nowhere else" {
    import external.onnx
    scores | near 1e-5 "$NETWORKS/tagger.txt"
    mkdir sub
    cp "$NETWORKS/external.onnx" sub
    NETWORKS=sub refuses 1 'sub/weights.data' import external.onnx
    ln -s "$NETWORKS/weights.data" sub
    NETWORKS=sub refuses 1 'not a link' import external.onnx
    rm sub/weights.data
    head -c 100 "$NETWORKS/weights.data" >sub/weights.data
    NETWORKS=sub refuses 1 'weights.data is cut short' import external.onnx
    cp "$NETWORKS/weights.data" ghts.data
    LC_ALL=C sed 's|weights.data|../ghts.data|g' "$NETWORKS/external.onnx" >sub/external.onnx
    NETWORKS=sub refuses 1 'not a file beside it' import external.onnx
}

@test "what cannot be imported, or only by guessing, is refused with its cause" {
    refuses 1 'Cos giving logits: this op is not supported' import unsupported.onnx
    refuses 1 'COS, operator 0: this op is not supported' import unsupported.tflite
    refuses 1 'is a waveform' import waveform.onnx
    refuses 1 "no axis of the front end's 9 bands" import tagger.onnx --bands 9
    refuses 1 'give --input-axes' import square.onnx
    refuses 1 'give --score-type' import unclear.onnx
    refuses 1 '--scores takes one of: a (1x3), b (1x3)' import two-heads.onnx
    refuses 1 'no output of that name' import two-heads.onnx --scores c
    refuses 1 'it scores 3 classes, but 2 are named' import tagger.onnx --classes a,b
    refuses 1 'it takes 12 frames' import int8.tflite --input-frames 20
    refuses 1 '--patch-step does not apply' import crnn.onnx --patch-step 4
    refuses 1 'give -p' crnn-model import "$NETWORKS/tagger.onnx" m.bin
    for file in crnn.onnx int8.tflite; do
        head -c 900 "$NETWORKS/$file" >"$file"
        NETWORKS=. refuses 1 'cut short' import "$file"
    done
    printf 'PK\3\4 and so on' >saved.ckpt
    refuses 1 'a PyTorch checkpoint' crnn-model import saved.ckpt m.bin
    [[ ! -e m.bin ]]
    import square.onnx --input-axes 11ft
    import unclear.onnx --score-type logits
    import two-heads.onnx --scores b
}

@test "class files are read as people save them" {
    named() {
        crnn-model import -p gpvad --bands 8 --class-file "$1" "$NETWORKS/int8.tflite" "$2"
    }
    printf 'Dog\nChicken, rooster\nCafé\n' >plain
    named plain want.bin
    crnn-model info want.bin | grep -cx $'class\tChicken, rooster'
    for text in \
        '\xef\xbb\xbfLabel\r\n\r\n Dog \r\n"Chicken, rooster"\r\nCafé' \
        'index,mid,display_name\n0,/m/1,Dog\n1,/m/2,"Chicken, rooster"\n2,/m/3,Café\n' \
        '0,/m/1,Dog\n1,/m/2,"Chicken, rooster"\n2,/m/3,Café\n' \
        'My classes\r\nDisplay Name;Index\r\nCafé;2\r\n;\r\nChicken, rooster;1\r\nDog;0\r\n'; do
        printf '%b' "$text" >saved
        named saved got.bin
        cmp want.bin got.bin
    done
    named <(cat plain) got.bin
    cmp want.bin got.bin
    printf 'Dog\nCat\nDog\n' >twice
    refuses 1 'twice:3: class Dog is named twice' named twice got.bin
    printf 'index,display_name\n0,Dog\n1,Cat\n3,Owl\n' >gap
    refuses 1 'no row has the index 2' named gap got.bin
}

@test "no input is overwritten, and an edited model keeps its mode" {
    cp "$NETWORKS"/{external.onnx,weights.data} .
    chmod u+w external.onnx weights.data
    printf 'a\nb\nc\n' >names
    for output in external.onnx weights.data names; do
        refuses 1 input crnn-model import -p gpvad --bands 8 --score-type logits \
            --class-file names external.onnx "$output"
    done
    cmp weights.data "$NETWORKS/weights.data"
    import int8.tflite
    refuses 1 input crnn-model export m.bin ./m.bin
    crnn-model settings m.bin raw >table.tsv
    refuses 1 input crnn-model store -o table.tsv m.bin raw table.tsv
    chmod 600 m.bin
    crnn-model default m.bin median
    has $'^profile\tmedian\tdefault'
    [[ $(stat -c %a m.bin) == 600 ]]
}

@test "the AudioSet networks give their reference scores, from the audio" {
    needs_shared
    for each in yamnet:yamnet/yamnet.tflite yamnet:yamnet/yamnet.onnx gpvad:gpvad/gpvad.onnx \
        efficientat:mn04/mn04.onnx; do
        file=$PRETRAINED/${each#*:}
        crnn-model import -p "${each%:*}" --class-file "${file%/*}/classes.txt" "$file" m.bin
        has $'^output\tembedding'
        [[ $(grep -c 'transpose' summary) == 0 ]]
        wav2mel -m m.bin "${file%/*}/input.wav" | crnn-fwd -m m.bin | frames2txt | tail -n +2 |
            near 1e-4 <(tr ' ' '\t' <"${file%/*}/scores.txt")
    done
}

# With a copy of the filter, so that the model is installed in the test's folder.
make_yamnet() {
    mkdir -p bin
    cp -n "$(command -v crnn-model)" bin
    env -u MAKEFLAGS make -s --no-print-directory -C "$REPO" yamnet FILTERS= BIN="$PWD/bin" "$@"
}

@test "make yamnet installs a file that was fetched by hand where -m finds it" {
    needs_shared
    mkdir "it's \$here"
    cp "$PRETRAINED"/yamnet/{yamnet.tflite,yamnet_class_map.csv} "it's \$here"
    make_yamnet FROM="$PWD/it's \$here/yamnet.tflite"
    bin/crnn-model info yamnet.bin | grep ^class | cut -f 2 | cmp - "$PRETRAINED/yamnet/classes.txt"
}

@test "make yamnet fetches both files, and takes only those with the right checksums" {
    needs_shared
    command -v curl || skip "curl is missing"
    export YAMNET_SITE=file://$PWD/site
    network=site/$(sed -n 's/^network_path=//p' "$REPO/pipelines/yamnet.sh")
    classes=site/$(sed -n 's/^classes_path=//p' "$REPO/pipelines/yamnet.sh")
    run -2 make_yamnet
    [[ $output == *'cannot fetch'*FROM=file* ]]
    install -D "$PRETRAINED/yamnet/yamnet.tflite" "$network"
    install -D "$PRETRAINED/yamnet/classes.txt" "$classes"
    run -2 make_yamnet
    [[ $output == *'yamnet_class_map.csv: its checksum is wrong'* ]]
    [[ ! -e share/sedpipe/models/yamnet.bin ]]
    install "$PRETRAINED/yamnet/yamnet_class_map.csv" "$classes"
    make_yamnet TO="$PWD/mine"
    crnn-model info mine/yamnet.bin | grep -c '^class' | grep -x 521
}
