// The one range-checked parser for numbers and choices. Messages quote the text.
#pragma once

#include "base/error.h"

bool parse_real(const char *text, double min, double max, double *value, Error *err);
bool parse_integer(const char *text, double min, double max, long long *value, Error *err);
// `choices` is "first|second|..."; *index is the position of `text`, in any letter case.
bool parse_choice(const char *text, const char *choices, int *index, Error *err);

typedef struct {
    char text[32];
} ChoiceName;
ChoiceName choice_name(const char *choices, int index);
