#include "mix/bank.h"

#include <math.h>
#include <string.h>

#include "audio/decoder.h"
#include "audio/inputs.h"
#include "audio/samples.h"
#include "base/file.h"
#include "base/memory.h"
#include "kernel/signal.h"
#include "mix/kinds.h"

enum { MAX_SOUND_SECONDS = 3600, MIN_STEADY_SECONDS = 2, LEVELS_PER_SECOND = 25 };
static const float SILENCE = 0.003f;    // of the peak: -50 dB
static const float STEADY_RANGE = 6.3f; // 8 dB, from a steady sound's quiet tenth to its median

// Sorted paths keep each folder's files together.
static bool group_by_kind(SoundSet *set, size_t kind_at, bool needs_kind, Error *err) {
    int count = set->paths.count;
    if (!(set->first = allocate((size_t)count + 1, sizeof *set->first, err)) ||
        !(set->sounds = allocate((size_t)count, sizeof *set->sounds, err)))
        return false;
    for (int i = 0; i < count; i++) {
        const char *path = set->paths.items[i], *kind = path + kind_at;
        set->sounds[i] = (Sound){.lock = PTHREAD_MUTEX_INITIALIZER, .path = path};
        if (needs_kind && !strchr(kind, '/'))
            return FAIL(err, "%s: belongs in a folder named for its class", path);
        // A file outside any folder is a kind of its own.
        char *name = format_text(err, "%.*s", (int)strcspn(kind, "/"), kind);
        int index = name ? names_add(&set->kinds, name, err) : -1;
        free(name);
        if (index < 0)
            return false;
        set->first[index + 1] = i + 1;
    }
    return true;
}

static bool open_set(SoundSet *set, const char *bank, const char *name, bool classes, Error *err) {
    char *folder = format_text(err, "%s/%s", bank, name);
    bool ok = folder && (!is_folder(folder) || find_audio_files(folder, false, &set->paths, err)) &&
              group_by_kind(set, strlen(folder) + 1, classes, err);
    free(folder);
    return ok;
}

bool bank_open(Bank *bank, const char *folder, int rate, Error *err) {
    *bank = (Bank){.rate = rate};
    if (!is_folder(folder))
        return FAIL(err, "%s: not a folder", folder);
    if (!open_set(&bank->foreground, folder, "foreground", true, err) ||
        !open_set(&bank->background, folder, "background", false, err) ||
        !open_set(&bank->distractors, folder, "distractor", false, err))
        return false;
    if (bank->foreground.paths.count == 0)
        return FAIL(err, "%s: no audio files in foreground/CLASS/", folder);
    return kinds_read(bank, folder, err);
}

int draw_kind(const SoundSet *set, Random *random) {
    int low = 0, high = set->kinds.count - 1;
    const uint64_t drawn = random_below(random, set->rules[high].total);
    while (low < high) {
        int middle = (low + high) / 2;
        if (drawn < set->rules[middle].total)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void free_set(SoundSet *set) {
    for (int i = 0; set->sounds && i < set->paths.count; i++)
        free(set->sounds[i].samples);
    free(set->sounds);
    free(set->first);
    free(set->rules);
    names_free(&set->paths);
    names_free(&set->kinds);
}

void bank_free(Bank *bank) {
    free_set(&bank->foreground);
    free_set(&bank->background);
    free_set(&bank->distractors);
    names_free(&bank->classes);
}

static Decoder *open_decoder(const char *path, Error *err) {
    static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
    Bytes bytes;
    if (!bytes_open(&bytes, path, err))
        return NULL;
    pthread_mutex_lock(&opening);
    Decoder *decoder = decoder_open(&bytes, &(DecodeSettings){.raw = RAW_NONE}, err);
    pthread_mutex_unlock(&opening);
    return decoder;
}

static bool decode(const char *path, int rate, Samples *out, Error *err) {
    Decoder *decoder = open_decoder(path, err);
    Resampler resampler = {0};
    bool ok = decoder && resampler_start(&resampler, decoder_rate(decoder), rate, err);
    for (int count = 1; ok && count;) {
        const float *samples;
        count = decoder_read(decoder, rate, &samples, err);
        ok = count >= 0 && resampler_feed(&resampler, count ? samples : NULL, count, out, err) &&
             (out->count <= (size_t)rate * MAX_SOUND_SECONDS ||
              FAIL(err, "is longer than %d s", MAX_SOUND_SECONDS));
    }
    resampler_stop(&resampler);
    decoder_close(decoder);
    return ok;
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

// Overwrites the samples.
static bool is_steady(float *samples, int count, int rate) {
    if (count < MIN_STEADY_SECONDS * rate)
        return false;
    int block = rate / LEVELS_PER_SECOND, blocks = count / block;
    for (int i = 0; i < blocks; i++)
        samples[i] = KERNELS(signal_kernels)->energy(samples + i * block, block);
    qsort(samples, (size_t)blocks, sizeof *samples, compare_floats);
    return samples[blocks / 2] < STEADY_RANGE * samples[blocks / 10];
}

static bool keep(Sound *sound, Samples *decoded, int rate, Error *err) {
    float *values = decoded->values;
    int count = (int)decoded->count;
    float peak = KERNELS(signal_kernels)->peak(values, count);
    while (count && fabsf(values[count - 1]) <= SILENCE * peak)
        count--;
    for (; count && fabsf(*values) <= SILENCE * peak; count--)
        values++;
    if (!(sound->samples = allocate((size_t)count, sizeof *sound->samples, err)))
        return false;
    for (int i = 0; i < count; i++)
        sound->samples[i] = (int16_t)lrintf(values[i] / peak * INT16_MAX);
    sound->count = count;
    sound->steady = is_steady(values, count, rate);
    return true;
}

const Sound *bank_sound(const Bank *bank, const SoundSet *set, int index, Error *err) {
    Sound *sound = &set->sounds[index];
    Samples decoded = {0};
    pthread_mutex_lock(&sound->lock);
    bool ok = sound->samples || (decode(sound->path, bank->rate, &decoded, err) &&
                                 keep(sound, &decoded, bank->rate, err));
    pthread_mutex_unlock(&sound->lock);
    samples_free(&decoded);
    if (ok && (sound->count || set != &bank->foreground || FAIL(err, "is silent")))
        return sound;
    error_prefix(err, "%s", sound->path);
    return NULL;
}
