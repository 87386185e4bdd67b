// The review page: one HTML file with its style, script and data. Its sources are in page/.
#pragma once

#include <stdio.h>

#include "review/previews.h"

// Links to the recordings start from the folder of `path`, or are absolute if that is NULL.
bool page_write(const ReviewInputs *inputs, const Preview *previews,
                const ExcerptSettings *settings, const char *path, FILE *out, Error *err);
