// What a page holds of each event's audio: a small spectrogram and, while there is room, the sound.
// Events get their share as event_list_order ranks them, so a page's size is bounded.
#pragma once

#include <stdint.h>

#include "review/excerpts.h"

enum { PREVIEW_RATE = 16000, PICTURE_COLUMNS = 128, PICTURE_ROWS = 48 };

typedef struct {
    float seconds; // of the excerpt; 0 if it was not read
    // The picture has 1 / shrink of the columns and of the rows; 0 for none. It holds 4 bits a
    // cell, high bits first, column by column and from the lowest band up.
    int shrink;
    uint8_t *picture;
    uint8_t *sound; // mu-law, with 128 for zero and the peak at full scale; may be NULL
    int sound_size;
    bool wants_sound;
} Preview;

static inline size_t picture_size(int shrink) {
    return (size_t)(PICTURE_COLUMNS / shrink) * (PICTURE_ROWS / shrink) / 2;
}

// Gives a preview per event, with about `sound_megabytes` of sounds once they are base64.
// For *failed, see excerpts_read.
Preview *previews_make(const ReviewInputs *inputs, const ExcerptSettings *settings,
                       double sound_megabytes, int *failed, Error *err);
void previews_free(Preview *previews, size_t count);
