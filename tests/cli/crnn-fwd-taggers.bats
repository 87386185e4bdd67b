#!/usr/bin/env bats
# Models that give one frame per patch or per clip.
load common

# tagger OUT WINDOW STEP FILL: a model whose one score is the mean of its window's features, each
# divided by 100.
tagger() {
    crnn-model new -a tiny --classes mean base.bin
    crnn-model info --json base.bin | perl -MJSON::PP -e '
        my $model = decode_json(<STDIN>);
        @$model{qw(window patch_step pooling)} = ($ARGV[0] + 0, $ARGV[1] + 0, "mean");
        $model->{fill_window} = $ARGV[2] eq "fill" ? \1 : \0;
        $model->{scaling} = {kind => "fixed", offset_db => -50, range_db => 100};
        $model->{nodes} = [{name => "in", op => "input", inputs => []},
            {name => "mean", op => "reduce_mean", inputs => ["in"], axes => [0, 1]}];
        $model->{outputs} = {posteriors => "mean"};
        my $table = encode_json({__metadata__ => {sedpipe => encode_json($model)}});
        print pack("Q<", length $table), $table' "$2" "$3" "$4" >tagger.safetensors
    crnn-model import tagger.safetensors "$1"
}

# ramp FRAMES: a clip in which frame i has the value i / 10 - 50 in every band.
ramp() {
    awk -v frames="$1" -v OFS='\t' 'BEGIN {
        printf "filename\tonset\toffset"; for (b = 0; b < 128; b++) printf "\t%d", b; print ""
        for (i = 0; i < frames; i++) {
            printf "a\t%.3f\t%.3f", i * 0.016, (i + 1) * 0.016
            for (b = 0; b < 128; b++) printf "\t%.1f", i / 10 - 50
            print "" } }' | txt2frames -m base.bin
}

rows() {
    frames2txt | awk 'NR > 1 { printf "%s-%s:%.4f ", $2, $3, $4 }'
}

@test "a patch's frame lies in its middle, and the last patch is filled with silence" {
    tagger patches.bin 20 10 fill
    [[ $(ramp 35 | crnn-fwd -m patches.bin | rows) == \
        '0.000-0.240:0.0095 0.240-0.400:0.0195 0.400-0.544:0.0202 ' ]]
    [[ $(ramp 30 | crnn-fwd -m patches.bin | rows) == '0.000-0.240:0.0095 0.240-0.464:0.0195 ' ]]
    [[ $(ramp 5 | crnn-fwd -m patches.bin | rows) == '0.000-0.064:0.0005 ' ]]
}

@test "patches give the same scores in any run, live, and on any number of threads" {
    tagger patches.bin 20 10 fill
    ramp 990 >a.mel
    crnn-fwd -j 1 -m patches.bin a.mel | frames2txt >offline.tsv
    crnn-fwd -j 3 -m patches.bin a.mel | frames2txt | cmp - offline.tsv
    crnn-fwd --live -m patches.bin a.mel | frames2txt | cut -f 2,4 | cmp - <(cut -f 2,4 offline.tsv)
    awk 'NR > 1 { wrong += ($4 - (10 * (NR - 2) + 9.5) / 1000) ^ 2 > 1e-10 }
        END { exit wrong || NR != 99 }' offline.tsv
}

@test "a clip tagger takes a short clip as it is, and moves its last window back" {
    tagger clips.bin 101 100 keep
    [[ $(ramp 11 | crnn-fwd -m clips.bin | rows) == '0.000-0.160:0.0050 ' ]]
    [[ $(ramp 101 | crnn-fwd -m clips.bin | rows) == '0.000-1.600:0.0500 ' ]]
    [[ $(ramp 130 | crnn-fwd -m clips.bin | rows) == '0.000-1.600:0.0500 1.600-2.064:0.0790 ' ]]
}

@test "what a model cannot give is refused" {
    tagger patches.bin 20 10 fill
    ramp 5 >a.mel
    refuses 1 'patches.bin: it has no embedding' crnn-fwd -m patches.bin --emit embedding a.mel
    refuses 1 'no attention' crnn-fwd -m patches.bin --pooling attention a.mel
    refuses 1 'no logits' crnn-fwd -m patches.bin --temperature 2 a.mel
}
