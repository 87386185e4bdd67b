load common
load review

# browse PAGE STEPS: runs the JavaScript in the page, and prints what it prints. The browser's
# profile lasts for the test. See report-driver.js.
browse() {
    local line log driven=${1%.html}-driven.html
    {
        cat "$1"
        echo "<script>$(<"$BATS_TEST_DIRNAME/report-driver.js")"
        echo "async function steps() { $2 }</script>"
    } >"$driven"
    # Debian's chromium refuses to use its sandbox as root, which CI is.
    exec {log}< <(exec timeout 120 chromium --headless --no-sandbox --disable-gpu --mute-audio \
        --disable-background-networking --disable-component-update --no-first-run \
        --user-data-dir="$PWD/profile" --remote-debugging-pipe --enable-logging=stderr \
        --autoplay-policy=no-user-gesture-required --window-size=1400,900 "$driven" \
        2>&1 3<>commands 4>/dev/null)
    line=$(grep -m 1 -o 'printed:[%0-9a-f]*' <&"$log")
    printf '{"id":1,"method":"Browser.close"}\0' >commands
    cat <&"$log" >/dev/null
    line=${line#printed:}
    printf '%b' "${line//%/\\x}"
}

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    [[ $BATS_TEST_DESCRIPTION != "in a browser"* ]] || command -v chromium >/dev/null ||
        skip "chromium is not installed"
    mkfifo commands
    make_recordings
}

# Events around midnight: with a clock column, with a time in the name, and with neither.
clocked_events() {
    table 'filename|onset|offset|event_label|onset_time|presence' \
        'x.wav|10|12|Dog|2024-05-01T23:10:00|' 'x.wav|3000|3030|Dog|2024-05-01T23:59:50|' \
        'x.wav|3100|3101|Dog|2024-05-02T00:01:30|0' 'y_20240503_061500.wav|60|61.5|=Cat||1' \
        'z.wav|7300|7304|Dog||'
}

@test "totals split an event's seconds over its hours, and leave out what was rejected" {
    clocked_events | events-report --totals totals.tsv
    table 'hour|event_label|events|seconds' '2024-05-01T23:00|Dog|2|12.000' \
        '2024-05-02T00:00|Dog|0|20.000' "2024-05-03T06:00|'=Cat|1|1.500" '02:00|Dog|1|4.000' |
        diff - totals.tsv
}

@test "inputs and edited tables are not replaced" {
    cp events.tsv kept.tsv
    refuses 1 "events.tsv" events-report -o events.tsv events.tsv
    refuses 1 "a.wav" events-report -o recordings/a.wav events.tsv recordings
    refuses 1 "--force" events-report --totals kept.tsv events.tsv
    cmp events.tsv kept.tsv
    [[ $(soxi -D recordings/a.wav) == 20.000000 ]]
}

@test "the page is the same for any threads, and refers to no network" {
    events-report -j 1 -o one.html events.tsv recordings
    events-report -j 3 -o three.html events.tsv recordings
    cmp one.html three.html
    run ! grep -E 'https?://' one.html
}

@test "missing recordings fail the run only if recordings were named" {
    table 'gone.wav|1|2|Dog|1' >>events.tsv
    refuses 0 "gone.wav: no such recording" bash -c 'cd recordings && events-report ../events.tsv'
    refuses 1 "gone.wav: no such recording" events-report -o page.html events.tsv recordings
    [[ $(grep -c 'id="sound-' page.html) == 5 ]]
}

@test "in a browser, keys give verdicts that the other filters read" {
    events-report -o page.html events.tsv recordings
    browse page.html 'press("a", "a", "u", "r"); relabelAs("Fox"); relabelAs("cat"); press("s");
        await printBlob()' >verdicts.tsv
    table 'filename|onset|offset|event_label|presence' 'a.wav|0.200|1.000|Dog|0' \
        'a.wav|0.200|1.000|Cat|1' 'a.wav|5.000|7.000|Dog|1' 'a.wav|6.000|6.500|Cat|0' \
        'a.wav|6.000|6.500|Fox|1' 'north/b.flac|10.000|11.000|Cat|0' | diff - verdicts.tsv

    table 'filename|duration' 'a.wav|20' 'north/b.flac|12' >durations.tsv
    cut -f 1-4 events.tsv >system.tsv
    psds-score -r verdicts.tsv -d durations.tsv system.tsv >scores
    # Of the three accepted events, the list has one right, among its five.
    grep -qx $'collar_f1_micro\t0.250000' scores

    events-report -o again.html events.tsv verdicts.tsv recordings
    browse again.html 'press("s"); await printBlob()' | sort | diff - <(sort verdicts.tsv)
}

@test "in a browser, verdicts come back from a saved table and from the last visit" {
    events-report -o page.html events.tsv recordings
    browse page.html 'press("r"); relabelAs("Fox"); press("s"); const saved = lastBlob;
        press("u", "u"); print(texts("#progress"));
        await loadFile(new Blob(["a,b\n"])); print(texts("#message"));
        await loadFile(new Blob([saved, "other.wav\t1.000\t2.000\tOwl\t1\n"]));
        print(texts(".relabelled .heading .name")); await pause(700)' >out
    [[ $(sed -n 1p out) == '0 accepted · 0 rejected · 5 to review' ]]
    [[ $(sed -n 2p out) == 'verdicts.tsv: not as this page saves'* && $(sed -n 3p out) == 'Cat → Fox' ]]
    browse page.html 'print(texts("#progress")); press("s"); await printBlob()' >out
    [[ $(head -n 1 out) == '1 accepted · 1 rejected · 3 to review' ]]
    grep -qx $'other.wav\t1.000\t2.000\tOwl\t1' out
}

@test "in a browser, an event shows and plays its own sound, from the page or the recording" {
    sox -R -n -r 44100 -b 16 'tone #1.wav' synth 1 sine 2000 vol 0.05 pad 30 5
    table 'filename|onset|offset|event_label' 'tone #1.wav|30|31|Beep' >tone.tsv
    events-report -o inside.html tone.tsv
    browse inside.html 'press(" "); await until(() => audio.currentTime > 0); await printBlob()' >heard.wav
    [[ $(soxi -D heard.wav) == 2.000000 ]]
    sox heard.wav -n trim 0.6 0.8 stat 2>&1 | awk '/Rough/ { exit !($3 > 1900 && $3 < 2100) }'

    mkdir pages
    events-report --audio 0 -o pages/linked.html tone.tsv
    browse pages/linked.html 'const pen = find(".card canvas").getContext("2d");
        const green = (x, y) => pen.getImageData(x, y, 1, 1).data[1];
        print(green(64, 21) > 200, green(64, 40), green(10, 21));
        press(" "); await until(() => !playing);
        print(Math.floor(audio.played.start(0) * 2), audio.currentTime >= 31.5 && audio.currentTime < 35)' >out
    printf '%s\n' 'true 0 0' '59 true' | diff - out
}

@test "in a browser, the timeline and the tables choose events, and totals are the filter's" {
    clocked_events >clocked.tsv
    events-report -o page.html --totals totals.tsv clocked.tsv
    browse page.html 'print(texts("#days tbody th"), texts("#hours tbody td:last-child"));
        dragTimeline(0.7, 1); print(texts(".card .heading"));
        find("#days tbody tr").cells[24].click(); print(texts("#position"));
        find("#save-totals").click(); await printBlob()' >out
    printf '%s\n' '2024-05-01,2024-05-03 2,1' '=Cat' '1 of 2' | cat - totals.tsv | diff - out
}

@test "in a browser, names stay text and keep their bytes" {
    local file=$'</script><b>caf\xc3\xa9 "1".wav' class='=<img src=x onerror=print(1)>&amp;'
    table 'filename|onset|offset|event_label|presence' "\"${file//\"/\"\"}\"|1.000|2.000|'$class|1" >odd.tsv
    events-report -o page.html odd.tsv
    browse page.html 'print(texts("img, b").length); texts(".card .name").slice(0, 2).map(t => print(t));
        press("s"); await printBlob()' >out
    printf '%s\n' 0 "$class" "$file" | cat - odd.tsv | diff - out
}

@test "in a browser, names of any bytes read back from a table of verdicts" {
    events-report -o page.html events.tsv recordings
    browse page.html 'let seed = 1, same = 0;
        const pieces = [..."a\t\r\n\"\x27=-# \xff"];
        const piece = () => pieces[(seed = seed * 48271 % 2147483647) % pieces.length];
        for (let i = 0; i < 2000; i++) {
            const name = Array.from({length: 1 + i % 5}, piece).join("");
            const rows = parseVerdicts(toTable([VERDICT_COLUMNS, [toCell(name), 1, 2, toCell(name), 0]]));
            same += rows.length === 1 && rows[0].clip === name && rows[0].name === name;
        }
        print(same)' | grep -x 2000
}

# bats test_tags=long
@test "in a browser, 100000 events make a page of bounded size that answers at once" {
    awk 'BEGIN { print "filename\tonset\toffset\tevent_label\tconfidence"
        for (i = 0; i < 100000; i++)
            printf "a.wav\t%.4f\t%.4f\tc%d\t%.5f\n", i / 6000, i / 6000 + 0.1, i % 30, i / 1e5 }' >many.tsv
    events-report -c 0.1 --audio 1 -o page.html many.tsv recordings
    (($(wc -c <page.html) < 40000000))
    browse page.html 'print(texts("#position"), texts(".card canvas").length);
        const began = performance.now(); press(..."arararararararararar", "End");
        print(texts("#progress"), texts("#position"), performance.now() - began < 10000)' >out
    printf '%s\n' '1 of 100,000 24' \
        '10 accepted · 10 rejected · 99,980 to review 100,000 of 100,000 true' | diff - out
}
