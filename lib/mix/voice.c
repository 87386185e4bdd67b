#include "mix/voice.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/signal.h"
#include "mix/warp.h"

// Changing speed and pitch together, as a tape does, leaves a sound the most natural.
static const double TAPE_SHARE = 0.6, EQ_SHARE = 0.8;

bool player_init(Player *self, const Bank *bank, const MixSettings *settings, Error *err) {
    *self = (Player){bank, settings, .length = (int)lround(settings->duration * settings->rate)};
    // The longest step is a scene's worth at the highest speed, lowered by the most semitones.
    size_t margin = WARP_MARGIN(settings->rate);
    size_t size = (size_t)(self->length * settings->speed * exp2(settings->semitones / 12)) + 8;
    if (!(self->memory = allocate(2 * (size + 2 * margin), sizeof(float), err)))
        return false;
    self->buffers[0] = self->memory + margin;
    self->buffers[1] = self->memory + size + 3 * margin;
    return true;
}

void player_free(Player *self) {
    free(self->memory);
}

static bool take_sound(Player *self, Voice *voice, Error *err) {
    voice->sound = bank_sound(self->bank, voice->set, voice->index, err);
    return voice->sound;
}

static void set_length(const Player *self, Voice *voice) {
    voice->length = (int)fmin(ceil(voice->sound->count / voice->speed), self->length);
}

bool voice_from_shelf(Player *self, const SoundSet *set, int kind, Voice *voice, Error *err) {
    const MixSettings *settings = self->settings;
    Random *random = &self->random;
    *voice = (Voice){.set = set, .equalizer.rate = settings->rate};
    voice->kind = kind < 0 ? draw_kind(set, random) : kind;
    voice->index = draw_int(random, set->first[voice->kind], set->first[voice->kind + 1] - 1);
    if (!take_sound(self, voice, err))
        return false;
    voice->steady = voice->sound->steady;

    // Machines differ more in pitch than voices do.
    double limit = settings->semitones;
    double semitones =
        voice->steady ? random_uniform(random, -limit, limit) : draw_near_zero(random, limit);
    voice->pitch = exp2(semitones / 12);
    bool tape = (voice->steady || draw_chance(random, TAPE_SHARE)) &&
                fmax(voice->pitch, 1 / voice->pitch) <= settings->speed && limit > 0;
    voice->speed = tape ? voice->pitch : draw_scale(random, 1 / settings->speed, settings->speed);
    if (draw_chance(random, EQ_SHARE))
        equalizer_add_colour(&voice->equalizer, random, settings->eq_db);
    set_length(self, voice);
    return true;
}

Voice voice_from_generator(Player *self, Generator *generator) {
    int length = (int)(self->settings->rate * draw_scale(&self->random, 2, 8));
    return (Voice){.generator = generator, .steady = true, .length = MIN(length, self->length)};
}

bool voice_repeat(Player *self, Voice *voice, Error *err) {
    const int *first = &voice->set->first[voice->kind];
    voice->index = draw_int(&self->random, MAX(voice->index - 1, first[0]),
                            MIN(voice->index + 1, first[1] - 1));
    if (!take_sound(self, voice, err))
        return false;
    voice->steady = false;
    set_length(self, voice);
    return true;
}

static void clear_margins(const Player *self, float *samples, int count) {
    size_t margin = WARP_MARGIN(self->settings->rate);
    memset(samples - margin, 0, margin * sizeof *samples);
    memset(samples + count, 0, margin * sizeof *samples);
}

// Leaves the result in buffers[0].
static void swap_buffers(Player *self, int count) {
    float *result = self->buffers[1];
    self->buffers[1] = self->buffers[0];
    self->buffers[0] = result;
    clear_margins(self, result, count);
}

float *voice_play(Player *self, const Voice *voice, int *count) {
    int rate = self->settings->rate;
    float **buffers = self->buffers;
    if (voice->generator) {
        *count = voice->generator(buffers[0], *count, rate, &self->random);
        return buffers[0];
    }
    const Sound *sound = voice->sound;
    int taken = (int)ceil(*count * voice->speed);
    if (!voice->steady || *count <= voice->length || !sound->count)
        taken = MIN(taken, sound->count);
    if (!taken)
        return memset(buffers[0], 0, (size_t)*count * sizeof(float));
    if (voice->steady)
        warp_sustain(sound, rate, &self->random, buffers[0], taken);
    else
        KERNELS(signal_kernels)->widen(buffers[0], sound->samples, taken);
    clear_margins(self, buffers[0], taken);

    int pitched = voice->pitch == voice->speed ? *count : (int)ceil(taken / voice->pitch);
    if (voice->pitch != 1) {
        warp_pitch(buffers[0], voice->pitch, buffers[1], pitched);
        swap_buffers(self, pitched);
    }
    if (pitched != *count) {
        warp_time(buffers[0], pitched, rate, buffers[1], *count);
        swap_buffers(self, *count);
    }
    equalizer_apply(&voice->equalizer, buffers[0], *count);
    return buffers[0];
}
