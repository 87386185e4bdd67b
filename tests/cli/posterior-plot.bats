load common
load post

# bars COLOUR: "x width" of each event's bar, with x from the time axis's start.
bars() {
    awk -F "'" -v colour="$1" '
        /^<rect x/ && $10 == "none" { start = $2 }
        /^<rect x/ && $10 == colour && $12 == 1 && n++ { x[n] = $2; width[n] = $6 }
        END { for (i = 2; i <= n; i++) printf "%g %g;", x[i] - start, width[i] }'
}

@test "events and references lie at their times, also in a zoom" {
    posteriors 0 0 1 1 1 0 0 0 0 0 >p
    printf 'filename\tonset\toffset\tevent_label\nx.wav\t0.25\t0.6\tA\n' >strong.tsv
    posterior-plot -c A -r strong.tsv -e strong.tsv p >plot.svg
    [[ $(bars '#0072b2' <plot.svg) == '200 300;' ]]
    [[ $(bars '#d55e00' <plot.svg) == '250 350;' && $(bars '#444' <plot.svg) == '250 350;' ]]
    [[ $(posterior-plot -c A --from 0.4 --to 0.6 p | bars '#0072b2') == '0 500;' ]]
}

@test "a plot with odd names and a spectrogram renders" {
    sox -n -r 16000 -b 16 $'<a&\t\xff.wav' synth 0.5 sine 440 vol 0.5
    crnn-model new -a tiny --classes '<b>,犬' m.bin
    wav2mel ./*.wav | tee mel | crnn-fwd -m m.bin >p
    posterior-plot -n '"&' -o plot.svg mel p
    grep -F '&lt;a&amp;\x09\xff.wav' plot.svg
    grep -F 'frequency (Hz' plot.svg
    rsvg-convert plot.svg >plot.png
    grep -o -m 1 'base64,[^'\'']*' plot.svg | cut -c 8- | base64 -d | grep -qa IEND
}

@test "an hour stays small, and a short event in it visible" {
    awk -v OFS='\t' 'BEGIN {
        print "onset", "offset", "A"
        for (i = 0; i < 36000; i++) print i / 10, (i + 1) / 10, i == 18000 ? 1 : sin(i) ^ 2 / 4
    }' | txt2frames | posterior-plot >plot.svg
    (($(wc -c <plot.svg) < 50000))
    [[ $(bars '#0072b2' <plot.svg) == '500 1;' ]]
    grep -F '>0:30:00<' plot.svg
}

@test "clips are picked by name, and what is not there is refused" {
    { scores a/x.wav 0 && scores b/x.wav 0 && scores c/y.wav 1; } | txt2frames >p
    posterior-plot --clip y p | grep -F '>c/y.wav<'
    posterior-plot --clip b/x.wav p | grep -F '>b/x.wav<'
    refuses 1 'several clips go by "x"' posterior-plot --clip x p
    refuses 1 'no clip is called "z"' posterior-plot --clip z p
    refuses 1 'class "C"' posterior-plot -c C -o plot.svg p
    refuses 1 'nothing to draw' posterior-plot --from 5 -o plot.svg p
    refuses 2 'before --to' posterior-plot --from 2 --to 1 p
    [[ ! -e plot.svg ]]
    cp p kept
    run -1 posterior-plot -o p p
    cmp p kept
}
