// Numbers in tables, which come by the million and with either decimal mark.
#pragma once

#include <stddef.h>

#include "base/error.h"

// Gives what parse_real gives. *mark is the text's '.' or ',', or 0.
bool decimal_parse(const char *text, double min, double max, double *value, char *mark, Error *err);
// The same for seconds, which may also be written as 1:02.5 or 1:01:02.5.
bool seconds_parse(const char *text, double max, double *seconds, char *mark, Error *err);
// Splits and reads a row of just `count` plain numbers, with no sign, blank or quote, in one pass.
// For any other row, and a few of these, it returns false and leaves the row as it was.
bool decimal_split(char *row, size_t length, char separator, char mark, int count, char **texts,
                   double *values);
