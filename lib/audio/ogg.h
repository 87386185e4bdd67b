// The pages of an Ogg file: where one link of a chain ends, and how. It decodes nothing.
#pragma once

#include "audio/bytes.h"

enum { OGG_PAGE_HEAD = 27 }; // bytes

typedef enum { OGG_LAST, OGG_CHAINED, OGG_CUT, OGG_DAMAGED } OggEnding;

typedef struct {
    int64_t end;
    OggEnding ending;
    // Some writers do not flag the last page as such, and a decoder then loses its last packet.
    bool unflagged;
    int64_t last_page;                   // its position
    uint8_t flagged_head[OGG_PAGE_HEAD]; // its head as it should be
} OggLink;

// Follows the pages from `origin` on, in a file.
OggLink ogg_follow_link(Bytes *bytes, int64_t origin);
// Whether a link has all its pages, each with the right checksum. It is slow.
bool ogg_is_intact(Bytes *bytes, int64_t origin, int64_t end);
// `copy` holds the file's `count` bytes from `position` on. Flags the last page where it is there.
void ogg_flag_last_page(const OggLink *link, uint8_t *copy, int64_t position, int64_t count);
