// Records as the "# {JSON}" lines of a table of frames.
#pragma once

#include <stdio.h>

#include "stream/codec.h"

bool meta_write_header(FILE *out, const Header *header, Error *err);
// Tags come as numbers. Frames stay in their rows: only their count is written.
bool meta_write_record(FILE *out, const Record *record, int width, Error *err);

bool is_meta_line(const char *line);
// Parses the line into `document`, which points into `packed`. A frames record comes without
// values, and its count goes to *frame_count.
bool meta_parse(const char *line, Packer *packed, Document *document, int *frame_count, Error *err);
