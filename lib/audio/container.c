#include "audio/container.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum { MAX_CHUNKS = 4096, MAX_PIPED_CHUNK = 16 << 20 };

static uint64_t read_number(const uint8_t *at, int size, bool big_endian) {
    uint64_t number = 0;
    for (int i = 0; i < size; i++)
        number = number << 8 | at[big_endian ? i : size - 1 - i];
    return number;
}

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

static const char *foreign_format(const uint8_t head[12]) {
    if (memcmp(head + 4, "ftyp", 4) == 0)
        return "M4A/MP4";
    if (head[0] == 0xff && (head[1] & 0xf6) == 0xf0)
        return "AAC";
    if (memcmp(head, "\x1a\x45\xdf\xa3", 4) == 0)
        return "WebM/Matroska";
    return memcmp(head, "\x30\x26\xb2\x75", 4) == 0 ? "WMA" : NULL;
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
    if (foreign_format(head))
        return FAIL(err, "%s is not read; " WAY_OUT, foreign_format(head));
    *container = memcmp(head + 8, "WAVE", 4) == 0              ? CONTAINER_WAVE
                 : memcmp(head, "OggS", 4) == 0                ? CONTAINER_OGG
                 : memcmp(head, "fLaC", 4) == 0                ? CONTAINER_FLAC
                 : head[0] == 0xff && (head[1] & 0xe0) == 0xe0 ? CONTAINER_MPEG
                                                               : CONTAINER_OTHER;
    return !repeats_header(bytes, *origin) ||
           FAIL(err, "was garbled by being written to a pipe; write WAV instead");
}

bool is_placeholder_size(uint64_t size) {
    // sox and arecord write a little under 2 GiB, rounded to whole frames; ffmpeg writes all ones.
    static const uint64_t limits[] = {0x7f000100, 0x80000100, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (size <= limits[i] && limits[i] - size <= 0x11000)
            return true;
    return size == 0 || size >= 1ULL << 62;
}

bool wave_find_data(Bytes *bytes, int64_t origin, WaveData *data, Error *err) {
    bool big_endian = bytes_match(bytes, origin, "RIFX");
    uint64_t wide_size = UINT32_MAX;
    int64_t position = origin + 12;
    const uint8_t *chunk;
    for (int i = 0; i < MAX_CHUNKS && (chunk = bytes_at(bytes, position, 8)); i++) {
        uint64_t size = read_number(chunk + 4, 4, big_endian);
        position += 8;
        if (memcmp(chunk, "data", 4) == 0) {
            size = size == UINT32_MAX ? wide_size : size;
            *data = (WaveData){position, position + (int64_t)MIN(size, 1ULL << 62), big_endian,
                               is_placeholder_size(size)};
            return true;
        }
        if (memcmp(chunk, "ds64", 4) == 0 && (chunk = bytes_at(bytes, position, 16)))
            wide_size = read_number(chunk + 8, 8, false);
        position += (int64_t)(size + size % 2);
    }
    return FAIL(err, "the WAV header is cut or damaged: it has no data chunk");
}

// Samples can spell a chunk's name by chance, but hardly a size that fits as well.
static bool is_chunk(Bytes *bytes, int64_t position, bool big_endian) {
    static const char *const known[] = {"LIST", "id3 ", "ID3\3", "ID3\4", "APETAGEX"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (bytes_match(bytes, position, known[i]))
            return true;
    if (bytes_match(bytes, position, "TAG") && !bytes_at(bytes, position, 129))
        return true;
    const uint8_t *chunk = bytes_at(bytes, position, 8);
    for (int i = 0; i < 4; i++)
        if (!chunk || !(isalnum(chunk[i]) || chunk[i] == ' ' || chunk[i] == '_'))
            return false;
    int64_t size = (int64_t)read_number(chunk + 4, 4, big_endian);
    return (bytes->size >= 0 || size <= MAX_PIPED_CHUNK) && bytes_at(bytes, position + 7 + size, 1);
}

WaveSequel wave_sequel(Bytes *bytes, const WaveData *data) {
    // Not every writer pads an odd size.
    int64_t padded_end = data->end + (data->end - data->start) % 2;
    for (int64_t end = padded_end; end >= data->end; end--) {
        if (bytes_match(bytes, end + 8, "WAVEfmt "))
            return FOLLOWED_BY_WAVE;
        if (!bytes_at(bytes, end, 1) || is_chunk(bytes, end, data->big_endian))
            return FOLLOWED_BY_NOTHING;
    }
    return FOLLOWED_BY_SAMPLES;
}

int64_t sphere_frames(Bytes *bytes, int64_t origin) {
    static const char key[] = "sample_count -i ";
    char header[1024 + 1] = "";
    if (bytes_match(bytes, origin, "NIST_1A") && bytes_at(bytes, origin, sizeof header - 1))
        memcpy(header, bytes_at(bytes, origin, sizeof header - 1), sizeof header - 1);
    const char *field = strstr(header, key);
    return field ? strtoll(field + strlen(key), NULL, 10) : -1;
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

// The page's length in bytes, or 0 if it is not there whole.
static int64_t ogg_page(Bytes *bytes, int64_t position, int *flags) {
    enum { HEAD = 27 };
    const uint8_t *page = bytes_at(bytes, position, HEAD);
    if (!page || memcmp(page, "OggS", 4) != 0)
        return 0;
    int segments = page[HEAD - 1], length = HEAD + segments;
    *flags = page[5];
    if (!(page = bytes_at(bytes, position, (size_t)length)))
        return 0;
    for (int i = 0; i < segments; i++)
        length += page[HEAD + i];
    return position + length <= bytes->size ? length : 0;
}

OggEnding ogg_find_end(Bytes *bytes, int64_t origin, int64_t *end) {
    enum { BEGINS = 2, ENDS = 4 };
    bool begun = false, ended = false;
    int flags;
    *end = origin;
    for (int64_t length; (length = ogg_page(bytes, *end, &flags)); *end += length) {
        if (flags & BEGINS && begun)
            return OGG_CHAINED;
        begun = !(flags & BEGINS);
        ended = flags & ENDS;
    }
    bool page_begun = bytes_match(bytes, *end, "OggS");
    if (ended && !page_begun)
        return has_unread_audio(bytes, *end) ? OGG_DAMAGED : OGG_LAST;
    return page_begun || !bytes_at(bytes, *end, 27) ? OGG_CUT : OGG_DAMAGED;
}
