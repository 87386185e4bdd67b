# The formats that wav2mel reads through ffmpeg.
load common
load audio

@test "lossless sound in MP4, MOV, Matroska and WavPack gives the WAV's frames" {
    needs_ffmpeg
    hiss a.wav 1
    for format in 'alac b.m4a' 'pcm_s16le b.mov' 'flac b.mkv' 'wavpack b.wv'; do
        # shellcheck disable=SC2086
        transcode a.wav -c:a $format
        reads_as a.wav "${format#* }"
    done
    { echo 'a line of text' && cat b.m4a; } >offset
    { read -r && wav2mel; } <offset | cmp - clean.mel
    transcode a.wav -write_id3v2 1 b.aac
    reads_as b.aac b.aac
}

@test "a folder's videos and phone recordings are read, whatever their names" {
    needs_ffmpeg
    mkdir in
    hiss a.wav 2 -r 48000
    transcode a.wav -f lavfi -i color=size=16x16:duration=2 -c:v mpeg4 in/video.MOV
    transcode a.wav in/b.webm
    transcode a.wav in/c.aac
    transcode a.wav -c:a ac3 in/d.mts
    transcode a.wav -c:a flac in/e.oga
    transcode a.wav memo.m4a
    cp memo.m4a "in/-i \$(x); 'a' %d.m4a"
    cp memo.m4a in/concat:a.m4a
    # 100 frames of 20 ms, in the mode of 13 bytes.
    { echo '#!AMR' && for _ in {1..100}; do printf '\4%12s' ''; done; } >in/f.amr
    (cd in && wav2mel -- *) >each.mel
    wav2mel in | clip_field duration >durations
    awk '$1 < 1.99 || $1 > 2.06 { bad = 1 } END { exit bad || NR != 8 }' durations
    clip_field duration <each.mel | sort | cmp - <(sort durations)
}

@test "the pauses of an AMR file keep their time" {
    needs_ffmpeg
    # Frames of 20 ms: 50 of speech, and a pause of one of comfort noise and 49 without data.
    speech() { printf '\4zzzzzzzzzzzz%.0s' {1..50}; }
    pause() { printf 'D%5s' '' && printf '|%.0s' {1..49}; }
    { echo '#!AMR' && pause && speech && pause && pause && speech && pause; } >a.amr
    wav2mel a.amr >a.mel
    [[ $(clip_field duration <a.mel) == 6.0 ]]
    [[ $(frames2txt a.mel | awk '$2 ~ /\.(496|504)$/ { printf "%d", ($30 > -50) }') == 010010 ]]
    head -c -55 a.amr >cut.amr
    head -c -7 cut.amr >part.amr
    refuses 1 'cut short or damaged' wav2mel part.amr
}

@test "without ffmpeg, such a file is named and the others are read" {
    mkdir in
    hiss in/b.wav 0.1
    printf '\0\0\0\x14ftypqt  \0\0\2\0qt  ' >in/a.mov
    refuses 1 'in/a.mov: reading M4A/MP4/MOV needs ffmpeg, which is not installed' \
        env PATH=/nowhere "$(command -v wav2mel)" in
    [[ $(frame_count refused.out) == 7 ]]
}

@test "a cut or soundless file is an error, also where ffmpeg exits with 0" {
    needs_ffmpeg
    hiss a.wav 8
    transcode a.wav -c:a flac a.mkv
    head -c $(($(wc -c <a.mkv) * 3 / 4)) a.mkv >part
    salvages part 'cut short' 200 400
    transcode a.wav a.m4a
    head -c 20000 a.m4a >part.m4a
    refuses 1 'part.m4a: is cut short or damaged (ffmpeg: moov' wav2mel part.m4a
    ffmpeg -nostdin -v error -f lavfi -i color=size=16x16:duration=1 -c:v mpeg4 silent.mp4
    refuses 1 'silent.mp4: has no sound track' wav2mel silent.mp4
    refuses 1 'read live' wav2mel --live < <(cat a.mkv)
}

@test "a playlist is not followed" {
    hiss a.wav 1
    printf 'ffconcat version 1.0\nfile a.wav\n' >list.m4a
    refuses 1 'list.m4a: not audio' wav2mel list.m4a
}

@test "files whose ffmpeg starts ahead of time give the same for any -j, also around bad ones" {
    needs_ffmpeg
    mkdir in
    hiss in/c_20240501_063002.wav 0.05
    local n=0
    for name in a_20240501_063000 b-undated d_20240501_063003 f_20240501_063005; do
        hiss "$name.wav" "0.$((n += 2))" -r 22050
        transcode "$name.wav" "in/$name.m4a"
    done
    head -c 300 in/b-undated.m4a >in/e_20240501_063004.m4a
    for jobs in 1 2 40; do
        run -1 bash -c "wav2mel -j $jobs --start-time name in >$jobs.mel"
        [[ ${#lines[@]} == 2 && ${lines[0]} == *b-undated* && ${lines[1]} == *e_2024* ]]
        cmp 1.mel "$jobs.mel"
    done
    [[ $(clip_field duration <1.mel | sort -u | wc -l) == 4 ]]
}
