# What recorders and editors do to their files. Each is heard as it was recorded.
# shellcheck disable=SC2016 # Perl has its own $
load common
load audio

# warns CLEAN FILE WORDS: as a file and from a pipe, FILE gives CLEAN's stream and one warning.
warns() {
    wav2mel <"$1" >clean.mel
    refuses 0 "$3" wav2mel <"$2"
    cmp refused.out clean.mel
    refuses 0 "$3" wav2mel < <(cat "$2")
    cmp refused.out clean.mel
    refuses 0 "$2: warning" wav2mel -j 2 "$1" "$2"
}

# repack TEMPLATE EXPRESSION <FILE: each 16-bit sample $_ through a Perl expression and pack().
repack() {
    perl -e 'local $/; print pack("$ARGV[0]*", map { eval $ARGV[1] } unpack "s<*", <STDIN>)' "$@"
}

@test "channels of opposite polarity do not cancel" {
    hiss a.wav 2.5
    for channels in '1 1v-1' '1 1v-1 1 1v-1' '1 1 1v-1 1v-1'; do
        # shellcheck disable=SC2086
        sox -D a.wav b.wav remix $channels
        reads_as a.wav b.wav
    done
}

@test "polarity is found after other sound, against an offset, and live" {
    hiss a.wav 2
    sox -D a.wav same.wav remix 1 1
    sox -D a.wav opposed.wav remix 1 1v-1
    sox -D same.wav opposed.wav same.wav b.wav dcshift 0.2
    sox -D a.wav a.wav a.wav mono.wav dcshift 0.2
    wav2mel mono.wav | frames2txt | cut -f60 >wanted
    # Frames 140 to 245 are well within the opposed part, and 265 on are past it.
    wav2mel b.wav | frames2txt | cut -f60 | paste - wanted | awk '
        NR > 1 && (NR < 120 || (NR > 140 && NR < 245) || NR > 265) && ($1 - $2) ^ 2 > 0.01 { bad = 1 }
        END { exit bad || NR != 377 }'
    wav2mel --live <opposed.wav | frames2txt | tail -n 100 | cut -f2- >live
    wav2mel a.wav | frames2txt | tail -n 100 | cut -f2- | cmp - live
}

@test "channels that only differ are still averaged" {
    hiss long.wav 6
    sox long.wav left.wav trim 0 3
    sox long.wav right.wav trim 3
    sox -D left.wav faint.wav vol -0.25
    for other in right.wav faint.wav; do
        sox -M left.wav $other b.wav
        sox b.wav -e float -b 32 mean.wav remix 1v0.5,2v0.5
        reads_as mean.wav b.wav
    done
}

@test "floats at the scale of integers are scaled, also after a quiet start" {
    hiss loud.wav 0.5
    sox -D loud.wav quiet.wav vol 0.004 repeat 3
    sox quiet.wav loud.wav a.wav
    for factor in 1 256 65536; do
        sox a.wav -t s16 - | repack 'f<' "\$_ * $factor" | chunk data | wave 3 32 4 >b.wav
        reads_as a.wav b.wav
    done
    sox quiet.wav -t s16 - | repack 'd<' '$_' | chunk data | wave 3 64 8 >b.wav
    reads_as quiet.wav b.wav
}

@test "floats that merely pass full scale keep their level" {
    hiss a.wav 0.5
    sox a.wav -t s16 - | repack 'f<' '$_ / 3276.8' | chunk data | wave 3 32 4 >b.wav
    paste <(wav2mel a.wav | frames2txt | cut -f60) <(wav2mel b.wav | frames2txt | cut -f60) |
        awk 'NR > 1 && ($2 - $1 - 20) ^ 2 > 1e-6 { bad = 1 } END { exit bad || NR != 33 }'
}

@test "24 bits in slots of 4 bytes are read, at either end of the slot" {
    hiss noise.wav 0.5
    sox noise.wav a.wav pad 1.5
    sox a.wav -t s16 a.raw
    # The samples get a lowest byte, as 24-bit ones have.
    repack 'l<' '$_ ? $_ * 65536 + 256 : 0' <a.raw >high.raw
    chunk data <high.raw | wave 1 32 4 >clean.wav
    repack 'l<' '$_ ? $_ * 256 + 1 : 0' <a.raw >signed.raw
    repack 'L<' '$_ ? ($_ * 256 + 1) & 0xffffff : 0' <a.raw >low.raw
    for layout in high signed low; do
        chunk data <$layout.raw | wave 1 24 4 >b.wav
        reads_as clean.wav b.wav
    done
}

@test "16-bit sound in slots of 4 bytes keeps its level, also after a faint start" {
    hiss loud.wav 0.5
    sox -D loud.wav faint.wav vol 0.005 repeat 3
    sox faint.wav loud.wav a.wav
    sox a.wav -t s16 a.raw
    for value in '$_ * 65536' '$_ * 256' '$_ * 256 & 0xffffff'; do
        repack 'l<' "$value" <a.raw | chunk data | wave 1 24 4 >b.wav
        same_frames a.wav b.wav
        same_frames a.wav - < <(cat b.wav)
    done
}

# marker BLOCKS: what an AudioMoth writes in the place of so many silent blocks of 512 bytes.
marker() {
    perl -e 'print pack "s<256", map { $ARGV[0] >> $_ & 1 ? 1 : -1 } 0 .. 31' "$1"
}

# audiomoth COMMENT: the samples on standard input, after a header of 488 bytes.
audiomoth() {
    {
        { printf INFO && printf '%-424s' "$1" | chunk ICMT; } | chunk LIST
        chunk data
    } | wave 1 16 2
}

@test "a triggered AudioMoth file gets its silence back" {
    local comment='Recorded at 23:59:58 31/12/2023 (UTC+2) by AudioMoth 0123456789ABCDEF.'
    hiss a.raw 8192s -e signed
    { head -c 24 a.raw && marker 100 && cat a.raw && marker 3 && marker 1 && cat a.raw && marker 64; } >b.raw
    {
        head -c 24 a.raw && head -c 51200 /dev/zero && cat a.raw && head -c 2048 /dev/zero
        cat a.raw && head -c 32768 /dev/zero
    } | chunk data | wave 1 16 2 >clean.wav
    audiomoth "$comment Amplitude threshold was 10%." <b.raw >b.wav
    reads_as clean.wav b.wav
    chunk data <b.raw | wave 1 16 2 >plain.wav
    audiomoth "$comment" <b.raw >b.wav
    reads_as plain.wav b.wav
    { cat <(head -c 24 a.raw) && marker 4000000000; } | audiomoth "$comment Frequency trigger" >b.wav
    refuses 1 'skip more than 48 hours' wav2mel b.wav
}

@test "a WAV size that counts the header is a quirk, and another excess is damage" {
    hiss a.wav 1
    cp a.wav b.wav
    for excess in 44 36; do
        patch_bytes b.wav 40 "$(le32 $((32000 + excess)))"
        warns a.wav b.wav 'counts itself as audio'
    done
    patch_bytes b.wav 40 "$(le32 32046)"
    salvages b.wav 'cut short' 63 63
}

@test "a doubled FLAC length is a quirk, and another excess is damage" {
    hiss a.flac 1
    cp a.flac b.flac
    patch_bytes b.flac 24 '\x7d\x00'
    warns a.flac b.flac 'twice its length'
    patch_bytes b.flac 24 '\x7d\x01'
    salvages b.flac 'cut short' 63 63
}

# edit_page FILE PAGE OFFSET BYTES: changes an Ogg page (-1 is the last), and mends its checksum.
edit_page() {
    perl -0777 -i -pe '
        BEGIN { ($page, $offset, $hex) = splice @ARGV, 1 }
        @pages = split /(?=OggS)/;
        substr($pages[$page], $offset, length($hex) / 2) = pack "H*", $hex;
        substr($pages[$page], 22, 4) = "\0" x 4;
        $crc = 0;
        for $byte (unpack "C*", $pages[$page]) {
            $crc ^= $byte << 24;
            $crc = ($crc << 1 ^ ($crc >> 31) * 0x04c11db7) & 0xffffffff for 1 .. 8;
        }
        substr($pages[$page], 22, 4) = pack "V", $crc;
        $_ = join "", @pages' "$@"
}

@test "Ogg with no end flag is whole" {
    hiss a.ogg 2
    cp a.ogg b.ogg
    edit_page b.ogg -1 5 00
    warns a.ogg b.ogg 'not marked as the last'
    patch_bytes b.ogg $(($(wc -c <b.ogg) - 8)) damage
    salvages b.ogg damaged 1 125
    needs_ffmpeg
    hiss a.wav 2
    transcode a.wav -c:a libopus a.opus
    cp a.opus b.opus
    edit_page b.opus -1 5 00
    warns a.opus b.opus 'not marked as the last'
}

@test "a short gap in Opus's times is a quirk, and a long one is an error" {
    needs_ffmpeg
    hiss a.wav 3
    transcode a.wav -af 'asetpts=PTS+gte(T\,1.5)*0.008/TB' -c:a libopus short.opus
    refuses 0 'skip a few milliseconds' wav2mel short.opus
    [[ $(frame_count refused.out) == 188 ]]
    transcode a.wav -af 'asetpts=PTS+gte(T\,1.5)*0.5/TB' -c:a libopus long.opus
    refuses 1 'cut short or damaged' wav2mel long.opus
}

@test "Opus with an unknown input rate keeps its upper band" {
    needs_ffmpeg
    hiss a.wav 1 -r 48000
    transcode a.wav -c:a libopus a.opus
    cp a.opus b.opus
    edit_page b.opus 0 40 00000000
    run -1 cmp -s a.opus b.opus
    reads_as a.opus b.opus
}

@test "a folder .AppleDouble in the working folder changes nothing" {
    needs_ffmpeg
    hiss a.wav 1
    transcode a.wav a.mp3
    wav2mel a.mp3 >before.mel
    mkdir .AppleDouble
    echo fork >._
    wav2mel a.mp3 | cmp - before.mel
    refuses 1 'stdin: not audio' timeout 5 wav2mel < <(yes)
}

@test "a cut CAF and an AIFF with a stale size are noticed" {
    hiss a.caf 8
    head -c -100 a.caf >part
    salvages part 'cut short' 490 501
    hiss a.aiff 1
    hiss b.aiff 2
    { cat a.aiff && tail -c 32000 b.aiff; } >stale
    salvages stale 'more than its header says' 63 126
}

start_time() {
    wav2mel --start-time file "$@" | clip_field start_time
}

@test "a recording's own time is read from GUANO, an AudioMoth comment or BWF" {
    hiss a.raw 0.1 -e signed
    audiomoth 'Recorded at 06:30:00 01/05/2024 (UTC-5) by AudioMoth 0' <a.raw >moth.wav
    [[ $(start_time moth.wav) == 1714545000.0 ]]
    {
        chunk data <a.raw
        printf 'GUANO|Version: 1.0\nWA|Timestamp: 1999\nTimestamp:  2024-05-01T06:30:01.5+02:00\n' | chunk guan
    } | wave 1 16 2 >guano.wav
    [[ $(start_time guano.wav) == 1714545001.5 ]]
    [[ $(start_time < <(cat guano.wav)) == 1714545001.5 ]]
    for samples in $((23402 * 16000 + 4000)):2.25 0:2.0; do
        {
            printf '%320s2024-05-0106:30:02%b\0\0\0\0%256s' '' "$(le32 "${samples%:*}")" '' | chunk bext
            chunk data <a.raw
        } | wave 1 16 2 >bwf.wav
        [[ $(start_time bwf.wav) == "171454500${samples#*:}" ]]
    done
    hiss 20240501_063000.wav 0.1
    refuses 1 'holds no start time' wav2mel --start-time file 20240501_063000.wav
}
