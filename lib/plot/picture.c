#include "plot/picture.h"

#include <stdint.h>
#include <string.h>
#include <zlib.h>

#include "base/base64.h"
#include "base/memory.h"

enum { LEVELS = 256, PNG_OVERHEAD = 1024 }; // the signature, the palette and the chunks' frames

static uint8_t *put_word(uint8_t *to, uLong word) {
    for (int shift = 24; shift >= 0; shift -= 8)
        *to++ = (uint8_t)(word >> shift);
    return to;
}

// Frames the `size` bytes that lie at chunk + 8, and returns where the next chunk goes.
static uint8_t *close_chunk(uint8_t *chunk, const char type[4], size_t size) {
    memcpy(put_word(chunk, size), type, 4);
    return put_word(chunk + 8 + size, crc32(0, chunk + 4, 4 + size));
}

// Black through purple and orange to pale yellow, ever brighter.
static void put_palette(uint8_t *to) {
    static const int STOPS[][3] = {
        {0, 0, 8}, {80, 20, 120}, {185, 55, 120}, {250, 140, 90}, {252, 250, 190}};
    for (int level = 0; level < LEVELS; level++)
        for (int i = 0, stop = level / 64; i < 3; i++)
            *to++ = (uint8_t)(STOPS[stop][i] +
                              (STOPS[stop + 1][i] - STOPS[stop][i]) * (level % 64) / 64);
}

// Each of the `rows` in `lines` starts with a filter byte. Returns the PNG's size, or 0.
static size_t encode(uint8_t *png, const uint8_t *lines, int rows, int columns) {
    static const uint8_t SIGNATURE[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
    static const uint8_t PALETTE_OF_8_BITS[] = {8, 3, 0, 0, 0};
    uint8_t *chunk = (uint8_t *)memcpy(png, SIGNATURE, sizeof SIGNATURE) + sizeof SIGNATURE;
    memcpy(put_word(put_word(chunk + 8, columns), rows), PALETTE_OF_8_BITS,
           sizeof PALETTE_OF_8_BITS);
    chunk = close_chunk(chunk, "IHDR", 8 + sizeof PALETTE_OF_8_BITS);
    put_palette(chunk + 8);
    chunk = close_chunk(chunk, "PLTE", 3 * LEVELS);
    uLong plain_size = (uLong)rows * (columns + 1), size = compressBound(plain_size);
    if (compress(chunk + 8, &size, lines, plain_size) != Z_OK)
        return 0;
    return close_chunk(close_chunk(chunk, "IDAT", size), "IEND", 0) - png;
}

bool svg_heat_map(FILE *out, Box box, const unsigned char *levels, int rows, int columns,
                  Error *err) {
    size_t plain_size = (size_t)rows * (columns + 1);
    uint8_t *lines = allocate(plain_size + compressBound(plain_size) + PNG_OVERHEAD, 1, err);
    if (!lines)
        return false;
    for (size_t row = 0; row < (size_t)rows; row++)
        memcpy(lines + row * (columns + 1) + 1, levels + row * columns, columns);
    size_t size = encode(lines + plain_size, lines, rows, columns);
    fprintf(out,
            "<image x='%.1f' y='%.1f' width='%.1f' height='%.1f' preserveAspectRatio='none' "
            "image-rendering='optimizeSpeed' xlink:href='data:image/png;base64,",
            box.left, box.top, box.right - box.left, box.bottom - box.top);
    base64_put(out, lines + plain_size, size);
    fputs("'/>\n", out);
    free(lines);
    return size || FAIL(err, "out of memory");
}
