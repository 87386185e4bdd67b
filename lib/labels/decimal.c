#include "labels/decimal.h"

#include <float.h>
#include <stdint.h>
#include <string.h>

#include "base/parse.h"

enum { MAX_POWER = 27 };

// digits / 10^power. Both are exact as long doubles, so the quotient is rounded correctly, and
// rounding it again to a double errs only if it lies halfway between two.
static bool scale_down(uint64_t digits, int power, double *value) {
    static const long double tens[MAX_POWER + 1] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
        1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
        1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (LDBL_MANT_DIG < 64 || power > MAX_POWER)
        return false;
    long double quotient = (long double)(int64_t)digits / tens[power];
    *value = (double)quotient;
    long double mirrored = quotient + (quotient - *value);
    return mirrored == quotient || mirrored != (double)mirrored;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static const char *add_digits(const char *text, uint64_t *digits) {
    for (; is_digit(*text) && *digits < 100000000000000000; text++)
        *digits = 10 * *digits + (uint64_t)(*text - '0');
    return text;
}

// The forms that programs write times and scores in: 12, 0.034 and 3.4e-02.
static bool parse_plain(const char *text, double *value, char *mark) {
    uint64_t digits = 0;
    const char *end = add_digits(text, &digits), *fraction = end + 1;
    if (end == text)
        return false;
    *mark = *end == '.' || *end == ',' ? *end : 0;
    end = *mark ? add_digits(fraction, &digits) : end;
    int power = *mark ? (int)(end - fraction) : 0;
    if (end[0] == 'e' && end[1] == '-' && is_digit(end[2]) && is_digit(end[3])) {
        power += 10 * (end[2] - '0') + end[3] - '0';
        end += 4;
    }
    return !*end && scale_down(digits, power, value);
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
