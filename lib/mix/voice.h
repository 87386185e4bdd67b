// A sound from the bank or from a generator, with the changes drawn for it.
#pragma once

#include "mix/bank.h"
#include "mix/equalizer.h"
#include "mix/settings.h"
#include "mix/synth.h"

// One thread's means of playing voices.
typedef struct {
    const Bank *bank;
    const MixSettings *settings;
    int length; // of a scene, in samples
    Random random;
    float *memory, *buffers[2];
} Player;

typedef struct {
    Generator *generator; // or else:
    const SoundSet *set;
    int kind, index;
    const Sound *sound;
    double pitch, speed; // ratios
    Equalizer equalizer;
    bool steady;
    int length; // as it would play by itself, but within a scene
} Voice;

// Free the player even after a failure.
bool player_init(Player *player, const Bank *bank, const MixSettings *settings, Error *err);
void player_free(Player *player);

// A random sound of that kind; of a random kind for -1.
bool voice_from_shelf(Player *player, const SoundSet *set, int kind, Voice *voice, Error *err);
Voice voice_from_generator(Player *player, Generator *generator);
// Moves on to the same sound or one filed near it, often of the same recording, with like changes.
bool voice_repeat(Player *player, Voice *voice, Error *err);

// Plays *count samples, valid until the next call. A steady voice is cropped anywhere or looped,
// any other is cut off. A generator may lower *count.
float *voice_play(Player *player, const Voice *voice, int *count);
