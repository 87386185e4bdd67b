# The service on loopback: stand-ins for the microphone, a real ffmpeg, and a broker of our own.
# shellcheck disable=SC2016,SC2154
load common
load post
load pipelines

setup() {
    set -o pipefail
    cd "$BATS_TEST_TMPDIR" || return
    export TMPDIR=$PWD XDG_RUNTIME_DIR=
    started=()
    # Every score is 0.5, so with a threshold of 0.4 all audio is one event.
    crnn-model new -a tiny --classes sound zero.bin
    printf '%s\n' 'model = zero.bin' 'threshold = 0.4' >hall.conf
    sox -R -n -r 16000 -b 16 -t s16 noise.raw synth 1.024 whitenoise vol 0.3
    mkdir tools
    PATH=$PWD/tools:$PATH:/usr/sbin
}

kill_now() {
    { kill -KILL "$1" && wait "$1"; } 2>/dev/null || true
}

teardown() {
    local process
    for process in $(jobs -p); do
        [[ " ${started[*]} " != *" $process "* ]] || kill_now "$process"
    done
    tail -n 30 lines messages broker.log heard 2>/dev/null || true
}

# microphone SCRIPT: what arecord does. It may call `pace`, which plays noise for ever in real time.
microphone() {
    printf '%s\n' '#!/bin/bash' 'echo >>openings' \
        'pace() { while head -c 3200 noise.raw; do sleep 0.1; done; }' "$1" >tools/arecord
    chmod +x tools/arecord
}

background() {
    "$@" 3>&- &
    started+=($!)
}

start_service() {
    background sedpipe-listen "$@" hall.conf >lines 2>messages
    service=$!
}

# eventually COMMAND...: waits until it succeeds, for at most a minute.
eventually() {
    local tries
    for ((tries = 0; tries < 1200; tries++)); do
        "$@" && return
        sleep 0.05
    done
    false
}

# story: each line's state, or else its type.
story() {
    jq -r '.state // .type' lines | paste -s -d ' '
}

story_starts() {
    [[ $(story) == "$1"* ]]
}

# tree PID: it and all its descendants.
tree() {
    local child
    echo "$1"
    for child in $(pgrep -P "$1"); do tree "$child"; done
}

is_gone() {
    ! ps -o stat= -p "$1" | grep -qv Z
}

# The first free port from a random one on.
free_port() {
    local port=$((20000 + RANDOM % 10000))
    while grep -qs ":$(printf %04X "$port") " /proc/net/tcp{,6}; do port=$((port + 1)); done
    echo "$port"
}

is_listening() {
    grep -q "0100007F:$(printf %04X "$1") 00000000:0000 0A" /proc/net/tcp
}

PASSWORD='s3 cr#et "x'

use_broker() {
    command -v mosquitto >/dev/null || skip "mosquitto is not installed"
    port=$(free_port)
    mosquitto_passwd -c -b passwords ear "$PASSWORD"
    printf '%s\n' "listener $port 127.0.0.1" "password_file $PWD/passwords" "user $(id -un)" >broker.conf
    printf '%s\n' 'mqtt-host = 127.0.0.1' "mqtt-port = $port" 'mqtt-user = ear' "mqtt-password = $PASSWORD" >>hall.conf
}

start_broker() {
    background mosquitto -c broker.conf 2>>broker.log
    broker=$!
    eventually is_listening "$port"
    background mosquitto_sub -h 127.0.0.1 -p "$port" -u ear -P "$PASSWORD" -v -t '#' >heard
    subscriber=$!
}

last_heard() {
    [[ $(grep "^sedpipe/hall/$1 " heard | tail -n 1) == *" $2" ]]
}

@test "a source that dies or stalls is reported, and opened again" {
    microphone 'case $(wc -l <openings) in
        1) cat noise.raw; echo "unplugged" >&2; exit 1 ;;
        2) cat noise.raw; exec sleep 600 ;;
        *) pace ;;
    esac'
    start_service --dead-after 1
    eventually story_starts 'listening onset offset ended listening onset offset stalled listening onset'
    kill -HUP "$service"
    wait "$service"
    [[ $(story) == *'onset offset '* && $(jq -r .filename lines | sort -u) == hall ]]
    [[ $(<messages) == 'sedpipe-listen: hall: unplugged' ]]
}

@test "a source that cannot be opened is reported once, or fails --once" {
    microphone 'echo "no such card" >&2; exit 1'
    start_service
    eventually awk 'END { exit NR < 2 }' openings
    kill "$service"
    wait "$service"
    [[ $(story) == ended ]]
    run -1 sedpipe-listen --once hall.conf
    [[ $output == *'no such card'*'hall: the source failed' ]]
}

@test "MQTT: discovery, states, a broker's restart, and a stop that signals every process" {
    use_broker
    microphone pace
    start_service # before the broker
    eventually story_starts 'listening onset'
    for _ in first restarted; do
        [[ -z ${broker:-} ]] || { kill "$subscriber" "$broker" && wait "$broker"; }
        start_broker
        eventually last_heard availability online
        eventually last_heard class/sound ON
        eventually last_heard source listening
        eventually grep -q '^homeassistant/binary_sensor/sedpipe_hall/sound/config ' heard
    done
    sed -n 's|^homeassistant/binary_sensor/[^ ]* ||p' heard | jq -e '
        .state_topic == "sedpipe/hall/class/sound" and .unique_id == "sedpipe_hall_sound" and
        .availability[0].topic == "sedpipe/hall/availability" and .device.name == "hall"'
    mapfile -t processes < <(tree "$service")
    ps -ww -o args= -p "${processes[*]}" >process-list
    grep -q mosquitto_pub process-list
    kill -TERM "${processes[@]}" 2>/dev/null || true # some were only passing
    wait "$service"
    eventually last_heard availability offline
    last_heard class/sound OFF
    grep -Fx "sedpipe/hall/events $(grep '"type":"offset"' lines)" heard
    run -1 grep -F 'cr#et' process-list lines messages
    [[ -z $(find . -name 'sedpipe-*') ]]
}

@test "MQTT: a killed service leaves its will and no process; a wrong password is told" {
    use_broker
    start_broker
    microphone pace
    start_service
    eventually last_heard availability online
    eventually story_starts 'listening onset'
    mapfile -t processes < <(tree "$service")
    kill_now "$service"
    eventually last_heard availability offline
    for process in "${processes[@]}"; do eventually is_gone "$process"; done
    sed -i 's/cr#et/wrong/' hall.conf
    start_service
    eventually grep -q 'MQTT: 127.0.0.1: .*not authorised' messages
    eventually story_starts 'listening onset'
}

@test "a camera's password reaches the camera, and neither process list nor log" {
    port=$(free_port)
    echo "url = http://viewer:hunter2@127.0.0.1:$port/it's?token=abc123" >>hall.conf
    start_service
    eventually grep -q 'Connection refused' messages
    background ffmpeg -nostdin -loglevel trace -re -f lavfi -i anoisesrc=r=8000 -c:a mp2 -ar 32000 \
        -f mpegts -listen 1 "http://127.0.0.1:$port" 2>camera.log
    eventually story_starts 'ended listening onset'
    ps -ww -o args= -p "$(tree "$service" | paste -s -d ,)" >process-list
    grep -q '^ffmpeg' process-list
    grep -qF "it's?token=abc123" camera.log
    run -1 grep -E 'hunter2|abc123' process-list lines messages
}

@test "a command gets its values untouched, and one that hangs does not stall listening" {
    crnn-model new -a tiny --classes '$(touch owned); "x' zero.bin
    printf '%s\n' '#!/bin/sh' 'printf "%s|" "$@" "$SEDPIPE_TYPE" "$SEDPIPE_OFFSET" >>calls' \
        'echo >>calls; exec sleep 600' >tools/notify
    chmod +x tools/notify
    echo "command = notify 'heard {event_label}' {filename} {other}" >>hall.conf
    microphone 'cat noise.raw'
    start_service --command-timeout 600
    eventually story_starts 'listening onset offset ended listening onset offset'
    eventually test -s calls
    [[ $(<calls) == 'heard $(touch owned); "x|hall|{other}|onset||' && ! -e owned ]]
    kill_now "$service"

    rm calls
    sedpipe-listen --once --command-on onset,offset --command-timeout 1 hall.conf >lines 2>messages
    [[ $(tail -n 1 calls) == *'|offset|1.024|' ]]
    grep -q 'command: killed for taking too long' messages
}

@test "saved audio is the event's, stays within its limit, and teaches crnn-learn" {
    microphone 'cat noise.raw'
    sedpipe-listen --once --save sounds --save-limit 0.1 hall.conf >lines
    first=$(jq -r 'select(.type == "saved").path' lines)
    [[ $first == sounds/sound/hall_*T*_0000.000-0001.024_*_sound.wav ]]
    sox "$first" -t s16 - | cmp - noise.raw
    mv "$first" sounds/other
    cp sounds/other/*.wav sounds/sound/mine.wav
    for length in 26624 28672 30720 32768; do # of which three fit
        microphone "head -c $length noise.raw"
        sedpipe-listen --once --save sounds --save-limit 0.1 hall.conf >lines
    done
    [[ $(stat -c %s sounds/sound/hall_* | sort | paste -s -d ' ') == '28716 30764 32812' ]]
    [[ -f sounds/sound/mine.wav && -f sounds/other/${first##*/} ]]
    mv sounds/sound sounds/hiss
    wav2mel sounds | crnn-learn -o learnt.bin
    crnn-model info learnt.bin | grep -q hiss
}

@test "settings as people write them, and faults that name their line but no password" {
    microphone 'echo "$@" >arguments; cat noise.raw'
    printf '\xef\xbb\xbf# The hall\r\n\r\nMODEL="zero.bin"\r\n  Device = plughw:CARD=USB,DEV=0  # left\r\nmin_duration=0.1, sound=0.2\r\nThreshold\xc2\xa0=\xc2\xa00.9\r\n' >hall.conf
    sedpipe-listen --once -t 0.4 hall.conf >lines
    [[ $(story) == 'listening onset offset ended' && $(<arguments) == *'-D plughw:CARD=USB,DEV=0 -t'* ]]
    for fault in 'colour = red|line 2: there is no setting "colour"' \
        'rtsp://me:hunter2@camera/?a=1|line 2: not of the form' \
        'mqtt-password hunter2|line 2: not of the form' \
        'device = rtsp://me:hunter2@camera|goes in url' \
        'model = mpr.bin|line 2: model is set twice' \
        'keep = Dragon|Dragon' 'cooldown = -1|cooldown' 'command = "say|not closed'; do
        printf 'model = zero.bin\n%s\n' "${fault%|*}" >bad.conf
        refuses 2 "${fault#*|}" sedpipe-listen --once bad.conf
        grep -q '^sedpipe-listen: bad.conf: ' refused.err
        run -1 grep hunter2 refused.err
    done
    refuses 2 'settings file' sedpipe-listen --once -i rtsp://me:hunter2@127.0.0.1:1/
}

@test "the installed unit passes systemd-analyze verify" {
    command -v systemd-analyze >/dev/null || skip "systemd is not installed"
    project_make install PREFIX="$PWD/a 100% place"
    unit=$PWD/a\ 100%\ place/lib/systemd/system/sedpipe-listen@.service
    cp "$unit" sedpipe-listen@hall.service
    run -0 systemd-analyze verify --man=no sedpipe-listen@hall.service
    [[ $output != *sedpipe* ]]
    rm ./*place/bin/sedpipe-listen
    run -1 systemd-analyze verify --man=no sedpipe-listen@hall.service
}
