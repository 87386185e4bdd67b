// Bytes as base64, for data inside HTML and SVG.
#pragma once

#include <stdint.h>
#include <stdio.h>

void base64_put(FILE *out, const uint8_t *bytes, size_t size);
