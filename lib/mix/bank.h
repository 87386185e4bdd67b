// A folder of isolated sounds: foreground/CLASS/, and optionally background/ and distractor/, flat
// or in kinds. A sound is decoded when it is first drawn, and then kept.
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/names.h"

typedef struct {
    pthread_mutex_t lock;
    const char *path;
    int16_t *samples; // at full scale, without the silence at both ends
    int count;        // 0 for a silent file
    bool steady;      // it may be cropped anywhere, or looped
} Sound;

// The sounds of kind k are those from first[k] up to first[k + 1], in sorted order.
typedef struct {
    Names paths, kinds;
    int *first;
    Sound *sounds;
} SoundSet;

typedef struct {
    int rate;
    SoundSet foreground, background, distractors; // the foreground's kinds are the classes
} Bank;

// Free the bank even after a failure.
bool bank_open(Bank *bank, const char *folder, int rate, Error *err);
void bank_free(Bank *bank);

// Any thread may call this.
const Sound *bank_sound(const Bank *bank, const SoundSet *set, int index, Error *err);
