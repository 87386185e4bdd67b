#include "audio/container.h"

#include <string.h>

#include "audio/wave.h"
#include "base/memory.h"

static void skip_id3_tags(Bytes *bytes, int64_t *position) {
    const uint8_t *tag;
    while (bytes_match(bytes, *position, "ID3") && (tag = bytes_at(bytes, *position, 10))) {
        int64_t size = 0;
        for (int i = 6; i < 10; i++)
            size = size << 7 | (tag[i] & 0x7f);
        *position += size + (tag[5] & 0x10 ? 20 : 10); // with or without a footer
        bytes_release(bytes, *position);
        while ((tag = bytes_at(bytes, *position, 1)) && !*tag)
            bytes_release(bytes, ++*position);
    }
}

typedef struct {
    int offset;
    const char *magic, *name;
} Signature;

static const Signature FOREIGN_FORMATS[] = {
    {4, "ftyp", "M4A/MP4/MOV"},
    {4, "moov", "MOV"},
    {4, "mdat", "MOV"},
    {4, "wide", "MOV"},
    {0, "\x1a\x45\xdf\xa3", "Matroska/WebM"},
    {0, "#!AMR", "AMR"},
    {0, "\x30\x26\xb2\x75", "WMA"},
    {8, "AVI ", "AVI"},
    {0, "FLV\1", "FLV"},
    {0, "wvpk", "WavPack"},
    {0, "MAC ", "Monkey's Audio"},
    {0, "\x0b\x77", "AC-3"},
};

// A transport stream has "G" every 188 bytes; in a camcorder's, 4 more bytes come before each.
static bool is_transport_stream(Bytes *bytes, int64_t origin, int prefix) {
    for (int packet = 0; packet < 4; packet++)
        if (!bytes_match(bytes, origin + prefix + packet * (188 + prefix), "G"))
            return false;
    return true;
}

const char *foreign_format(Bytes *bytes, int64_t origin) {
    for (size_t i = 0; i < COUNT_OF(FOREIGN_FORMATS); i++)
        if (bytes_match(bytes, origin + FOREIGN_FORMATS[i].offset, FOREIGN_FORMATS[i].magic))
            return FOREIGN_FORMATS[i].name;
    const uint8_t *head = bytes_at(bytes, origin, 4);
    if (head && head[0] == 0xff && (head[1] & 0xf6) == 0xf0)
        return "AAC";
    if (head && read_number(head, 4, true) == 0x1ba)
        return "MPEG video";
    bool transport = is_transport_stream(bytes, origin, 0) || is_transport_stream(bytes, origin, 4);
    return transport ? "MPEG-TS" : NULL;
}

// Writing CAF or W64 to a pipe, libsndfile leaves each version of the header among the samples.
static bool repeats_header(Bytes *bytes, int64_t origin) {
    enum { MAGIC = 8 };
    size_t got;
    if (!bytes_match(bytes, origin, "caff") && !bytes_match(bytes, origin, "riff"))
        return false;
    const uint8_t *head = bytes_view(bytes, origin, 8192, &got);
    return got > MAGIC && memmem(head + MAGIC, got - MAGIC, head, MAGIC);
}

bool container_identify(Bytes *bytes, int64_t *origin, Container *container, Error *err) {
    skip_id3_tags(bytes, origin);
    const uint8_t *head = bytes_at(bytes, *origin, 12);
    if (!head)
        return FAIL(err, bytes_at(bytes, *origin, 1) ? "not audio: too short" : "is empty");
    *container = memcmp(head + 8, "WAVE", 4) == 0              ? CONTAINER_WAVE
                 : memcmp(head, "OggS", 4) == 0                ? CONTAINER_OGG
                 : memcmp(head, "fLaC", 4) == 0                ? CONTAINER_FLAC
                 : head[0] == 0xff && (head[1] & 0xe0) == 0xe0 ? CONTAINER_MPEG
                                                               : CONTAINER_OTHER;
    bool may_be_foreign = *container == CONTAINER_MPEG || *container == CONTAINER_OTHER;
    if (may_be_foreign && foreign_format(bytes, *origin))
        *container = CONTAINER_FOREIGN;
    return !repeats_header(bytes, *origin) ||
           FAIL(err, "was garbled by being written to a pipe; write WAV instead");
}

bool container_is_empty(Bytes *bytes) {
    WaveData data;
    Error unused;
    if (!bytes_at(bytes, 0, 1))
        return !bytes->failure;
    if (!wave_find_data(bytes, 0, &data, &unused))
        return false;
    return !bytes_at(bytes, data.start, 1) ||
           (data.end == data.start && wave_sequel(bytes, &data) == FOLLOWED_BY_NOTHING);
}

bool is_placeholder_size(uint64_t size) {
    // sox and arecord write a little under 2 GiB, rounded to whole frames; ffmpeg writes all ones.
    static const uint64_t limits[] = {0x7f000100, 0x80000100, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (size <= limits[i] && limits[i] - size <= 0x11000)
            return true;
    return size == 0 || size >= 1ULL << 62;
}

// CAF has no total size: its chunks are added up.
static int64_t caf_stated_end(Bytes *bytes, int64_t origin) {
    int64_t position = origin + 8;
    const uint8_t *chunk;
    for (int i = 0; i < MAX_CHUNKS && (chunk = bytes_at(bytes, position, 12)); i++) {
        uint64_t size = read_number(chunk + 4, 8, true);
        if (size > (uint64_t)bytes->size)
            return is_placeholder_size(size) ? -1 : INT64_MAX;
        position += 12 + (int64_t)size;
    }
    return position;
}

int64_t container_stated_end(Bytes *bytes, int64_t origin) {
    if (bytes_match(bytes, origin, "caff"))
        return caf_stated_end(bytes, origin);
    const uint8_t *head = bytes_at(bytes, origin, 24);
    if (!head)
        return -1;
    uint64_t size = 0, before = 0;
    bool sun = memcmp(head, ".snd", 4) == 0;
    if (memcmp(head, "FORM", 4) == 0) { // AIFF and 8SVX
        before = 8;
        size = read_number(head + 4, 4, true);
    } else if (memcmp(head, "riff", 4) == 0) { // W64
        size = read_number(head + 16, 8, false);
    } else if (sun || memcmp(head, "dns.", 4) == 0) { // AU, in either byte order
        before = read_number(head + 4, 4, sun);
        size = read_number(head + 8, 4, sun);
    }
    return is_placeholder_size(size) ? -1 : origin + (int64_t)(before + size);
}

int64_t sphere_frames(Bytes *bytes, int64_t origin) {
    char count[32];
    if (!bytes_match(bytes, origin, "NIST_1A") ||
        !bytes_text_after(bytes, origin, 1024, "sample_count -i ", count, sizeof count))
        return -1;
    return strtoll(count, NULL, 10);
}

bool has_unread_audio(Bytes *bytes, int64_t position) {
    const uint8_t *rest = bytes_at(bytes, position, DECODER_SLACK);
    return rest && !memmem(rest, DECODER_SLACK, "APETAGEX", 8) &&
           !memmem(rest, DECODER_SLACK, "LYRICSBEGIN", 11);
}

// A frame's CRC-16 makes it a multiple of x^16 + x^15 + x^2 + 1. Dividing backwards, by the
// mirrored polynomial, tries every start in one pass.
bool flac_ends_whole(Bytes *bytes, int64_t origin, int64_t end) {
    int count = (int)MIN(end - origin, FLAC_TAIL);
    const uint8_t *tail = bytes_at(bytes, end - count, (size_t)count);
    unsigned rest = 0;
    for (int i = count - 1; tail && i >= 0; i--) {
        rest ^= tail[i];
        for (int bit = 0; bit < 8; bit++)
            rest = rest >> 1 ^ (rest & 1 ? 0xc002 : 0);
        if (!rest && tail[i] == 0xff && (tail[i + 1] & 0xfe) == 0xf8)
            return true;
    }
    return false;
}
