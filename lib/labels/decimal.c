#include "labels/decimal.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/parse.h"

enum { EXACT_DIGITS = 15 };

// Plain digits with at most one mark. Two exact doubles have a correctly rounded quotient.
static bool parse_short(const char *text, double *value, char *mark) {
    static const double tens[EXACT_DIGITS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    int64_t digits = 0;
    int count = 0, before_mark = 0;
    for (*mark = 0; *text; text++) {
        if (*text >= '0' && *text <= '9' && count < EXACT_DIGITS) {
            digits = 10 * digits + (*text - '0');
            count++;
        } else if ((*text == '.' || *text == ',') && !*mark) {
            *mark = *text;
            before_mark = count;
        } else {
            return false;
        }
    }
    *value = (double)digits / tens[*mark ? count - before_mark : 0];
    return count > 0;
}

bool decimal_parse(const char *text, double min, double max, double *value, char *mark,
                   Error *err) {
    if (parse_short(text, value, mark) && *value >= min && *value <= max)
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
