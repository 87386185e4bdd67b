// Composes one labelled scene. Scene i depends only on the bank, the settings and i.
#pragma once

#include "mix/bank.h"
#include "mix/settings.h"
#include "stream/record.h"

// Zero-initialise it.
typedef struct {
    int64_t index;
    float *samples; // multiples of 2^-15 within (-1, 1)
    int length;
    ClipEvent *events; // by onset, in whole milliseconds; those of one class lie apart
    int event_count;
    size_t capacity;
} Scene;

void scene_free(Scene *scene);

// Each thread needs its own.
typedef struct Composer Composer;

Composer *composer_create(const Bank *bank, const MixSettings *settings, Error *err);
void composer_free(Composer *composer);
// Fills in the scene of scene->index.
bool compose(Composer *composer, Scene *scene, Error *err);
