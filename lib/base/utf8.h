// File names are bytes, while JSON and SVG must be UTF-8.
#pragma once

// The bytes of the character that starts at `text`; 0 if no valid one does.
int utf8_length(const char *text);
