// File names are bytes, while JSON and SVG must be UTF-8, and accents can be spelt in two ways.
#pragma once

#include <stdbool.h>

// The bytes of the character that starts at `text`; 0 if no valid one does.
int utf8_length(const char *text);
bool utf8_is_valid(const char *text);

typedef struct {
    char text[4096];
} NormalText;

// `text` with composed accents (NFC). `fold_case` also gives lower case, and plain forms of wide
// letters and no-break spaces (NFKC). The result is in `buffer`, or is `text` itself if that needs
// no change, is not UTF-8 or does not fit.
const char *utf8_normalize(const char *text, bool fold_case, NormalText *buffer);
