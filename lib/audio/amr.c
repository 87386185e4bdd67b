#include "audio/amr.h"

#include <string.h>

enum { FRAMES_PER_SECOND = 50, FRAME_TYPES = 16 };

// From RFC 4867: a frame's bytes by its type, or 0 for a reserved type.
static const struct {
    const char *magic;
    int speech_types;
    uint8_t sizes[FRAME_TYPES];
} BANDS[] = {
    {"#!AMR\n", 8, {13, 14, 16, 18, 20, 21, 27, 32, 6, [15] = 1}},
    {"#!AMR-WB\n", 9, {18, 24, 33, 37, 41, 47, 51, 59, 61, 6, [14] = 1, 1}},
};

double amr_length_with_pauses(Bytes *bytes, int64_t origin) {
    int band = bytes_match(bytes, origin, BANDS[1].magic);
    if (!bytes_match(bytes, origin, BANDS[band].magic))
        return 0;
    int64_t position = origin + (int64_t)strlen(BANDS[band].magic), frames = 0;
    bool has_pauses = false;
    for (const uint8_t *head; (head = bytes_at(bytes, position, 1)); frames++) {
        int type = *head >> 3 & 15;
        bool is_good = (*head & 0x87) == 4; // the quality bit, between bits that are zero
        if (!BANDS[band].sizes[type] || (type < BANDS[band].speech_types && !is_good))
            return 0;
        has_pauses |= type >= BANDS[band].speech_types;
        position += BANDS[band].sizes[type];
    }
    return has_pauses && position == bytes->size ? (double)frames / FRAMES_PER_SECOND : 0;
}
