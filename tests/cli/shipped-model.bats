# What models/README.md promises of the shipped models.
load common
load pipelines
load scores
load train

# Both pipelines' events in the named audio, by both models, without the headers.
events_in() {
    local model
    for model in mpr.bin home.bin; do
        wav2mel "$@" | crnn-fwd -m $model >scores.post
        thresh-events scores.post | tail -n +2
        posterior-smooth scores.post | thresh-events | tail -n +2
    done
}

# card ROW COLUMN: a figure from the card's first table.
card() {
    awk -F ' *[|] *' -v row="$1" -v column="$2" '$2 == row { print $(column + 2); exit }' \
        "$REPO/models/README.md"
}

@test "a minute of silence, hiss, rumble or mains hum has no event" {
    mkdir quiet
    local synth=(sox -R -n -r 16000 -b 16 -c 1)
    sox -D -n -r 16000 -b 16 -c 1 quiet/silence.wav trim 0 60
    "${synth[@]}" quiet/hiss.wav synth 60 whitenoise gain -55
    "${synth[@]}" quiet/rumble.wav synth 60 brownnoise lowpass 200 gain -25
    "${synth[@]}" quiet/hum50.wav synth 60 sine 50 synth sine mix 150 gain -30
    "${synth[@]}" quiet/hum60.wav synth 60 sine 60 synth sine mix 120 gain -30
    events_in quiet >events
    diff /dev/null events
}

@test "a smoke alarm is an alarm, loud or faint" {
    local gain
    for gain in -6 -45; do
        sox -R -n -r 16000 -b 16 -c 1 beeps.wav synth 0.5 sine 3150 pad 0 0.5 repeat 2 pad 1 1 repeat 1 gain $gain
        events_in beeps.wav | cut -f 4 >labels
        [[ $(sort -u labels) == Alarm_bell_ringing && $(wc -l <labels) -ge 4 ]]
    done
}

@test "make demo finds the speech and the alarm, and draws them" {
    project_make demo >events.tsv
    cut -f 4 events.tsv | tail -n +2 | sort -u | diff - <(printf '%s\n' Alarm_bell_ringing Speech)
    holds "$(psds-score -r build/demo/scene/strong.tsv events.tsv | figure segment_f1) >= 0.8"
    rsvg-convert build/demo/scene.svg >scene.png
}

@test "the card's scores are the model's" {
    needs_shared
    local dev=$SEDPIPE_SHARED/corpus/dev
    wav2mel "$dev/scenes" | crnn-fwd >scenes.post
    psds-score -r "$dev/strong.tsv" scenes.post >bare.tsv
    posterior-smooth scenes.post | psds-score -r "$dev/strong.tsv" >smoothed.tsv
    wav2mel "$dev/recordings" | crnn-fwd | thresh-events | psds-score -w "$dev/weak.tsv" >tags.tsv
    local most=0.0029 # other CPUs may round a few decisions the other way
    near "$(figure psds1 <smoothed.tsv)" "$(card PSDS1 3)" $most
    near "$(figure psds2 <smoothed.tsv)" "$(card PSDS2 3)" $most
    near "$(figure collar_f1 <bare.tsv)" "$(card 'Collar F1' 1)" $most
    near "$(figure tag_f1 <tags.tsv)" "$(card 'Tag F1 of the recordings' 1)" $most
    wav2mel "$dev/scenes" | crnn-fwd -m home.bin | psds-score -r "$dev/strong.tsv" >home.tsv
    near "$(figure psds1 <home.tsv)" "$(card PSDS1 4)" $most
}
