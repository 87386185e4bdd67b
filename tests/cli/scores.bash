# Small inputs for the tests of scoring, tuning and the experiments.

# rows "A B C" ...: a line of tab-separated fields for each argument.
rows() {
    printf '%s\n' "$@" | tr ' ' '\t'
}

events() {
    rows "filename onset offset event_label" "$@"
}

# figure NAME: its value in the scores on stdin.
figure() {
    awk -F '\t' -v name="$1" '$1 == name { print $2 }'
}

# near VALUE WANTED TOLERANCE
near() {
    echo "$1 against $2"
    awk -v a="$1" -v b="$2" -v most="$3" 'BEGIN { exit !(a != "" && a - b <= most && b - a <= most) }'
}

# Writes truth.tsv and a folder of score files. Each of 20 clips has a Dog, scored near 0.8 with
# dropouts, and a Cat, scored near 0.3 above a noise that would hide it from a threshold of 0.5.
noisy_scores() {
    mkdir scores
    rows "filename onset offset event_label" >truth.tsv
    awk -v OFS='\t' 'function noise() { return (seed = (seed * 75 + 74) % 65537) / 65537 }
    BEGIN {
        for (clip = 10; clip < 30; clip++) {
            file = "scores/c" clip ".tsv"
            print "onset", "offset", "Cat", "Dog" >file
            for (f = 0; f < 150; f++) {
                cat = (f >= 80 && f < 80 + clip) * 0.25 + noise() * 0.1
                dog = (f >= clip && f < clip + 40 && f % 16 != 7) * 0.7 + noise() * 0.2
                print f * 0.064, (f + 1) * 0.064, cat, dog >file
            }
            close(file)
            print "c" clip ".wav", 80 * 0.064, (80 + clip) * 0.064, "Cat" >>"truth.tsv"
            print "c" clip ".wav", clip * 0.064, (clip + 40) * 0.064, "Dog" >>"truth.tsv"
        }
    }'
}

tiny_bank() {
    mkdir -p bank/foreground/{Beep,Hiss} bank/background/hum
    sox -R -n -r 16000 bank/foreground/Beep/a.wav synth 0.6 sine 900 gain -6
    sox -R -n -r 16000 bank/foreground/Hiss/a.wav synth 0.6 whitenoise gain -6
    sox -R -n -r 16000 bank/background/hum/a.wav synth 3 brownnoise gain -20
}
