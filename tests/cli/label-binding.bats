load common
load scores

# Two sites with a recording of the same name, and the posteriors of the first.
two_sites() {
    mkdir "$1" "$2"
    sox -R -n -r 16000 "$1/rec1.wav" synth 2 sine 900 gain -6
    sox -R -n -r 16000 "$2/rec1.wav" synth 2 whitenoise gain -6
    wav2mel "$1" | tee site.mel | crnn-fwd >site.post
}

# references_for NAME...: how many of these clips' labels are taken for those of site.post.
references_for() {
    events "${@/%/ 0 1 Dog}" >labels.tsv
    psds-score --allow-missing -r labels.tsv site.post | figure references
}

@test "labels for another site's recording do not bind" {
    two_sites north south
    events 'south/rec1.wav 0 1 Dog' >south.tsv
    refuses 1 'north/rec1.wav is another recording' psds-score -r south.tsv site.post
    refuses 1 'another recording' crnn-train --architecture tiny --steps 1 -s south.tsv -o m.bin site.mel
    refuses 1 'no row is about' posterior-plot -r south.tsv site.post
    events "$PWD/south/rec1.wav 0 1 Dog" >south.tsv
    refuses 1 'another recording' psds-score -r south.tsv site.post
    rm -r south
    [[ $(references_for south/rec1.wav north/rec1.wav) == 1 ]]
    events 'south/rec1.wav 0 1 Dog' 'north/rec2.wav 0 1 Dog' >both.tsv
    refuses 1 'no events in the clips' psds-score --allow-missing -r both.tsv site.post
}

@test "labels bind after a move or a copy, but not for a folder of the same series" {
    two_sites siteA other
    cp -r siteA copy
    local name
    for name in audio/rec1.wav 'C:\data\rec1.wav' /gone/siteB/rec1.wav copy/rec1.wav siteA/rec1; do
        [[ $(references_for "$name") == 1 ]]
    done
    events 'siteB/rec1.wav 0 1 Dog' >b.tsv
    refuses 1 'another recording' psds-score -r b.tsv site.post
}

@test "a lone label file is not taken for a clip if it is named after another" {
    two_sites a b
    cp b/rec1.wav a/owls.wav
    rows '0 1 Dog' | tee 'Labels 1.txt' rec2.txt >owls.txt
    [[ $(psds-score -r 'Labels 1.txt' site.post | figure references) == 1 ]]
    refuses 1 'named after another recording than rec1.wav' psds-score -r owls.txt site.post
    refuses 1 'named after another recording than rec1.wav' psds-score -r rec2.txt site.post
    [[ $(psds-score -r - site.post <rec2.txt | figure references) == 1 ]]
    refuses 1 'rec2' events-cut -o cuts rec2.txt a/rec1.wav
    cp rec2.txt rec3.txt # two annotators' files, and no recording
    [[ $(psds-score -r rec2.txt rec3.txt | figure collar_f1_micro) == 1.000000 ]]
}

@test "soft labels score 1 against a copy, and other detections keep their faint rows" {
    rows 'filename onset offset event_label confidence' 'a 1 2 Owl 0.9' 'a 5 6 Owl 0.1' >soft.tsv
    cp soft.tsv copy.tsv
    [[ $(psds-score -r soft.tsv copy.tsv | figure collar_f1_micro) == 1.000000 ]]
    [[ $(psds-score -r soft.tsv <copy.tsv | figure collar_f1_micro) == 1.000000 ]]
    sed -i 's/0\.1$/0.2/' copy.tsv
    [[ $(psds-score -r soft.tsv copy.tsv | figure detections) == 2 ]]
}

@test "--min-confidence holds for our own lists too" {
    rows '1 2 Owl_0.90' '5 6 Owl_0.30' | tr _ ' ' >a.txt
    [[ $(psds-score -r a.txt a.txt | figure references) == 2 ]]
    [[ $(psds-score --min-confidence 0.4 -r a.txt a.txt | figure references) == 1 ]]
}

@test "--default-label tells score files from events without labels" {
    noisy_scores
    psds-score -r truth.tsv scores >plain
    psds-score --default-label Dog -r truth.tsv scores | diff - plain
    mkdir found
    rows 'onset offset channel' '0 1 1' '3 4 1' >found/a.tsv
    events 'a 0 1 Dog' 'a 3 4 Dog' >a.tsv
    [[ $(psds-score --default-label Dog -r a.tsv found | figure collar_f1_micro) == 1.000000 ]]
}

@test "a plot or a model does not replace labels or a recording" {
    two_sites a b
    events 'rec1.wav 0 1 Dog' | tee labels.tsv >mine.TSV
    refuses 1 'mine.TSV: is a table or a recording' posterior-plot -o mine.TSV site.post
    refuses 1 'is a table' psds-score -r labels.tsv --roc mine.TSV site.post
    refuses 1 'is a table' crnn-model new -a tiny --classes Dog b/rec1.wav
    cmp labels.tsv mine.TSV
}
