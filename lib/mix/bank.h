// A folder of isolated sounds: foreground/CLASS/, and optionally background/ and distractor/, flat
// or in kinds, and a table kinds.tsv. A sound is decoded when it is first drawn, and then kept.
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/names.h"
#include "base/random.h"

typedef struct {
    pthread_mutex_t lock;
    const char *path;
    int16_t *samples; // at full scale, without the silence at both ends
    int count;        // 0 for a silent file
    bool steady;      // it may be cropped anywhere, or looped
} Sound;

typedef struct {
    int weight;        // how often it is drawn, beside the other kinds of its set
    uint64_t total;    // of the weights up to and with this one
    const char *label; // one of the bank's classes, or NULL
} KindRule;

// The sounds of kind k are those from first[k] up to first[k + 1], in sorted order.
typedef struct {
    Names paths, kinds;
    int *first;
    KindRule *rules; // per kind
    Sound *sounds;
} SoundSet;

typedef struct {
    int rate;
    SoundSet foreground, background, distractors;
    Names classes;
} Bank;

// Free the bank even after a failure.
bool bank_open(Bank *bank, const char *folder, int rate, Error *err);
void bank_free(Bank *bank);

// A kind, drawn by weight. The set must have sounds.
int draw_kind(const SoundSet *set, Random *random);
// Any thread may call this.
const Sound *bank_sound(const Bank *bank, const SoundSet *set, int index, Error *err);
