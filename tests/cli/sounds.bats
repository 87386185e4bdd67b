# make sounds and the bank made from them, on packages made here. Nothing is downloaded.
load common
load pipelines

# package NAME: tree/ as a package that is already downloaded.
package() {
    command -v dpkg-deb >/dev/null || skip "dpkg-deb is missing"
    mkdir -p tree/{DEBIAN,usr/share/doc/"$1"} build/model/sounds/packages
    printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: A <a@example.org>\nDescription: x\n' \
        "$1" >tree/DEBIAN/control
    echo "terms of $1" >"tree/usr/share/doc/$1/copyright"
    chmod 755 tree/DEBIAN
    dpkg-deb --build tree "build/model/sounds/packages/$1.deb"
}

# sounds ROW...: gathers the rows of a table, whose fields are given with blanks between them.
sounds() {
    printf '%s\n' 'package set kind files' "$@" | tr ' ' '\t' >sounds.tsv
    project_make sounds SOUNDS_TABLE="$PWD/sounds.tsv"
}

seconds() {
    xargs -d '\n' soxi -D <"build/model/sounds/$1.list" | xargs printf '%.1f\n' | paste -s -d ' '
}

@test "music is cut every 10 s and talk at its pauses, as 16 kHz mono, and only once" {
    mkdir -p tree/usr/share/{music,voices}
    sox -R -n -r 44100 -c 2 "tree/usr/share/music/it's a song.ogg" synth 23 sine 440 gain -6
    sox -R -n -r 22050 tree/usr/share/voices/a.flac synth 1.5 sine 300 gain -6 pad 0.5@1
    package game
    sounds 'game score music .*/(music|songs)/.*' 'game train talk .*/voices/.*'
    [[ $(seconds score/music/game) == '10.0 10.0 3.0' && $(seconds train/talk/game) == '1.0 0.5' ]]
    piece=$(head -n 1 build/model/sounds/score/music/game.list)
    [[ $(soxi -r "$piece") == 16000 && $(soxi -c "$piece") == 1 ]]
    grep -x 'terms of game' build/model/sounds/copyright/game
    sounds 'game score music .*/(music|songs)/.*' >again
    run -1 grep making again
    run -2 sounds 'game train music .*/effects/.*'
    [[ $output == *'game: no audio file matches'* && ! -e build/model/sounds/train/music/game.list ]]
}

@test "the bank sorts music, talk and effects by what the teacher heard in them" {
    mkdir -p corpus/{foreground/Dog,background,distractor} sounds/train/{music,talk,effects}/p
    touch corpus/foreground/Dog/a.ogg sounds/train/music/p/{plain,bell}.wav sounds/train/talk/p/{word,beep}.wav \
        sounds/train/effects/p/{thud,bark,yelp,ping,rap}.wav
    for kind in music talk effects; do find sounds/train/$kind/p -type f >sounds/train/$kind/p.list; done
    events() { printf 'sounds/train/%s.wav\t0\t1\t%s\n' "$@"; }
    events music/p/plain Music music/p/bell Music music/p/bell Alarm talk/p/word Speech effects/p/bark Dog \
        effects/p/bark Dog effects/p/yelp Dog effects/p/rap Knock >sounds/heard.tsv
    events effects/p/yelp Cat effects/p/ping Doubtful | cat sounds/heard.tsv - >sounds/suspected.tsv
    printf '%s\t1\t%s\n' folder label foreground/Dog '' distractor/door Knock >kinds.tsv
    bash "$REPO/pipelines/model/bank.sh" corpus sounds kinds.tsv bank sounds/train/*/p.list >made
    printf 'bank/%s\n' background/music/p/plain.wav distractor/{door/p-effects/rap,effects/p/thud,music/p/plain}.wav \
        foreground/{Dog/a.ogg,Dog/p-effects/bark.wav,talk/p/word.wav} | diff - <(grep -v /sirens/ made)
    [[ bank/background/music/p/plain.wav -ef sounds/train/music/p/plain.wav ]]
    [[ $(soxi -D bank/distractor/sirens/generated/square-600-1.5.wav) == 5.000000 ]]
}

@test "no package is both trained and scored on" {
    tail -n +2 "$REPO/pipelines/recipes/sounds.tsv" | cut -f 1,2 | sort -u | cut -f 1 | uniq -d | diff /dev/null -
}
