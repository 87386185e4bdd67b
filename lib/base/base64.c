#include "base/base64.h"

void base64_put(FILE *out, const uint8_t *bytes, size_t size) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        const size_t left = size - at;
        const unsigned group =
            bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) | (left > 2 ? bytes[at + 2] : 0);
        putc_unlocked(DIGITS[group >> 18], out);
        putc_unlocked(DIGITS[group >> 12 & 63], out);
        putc_unlocked(left > 1 ? DIGITS[group >> 6 & 63] : '=', out);
        putc_unlocked(left > 2 ? DIGITS[group & 63] : '=', out);
    }
}
