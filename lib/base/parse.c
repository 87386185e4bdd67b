#include "base/parse.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool check_range(const char *text, double value, double min, double max, Error *err) {
    return (value >= min && value <= max) ||
           FAIL(err, "%s is not between %.15g and %.15g", text, min, max);
}

bool parse_real(const char *text, double min, double max, double *value, Error *err) {
    char *end;
    *value = strtod(text, &end);
    if (end == text || *end || !isfinite(*value))
        return FAIL(err, "\"%s\" is not a number", text);
    return check_range(text, *value, min, max, err);
}

bool parse_integer(const char *text, double min, double max, long long *value, Error *err) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end == text || *end)
        return FAIL(err, "\"%s\" is not a whole number", text);
    return check_range(text, errno ? NAN : (double)*value, min, max, err);
}

ChoiceName choice_name(const char *choices, int index) {
    for (; index > 0 && *choices; choices++)
        index -= *choices == '|';
    ChoiceName name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(choices, "|"), choices);
    return name;
}

bool parse_choice(const char *text, const char *choices, int *index, Error *err) {
    for (int i = 0;; i++) {
        ChoiceName name = choice_name(choices, i);
        if (!name.text[0])
            return FAIL(err, "\"%s\" is not one of %s", text, choices);
        if (strcasecmp(name.text, text) == 0) {
            *index = i;
            return true;
        }
    }
}
