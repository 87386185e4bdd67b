#include "mix/scene.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/signal.h"
#include "mix/acoustics.h"
#include "mix/labelling.h"
#include "mix/voice.h"
#include "mix/warp.h"

enum { PLACING_TRIES = 8, LONGEST_BURST = 7, LAYERS = 2 };
static const double LEVEL_SPREAD_DB =
    8; // around a scene's own level, so that few sounds are masked
static const Range LOUD_DB = {15, 45};

// Levels are relative to a background whose root mean square is 1.
struct Composer {
    const SignalKernels *kernels;
    const MixSettings *settings;
    Player player;
    Random *random; // the player's
    Scene *scene;
    float *sent; // to the room, or NULL for a scene without one
    float *sent_memory;
    double snr_db, distance_db; // the scene's own; the latter is reverberant over direct sound
};

// One sound, or a burst of them, as it is being placed.
typedef struct {
    Voice voice;
    bool is_event;     // from the foreground
    const char *label; // or NULL
    bool keeps_clear;  // of other labels
    double extra_db;   // beyond the range of the other sounds' levels
    float level, send;
} Source;

typedef struct {
    int start, end;
} Span;

Composer *composer_create(const Bank *bank, const MixSettings *settings, Error *err) {
    Composer *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    self->kernels = KERNELS(signal_kernels);
    self->settings = settings;
    self->random = &self->player.random;
    if (player_init(&self->player, bank, settings, err) &&
        (self->sent_memory = allocate_floats((size_t)self->player.length, err)))
        return self;
    composer_free(self);
    return NULL;
}

void composer_free(Composer *self) {
    if (!self)
        return;
    player_free(&self->player);
    free(self->sent_memory);
    free(self);
}

void scene_free(Scene *scene) {
    free(scene->samples);
    free(scene->events);
}

static int samples_in(const Composer *self, double seconds) {
    return (int)(seconds * self->settings->rate);
}

static double draw_in(Composer *self, Range range) {
    return random_uniform(self->random, range.low, range.high);
}

// Plays the source over `span`, which may reach past the scene. It may end the span early.
static bool play(Composer *self, const Source *source, Span *span, Error *err) {
    Scene *scene = self->scene;
    int count = span->end - span->start;
    bool cut = source->voice.steady || count < source->voice.length;
    float *samples = voice_play(&self->player, &source->voice, &count);
    span->end = span->start + count;
    int fade = samples_in(self, cut ? draw_scale(self->random, 0.004, 0.06) : 0.002);
    fade_ends(samples, count,
              span->start <= 0       ? 0
              : source->voice.steady ? fade
                                     : samples_in(self, 0.001),
              span->end >= scene->length ? 0 : fade);

    int start = MAX(span->start, 0), end = MIN(span->end, scene->length);
    float energy = self->kernels->energy(samples, count);
    if (!(energy > 1e-12f) || start >= end)
        return true;
    float gain = source->level * sqrtf((float)count / energy);
    float send = self->sent ? source->send : 0, direct = gain / sqrtf(1 + send * send);
    samples += start - span->start;
    self->kernels->add_scaled(scene->samples + start, samples, direct, end - start);
    if (send > 0)
        self->kernels->add_scaled(self->sent + start, samples, direct * send, end - start);
    return !source->label || label_span(scene, self->settings, source->label, start, end, err);
}

static bool is_free(const Composer *self, const Source *source, Span span) {
    return !source->keeps_clear ||
           !is_labelled(self->scene, self->settings, MAX(span.start, 0), span.end);
}

static Span draw_inner_span(Composer *self, int length) {
    int start = draw_int(self->random, 0, self->scene->length - length);
    return (Span){start, start + length};
}

// A machine may be heard as it is, briefly, from before or until after the scene, or throughout.
static Span draw_steady_span(Composer *self, const Voice *voice) {
    int whole = self->scene->length;
    if (!draw_chance(self->random, self->settings->reshape_share))
        return draw_inner_span(self, voice->length);
    int length = samples_in(self, fmin(draw_scale(self->random, 1, 9), self->settings->duration));
    int part = (int)(whole * random_uniform(self->random, 0.1, 0.95));
    switch (draw_int(self->random, 0, 6)) {
    case 0:
    case 1:
        return draw_inner_span(self, length);
    case 2:
        return (Span){0, part};
    case 3:
        return (Span){whole - part, whole};
    default:
        return (Span){0, whole};
    }
}

// Any other sound may be cut short if it is long, or lose up to half to the scene's edge.
static Span draw_span(Composer *self, const Voice *voice) {
    if (voice->steady)
        return draw_steady_span(self, voice);
    double reshape = self->settings->reshape_share;
    int length = voice->length;
    if (length > samples_in(self, 1.5) && draw_chance(self->random, reshape / 4))
        length = draw_int(self->random, samples_in(self, 0.4), length);
    int overhang =
        length > samples_in(self, 0.6) && draw_chance(self->random, reshape) ? length / 2 : 0;
    int start = draw_int(self->random, -overhang, self->scene->length - length + overhang);
    return (Span){start, start + length};
}

// Repeats after `span`, at a roughly even pace.
static bool play_burst(Composer *self, Source *source, Span span, Error *err) {
    double gap = draw_scale(self->random, 0.06, 0.9);
    float level = source->level;
    for (int left = draw_int(self->random, 1, LONGEST_BURST - 1); left; left--) {
        if (!voice_repeat(&self->player, &source->voice, err))
            return false;
        span.start = span.end + samples_in(self, gap * draw_scale(self->random, 0.5, 2));
        span.end = span.start + source->voice.length;
        source->level = level * from_decibels(draw_near_zero(self->random, 4));
        if (span.start + samples_in(self, 0.25) > self->scene->length ||
            !is_free(self, source, span))
            break;
        if (!play(self, source, &span, err))
            return false;
    }
    return true;
}

// A second machine of the kind under the first makes one that the bank does not have.
static bool play_layer(Composer *self, Source *source, Span span, Error *err) {
    if (!voice_from_shelf(&self->player, source->voice.set, source->voice.kind, &source->voice,
                          err))
        return false;
    source->level *= from_decibels(random_uniform(self->random, -10, -2));
    return !source->voice.steady || play(self, source, &span, err);
}

static bool place(Composer *self, Source *source, Error *err) {
    const MixSettings *settings = self->settings;
    double snr_db = self->snr_db + draw_near_zero(self->random, LEVEL_SPREAD_DB);
    snr_db -= source->is_event ? 0 : random_uniform(self->random, 0, 6);
    snr_db = fmin(fmax(snr_db, settings->snr_db.low), settings->snr_db.high);
    source->level = from_decibels(snr_db + source->extra_db);
    source->send = from_decibels(self->distance_db + draw_near_zero(self->random, 5));
    for (int i = 0; i < PLACING_TRIES; i++) {
        Span span = draw_span(self, &source->voice);
        if (!is_free(self, source, span))
            continue;
        if (!play(self, source, &span, err))
            return false;
        if (!source->voice.steady)
            return !draw_chance(self->random, settings->burst_share) ||
                   play_burst(self, source, span, err);
        return source->voice.generator || !draw_chance(self->random, settings->reshape_share / 4) ||
               play_layer(self, source, span, err);
    }
    return true;
}

static bool add_event(Composer *self, Error *err) {
    const MixSettings *settings = self->settings;
    const SoundSet *set = &self->player.bank->foreground;
    int kind = draw_kind(set, self->random);
    Source source = {.is_event = true,
                     .label = set->rules[kind].label,
                     .keeps_clear = !draw_chance(self->random, settings->overlap_share)};
    Generator *generator = kind == settings->buzz_class    ? generate_buzz
                           : kind == settings->alarm_class ? generate_alarm
                                                           : NULL;
    if (generator && draw_chance(self->random, settings->generated_share))
        source.voice = voice_from_generator(&self->player, generator);
    else if (!voice_from_shelf(&self->player, set, kind, &source.voice, err))
        return false;
    return place(self, &source, err);
}

static Voice draw_noise(Composer *self) {
    return voice_from_generator(&self->player,
                                draw_chance(self->random, 0.25) ? generate_hum : generate_noise);
}

static const char *voice_label(const Voice *voice) {
    return voice->generator ? NULL : voice->set->rules[voice->kind].label;
}

// Backgrounds and noise come and go too, or any steady sound with an onset would be an event.
static bool place_distractor(Composer *self, Source source, Error *err) {
    const Bank *bank = self->player.bank;
    const SoundSet *set = draw_chance(self->random, 0.17) ? &bank->background : &bank->distractors;
    if (!bank->distractors.kinds.count || !set->kinds.count)
        return true;
    if (draw_chance(self->random, self->settings->noise_share / 7))
        source.voice = draw_noise(self);
    else if (!voice_from_shelf(&self->player, set, -1, &source.voice, err))
        return false;
    source.label = voice_label(&source.voice);
    return place(self, &source, err);
}

static bool add_distractor(Composer *self, Error *err) {
    return place_distractor(self, (Source){0}, err);
}

// A share of 0 draws nothing, so that a seed's scenes do not depend on the options left unused.
static bool draw_optional(Composer *self, double share) {
    return share > 0 && draw_chance(self->random, share);
}

// It keeps clear of the events, which it would mask.
static bool add_loud_distractor(Composer *self, Error *err) {
    Source source = {.keeps_clear = true, .extra_db = draw_in(self, LOUD_DB)};
    return place_distractor(self, source, err);
}

// Leaves each layer's label, or NULL, in `labels`. They are for later, since events keep clear of
// the labels that a scene has.
static bool add_background(Composer *self, const char *labels[LAYERS], Error *err) {
    const SoundSet *set = &self->player.bank->background;
    float level = 1;
    if (draw_chance(self->random, self->settings->clean_share)) {
        if (draw_chance(self->random, 0.4))
            return true;
        level = from_decibels(self->snr_db - random_uniform(self->random, 35, 60));
    }
    double share = draw_chance(self->random, 0.3) ? draw_scale(self->random, 0.01, 0.5) : 0;
    for (int layer = 0; layer < 1 + (share > 0); layer++) {
        Source source = {.level = level * (float)sqrt(layer ? share : 1 - share)};
        Span span = {0, self->scene->length};
        if (!set->kinds.count || draw_chance(self->random, self->settings->noise_share))
            source.voice = draw_noise(self);
        else if (!voice_from_shelf(&self->player, set, -1, &source.voice, err))
            return false;
        source.voice.steady = true;
        labels[layer] = voice_label(&source.voice);
        if (!play(self, &source, &span, err))
            return false;
    }
    return true;
}

static bool record(Composer *self, Error *err) {
    const MixSettings *settings = self->settings;
    Scene *scene = self->scene;
    if (self->sent)
        add_room(scene->samples, self->sent, self->player.buffers, scene->length, settings->rate,
                 draw_scale(self->random, settings->room_decay.low, settings->room_decay.high),
                 self->random);
    if (draw_chance(self->random, settings->microphone_share))
        apply_microphone(scene->samples, scene->length, settings->rate, self->random);
    if (draw_optional(self, settings->telephone_share) &&
        !apply_telephone_rate(scene->samples, scene->length, settings->rate, err))
        return false;

    float limit = fminf(from_decibels(draw_in(self, settings->peak_db)), 1 - 0x1p-15f);
    if (!scene->event_count && draw_chance(self->random, 0.25)) // a quiet room
        limit *= from_decibels(random_uniform(self->random, -35, 0));
    float drive = draw_chance(self->random, settings->clipping_share)
                      ? from_decibels(random_uniform(self->random, 2, 12))
                      : 1;
    float peak = self->kernels->peak(scene->samples, scene->length);
    self->kernels->quantize(scene->samples, peak > 1e-9f ? drive * limit / peak : 0, limit,
                            scene->length);
    return true;
}

static bool add_sounds(Composer *self, bool (*add)(Composer *, Error *), Range count, Error *err) {
    for (int left = draw_int(self->random, (int)count.low, (int)count.high); left; left--)
        if (!add(self, err))
            return false;
    return true;
}

bool compose(Composer *self, Scene *scene, Error *err) {
    const MixSettings *settings = self->settings;
    size_t length = (size_t)self->player.length;
    if (!scene->samples && !(scene->samples = allocate_floats(length, err)))
        return false;
    scene->length = (int)length;
    scene->event_count = 0;
    memset(scene->samples, 0, length * sizeof(float));
    self->scene = scene;
    *self->random = random_fork(random_seeded((uint64_t)settings->seed), (uint64_t)scene->index);
    self->sent = draw_chance(self->random, settings->room_share)
                     ? memset(self->sent_memory, 0, length * sizeof(float))
                     : NULL;
    self->snr_db = draw_in(self, settings->snr_db);
    self->distance_db = random_uniform(self->random, -14, 4);

    bool empty = draw_chance(self->random, settings->empty_share);
    bool bare = empty && draw_chance(self->random, 0.3); // nothing but the background
    const char *labels[LAYERS] = {0};
    if (!add_background(self, labels, err) ||
        (!empty && !add_sounds(self, add_event, settings->events, err)) ||
        (!bare && !add_sounds(self, add_distractor, settings->distractors, err)))
        return false;
    if (draw_optional(self, settings->loud_share) && !add_loud_distractor(self, err))
        return false;
    for (int i = 0; i < LAYERS; i++)
        if (labels[i] && !label_span(scene, settings, labels[i], 0, scene->length, err))
            return false;
    finish_labels(scene, settings);
    return record(self, err);
}
