#include "audio/wave.h"

#include <ctype.h>
#include <string.h>

#include "audio/container.h"
#include "base/memory.h"

enum { MAX_PIPED_CHUNK = 16 << 20 };

bool wave_find_chunk(Bytes *bytes, int64_t origin, const char *name, WaveChunk *chunk) {
    bool big_endian = bytes_match(bytes, origin, "RIFX");
    uint64_t wide_size = UINT32_MAX; // RF64's size of the samples
    int64_t position = origin + 12;
    const uint8_t *head;
    if (!bytes_match(bytes, origin + 8, "WAVE"))
        return false;
    for (int i = 0; i < MAX_CHUNKS && (head = bytes_at(bytes, position, 8)); i++) {
        uint64_t size = read_number(head + 4, 4, big_endian);
        bool is_data = memcmp(head, "data", 4) == 0;
        if (is_data && size == UINT32_MAX)
            size = MIN(wide_size, 1ULL << 62);
        *chunk = (WaveChunk){position + 8, (int64_t)size};
        if (memcmp(head, name, 4) == 0)
            return true;
        if (is_data && (bytes->size < 0 || chunk->size > bytes->size))
            return false;
        if (memcmp(head, "ds64", 4) == 0 && (head = bytes_at(bytes, chunk->start, 16)))
            wide_size = read_number(head + 8, 8, false);
        position = chunk->start + chunk->size + chunk->size % 2;
    }
    return false;
}

bool wave_read_format(Bytes *bytes, int64_t origin, WaveFormat *format) {
    enum { PCM = 1, EXTENSIBLE = 0xfffe, PLAIN_SIZE = 16, EXTENSIBLE_SIZE = 26 };
    bool big_endian = bytes_match(bytes, origin, "RIFX");
    WaveChunk chunk;
    if (!wave_find_chunk(bytes, origin, "fmt ", &chunk) || chunk.size < PLAIN_SIZE)
        return false;
    bool extended = chunk.size >= EXTENSIBLE_SIZE;
    const uint8_t *at = bytes_at(bytes, chunk.start, extended ? EXTENSIBLE_SIZE : PLAIN_SIZE);
    if (!at)
        return false;
    uint64_t coding = read_number(at, 2, big_endian), channels = read_number(at + 2, 2, big_endian);
    uint64_t rate = read_number(at + 4, 4, big_endian);
    uint64_t byte_rate = read_number(at + 8, 4, big_endian);
    uint64_t frame_size = read_number(at + 12, 2, big_endian);
    uint64_t bits = read_number(at + 14, 2, big_endian);
    format->may_fill_low_bytes = bits == 24 && !big_endian;
    if (coding == EXTENSIBLE && extended) {
        bits = read_number(at + 18, 2, big_endian);
        coding = read_number(at + 24, 2, big_endian);
    }
    format->rate = (int64_t)rate;
    // If the byte rate is that of packed samples, it is the frame size that is wrong.
    format->padded_24_bit = coding == PCM && bits > 16 && bits <= 24 &&
                            frame_size == 4 * channels && byte_rate != 3 * channels * rate;
    return true;
}

// The comment ends "Amplitude threshold was ..." or "Frequency trigger ... threshold was ...".
static bool is_triggered(Bytes *bytes, int64_t origin, int64_t data_start) {
    char comment[512];
    size_t header_size = (size_t)MIN(data_start - origin, 4096);
    return bytes_text_after(bytes, origin, header_size, "by AudioMoth", comment, sizeof comment) &&
           (strstr(comment, "threshold") || strstr(comment, "trigger"));
}

bool wave_find_data(Bytes *bytes, int64_t origin, WaveData *data, Error *err) {
    WaveChunk chunk;
    if (!wave_find_chunk(bytes, origin, "data", &chunk))
        return FAIL(err, "the WAV header is cut or damaged: it has no data chunk");
    *data = (WaveData){.origin = origin,
                       .start = chunk.start,
                       .end = chunk.start + chunk.size,
                       .placeholder = is_placeholder_size((uint64_t)chunk.size)};
    data->big_endian = bytes_match(bytes, origin, "RIFX");
    data->triggered = is_triggered(bytes, origin, chunk.start);
    return true;
}

bool wave_size_includes_header(const WaveData *data, int64_t end) {
    enum { USUAL_HEADER = 44, RIFF_HEAD = 8 }; // the size is the whole file's, or the RIFF chunk's
    int64_t excess = data->end - end, header = data->start - data->origin;
    return excess == USUAL_HEADER || excess == header || excess == header - RIFF_HEAD;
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

// A marker is 32 samples of -1 or 1 and then zeros. They are the bits, lowest first, of the number
// of blocks of its own size that were silent. Returns 0 for any other block.
static int64_t marked_blocks(const uint8_t block[MARKER_BYTES]) {
    enum { BITS = 32 };
    int64_t count = 0;
    for (int i = 0; i < MARKER_SAMPLES; i++) {
        uint64_t sample = read_number(block + 2 * i, 2, false);
        if (i < BITS && sample == 1)
            count |= (int64_t)1 << i;
        else if (sample != (i < BITS ? 0xffff : 0))
            return 0;
    }
    return count;
}

int64_t wave_find_marker(Bytes *bytes, const WaveData *data, int64_t position, int64_t count,
                         int64_t *silence) {
    int64_t at = data->origin + ROUND_UP(position - data->origin, MARKER_BYTES);
    *silence = 0;
    for (const uint8_t *block; at < position + count; at += MARKER_BYTES)
        if ((block = bytes_at(bytes, at, MARKER_BYTES)) &&
            (*silence = marked_blocks(block) * MARKER_SAMPLES))
            return at - position;
    return count;
}
