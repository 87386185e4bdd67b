#include "labels/decimal.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 Wide;

// 1 / 10^power is about mantissa * 2^exponent. The mantissa's top bit is set, and it is too small
// by at most 1.
typedef struct {
    uint64_t mantissa;
    int exponent;
} Reciprocal;

#define RECIPROCAL(power, fives)                                                                   \
    {                                                                                              \
        (uint64_t)((((Wide)1 << 127) - 1) / ((uint64_t)(fives) << __builtin_clzll(fives))),        \
            __builtin_clzll(fives) - 127 - (power)                                                 \
    }
#define FOUR_RECIPROCALS(power, fives)                                                             \
    RECIPROCAL(power, fives), RECIPROCAL((power) + 1, 5 * (fives)),                                \
        RECIPROCAL((power) + 2, 25 * (fives)), RECIPROCAL((power) + 3, 125 * (fives))

static const Reciprocal RECIPROCALS[] = {
    FOUR_RECIPROCALS(0, 1ULL),
    FOUR_RECIPROCALS(4, 625ULL),
    FOUR_RECIPROCALS(8, 390625ULL),
    FOUR_RECIPROCALS(12, 244140625ULL),
    FOUR_RECIPROCALS(16, 152587890625ULL),
    FOUR_RECIPROCALS(20, 95367431640625ULL),
    FOUR_RECIPROCALS(24, 59604644775390625ULL),
};

// The double nearest to digits / 10^power, by Eisel and Lemire's method. The product's top 64 bits
// are too small by less than 4 once they are shifted up, which matters only just below a half.
ALWAYS_INLINE bool scale_down(uint64_t digits, int power, double *value) {
    enum { DROPPED_BITS = 11, HALF = 1 << (DROPPED_BITS - 1), BIAS = 1023 + 52 };
    *value = 0;
    if (!digits || power >= (int)COUNT_OF(RECIPROCALS))
        return !digits;
    int shift = __builtin_clzll(digits);
    uint64_t top = (uint64_t)((Wide)(digits << shift) * RECIPROCALS[power].mantissa >> 64);
    int lacking = !(top >> 63);
    top <<= lacking;
    int exponent = RECIPROCALS[power].exponent + 64 - shift - lacking + DROPPED_BITS;
    uint64_t rest = top % (2 * HALF), mantissa = (top >> DROPPED_BITS) + (rest > HALF);
    uint64_t bits = ((uint64_t)(exponent + BIAS - 1) << 52) + mantissa; // its top bit adds the 1
    memcpy(value, &bits, sizeof bits);
    return HALF - rest >= 4;
}
#else
static bool scale_down(uint64_t digits, int power, double *value) {
    (void)digits, (void)power, (void)value;
    return false; // left to strtod
}
#endif

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *add_digits(const char *text, uint64_t *digits) {
    for (; is_digit(*text) && *digits < 100000000000000000; text++)
        *digits = 10 * *digits + (uint64_t)(*text - '0');
    return text;
}

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

// `word` has a digit's value in each byte, the first in the lowest.
static uint64_t eight_digits(uint64_t word) {
    word = (word * (1 + (10 << 8)) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (1 + (100 << 16)) >> 16) & 0x0000ffff0000ffff;
    return word * (1 + (10000ULL << 32)) >> 32;
}

// As add_digits, 8 characters at a time and with no branch on the count of the last ones.
ALWAYS_INLINE const char *add_many_digits(const char *text, const char *end, uint64_t *digits) {
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    for (uint64_t word; end - text >= (int)sizeof word; text += sizeof word) {
        memcpy(&word, text, sizeof word); // little-endian, as streams presume too
        word ^= EACH_BYTE('0');
        uint64_t others = (word | (word + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80), scaled;
        if (others) {
            int count = __builtin_ctzll(others) / 8;
            if (__builtin_mul_overflow(*digits, tens[count], &scaled) || scaled > INT64_MAX)
                return text;
            *digits = scaled + eight_digits(word << 8 << (56 - 8 * count));
            return text + count;
        }
        if (*digits >= 100000000000)
            return text;
        *digits = *digits * 100000000 + eight_digits(word);
    }
    return add_digits(text, digits);
}

// The forms that programs write times and scores in: 12, 0.034 and 3.4e-02. *end is a NUL.
// Returns where it stops, which may be at a digit too many, or NULL.
ALWAYS_INLINE const char *scan_plain(const char *text, const char *end, char mark, double *value) {
    uint64_t digits = 0;
    bool is_fraction = text[0] == '0' && text[1] == mark; // as scores are
    const char *at = is_fraction ? text + 1 : add_digits(text, &digits), *fraction = at + 1;
    if (at == text)
        return NULL;
    int power = 0;
    if (*at == mark) {
        at = add_many_digits(fraction, end, &digits);
        power = (int)(at - fraction);
    }
    if (at[0] == 'e' && at[1] == '-' && is_digit(at[2]) && is_digit(at[3])) {
        power += 10 * (at[2] - '0') + at[3] - '0';
        at += 4;
    }
    return scale_down(digits, power, value) ? at : NULL;
}

bool decimal_split(char *row, size_t length, char separator, char mark, int count, char **texts,
                   double *values) {
    const char *at = row, *end = row + length;
    for (int i = 0; i < count; i++, at++) {
        texts[i] = row + (at - row);
        at = scan_plain(at, end, mark, &values[i]);
        if (!at || *at != (i + 1 < count ? separator : '\0'))
            return false;
    }
    for (int i = 1; i < count; i++)
        texts[i][-1] = '\0';
    return true;
}

static bool parse_plain(const char *text, double *value, char *mark) {
    const char *at = text, *end = text + strlen(text);
    while (is_digit(*at))
        at++;
    *mark = *at == '.' || *at == ',' ? *at : 0;
    return scan_plain(text, end, *mark ? *mark : '.', value) == end;
}

bool decimal_parse(const char *text, double min, double max, double *value, char *mark,
                   Error *err) {
    if (parse_plain(text, value, mark) && *value >= min && *value <= max)
        return true;
    size_t at = strcspn(text, ".,");
    *mark = text[at];
    char pointed[64];
    if (*mark != ',' || strlen(text) >= sizeof pointed)
        return parse_real(text, min, max, value, err);
    memcpy(pointed, text, strlen(text) + 1);
    pointed[at] = '.';
    return parse_real(strpbrk(pointed + at + 1, ".,") ? text : pointed, min, max, value, err);
}

bool seconds_parse(const char *text, double max, double *seconds, char *mark, Error *err) {
    const char *rest = text;
    double minutes = 0;
    for (int part = 0; part < 2 && strchr(rest, ':'); part++) {
        uint64_t digits = 0;
        const char *end = add_digits(rest, &digits);
        if (end == rest || *end != ':' || (part && digits >= 60))
            return FAIL(err, "\"%s\" is not a time in seconds or as H:MM:SS", text);
        minutes = 60 * minutes + (double)digits;
        rest = end + 1;
    }
    if (!decimal_parse(rest, 0, rest == text ? max : 60, seconds, mark, err))
        return rest != text && FAIL(err, "\"%s\" is not a time in seconds or as H:MM:SS", text);
    *seconds += 60 * minutes;
    return *seconds <= max || FAIL(err, "%s is more than %.15g seconds", text, max);
}
