# What the tests of events-cut and events-report share.

# table ROW...: an event list from rows whose fields are separated by bars.
table() {
    printf '%s\n' "$@" | tr '|' '\t'
}

# Two recordings of a sweep, so that no two moments are alike, and a list of their events.
make_recordings() {
    mkdir -p recordings/north
    sox -R -n -r 16000 -b 16 recordings/a.wav synth 20 sine 100-7000 vol 0.9
    sox -R -n -r 44100 -b 24 recordings/north/b.flac synth 12 sine 3000-200 vol 0.5
    table 'filename|onset|offset|event_label|confidence' 'a.wav|0.200|1.000|Dog|0.6' \
        'a.wav|5.000|7.000|Dog|0.9' 'a.wav|6.000|6.500|Cat|0.7' 'a.wav|19.000|20.000|Dog|0.3' \
        'north/b.flac|10.000|11.000|Cat|0.8' >events.tsv
}
