// A checkpoint is a msgpack map of the state, followed by a hash of that map.
#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/memory.h"
#include "stream/pack.h"
#include "stream/unpack.h"
#include "train/state.h"

#define CHECKPOINT_MAGIC "sedpipe-checkpoint"
enum { CHECKPOINT_VERSION = 1, PLAIN_KEYS = 11 };

static const char *const MODEL_KEYS[NETWORKS] = {"student", "teacher"};
static const char *const BEST_KEYS[NETWORKS] = {"best_student", "best_teacher"};

static bool pack_models(Packer *packer, const char *const *keys, Model *const *models, Error *err) {
    for (int which = 0; which < NETWORKS; which++) {
        size_t size;
        char *bytes = model_pack(models[which], &size, err);
        if (!bytes)
            return false;
        pack_bin(packer, keys[which], bytes, size);
        free(bytes);
    }
    return true;
}

static size_t statistics_bytes(const State *state) {
    return 2 * sizeof(double) * state->class_statistics.classes;
}

static bool pack_state(Packer *packer, const State *state, Error *err) {
    size_t count = state->models[SAVE_STUDENT]->trained_count;
    bool has_best = state->best[SAVE_STUDENT];
    pack_map(packer, NULL, PLAIN_KEYS + NETWORKS * (1 + has_best));
    pack_text(packer, "magic", CHECKPOINT_MAGIC);
    pack_int(packer, "version", CHECKPOINT_VERSION);
    pack_text(packer, "recipe", state->identity.recipe);
    pack_bin(packer, "data", &state->identity.data, sizeof(uint64_t));
    pack_int(packer, "scene", state->next_scene.index);
    pack_bin(packer, "scene_hash", &state->next_scene.fingerprint, sizeof(uint64_t));
    pack_real(packer, "best_score", state->best_score);
    pack_bin(packer, "census", state->class_statistics.seconds, statistics_bytes(state));
    pack_bin(packer, "history", state->history.entries, state->history.count * sizeof(Entry));
    pack_floats(packer, "adam_mean", state->optimiser.mean, count);
    pack_floats(packer, "adam_square", state->optimiser.square, count);
    if (!pack_models(packer, MODEL_KEYS, state->models, err) ||
        (has_best && !pack_models(packer, BEST_KEYS, state->best, err)))
        return false;
    pack_int(packer, NULL, (int64_t)XXH3_64bits(packer->bytes, packer->size));
    return packer_check(packer, err);
}

bool checkpoint_write(const State *state, const char *path, Error *err) {
    Packer packer;
    packer_init(&packer);
    OutputFile file;
    bool ok = (pack_state(&packer, state, err) || FAIL_IN(err, "%s", path)) &&
              output_open(&file, path, err);
    if (ok) {
        fwrite(packer.bytes, 1, packer.size, file.stream);
        ok = output_commit(&file, err);
    }
    packer_free(&packer);
    return ok;
}

static bool get_exactly(const Value *map, const char *key, void *out, size_t size, Error *err) {
    const char *bytes;
    size_t got;
    if (!get_bin(map, key, &bytes, &got, err))
        return false;
    if (got != size)
        return FAIL(err, "%s has the wrong size", key);
    memcpy(out, bytes, size);
    return true;
}

// The line of `text` that starts with the first `length` characters of `start`, or NULL.
static const char *find_line(const char *text, const char *start, size_t length) {
    while (text && strncmp(text, start, length) != 0)
        if ((text = strchr(text, '\n')))
            text++;
    return text;
}

// Keys that only the present recipe has are from a later version, and count as unchanged.
static bool same_recipe(const char *stored, const char *present, Error *err) {
    for (const char *line = stored; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        if (!find_line(present, line, length + 1))
            return FAIL(err, "it is from a run with another recipe: that had \"%.*s\"", length,
                        line);
    }
    return true;
}

static bool replace_text(char **text, const char *with, Error *err) {
    free(*text);
    return (*text = copy_text(with, err));
}

// The run and its models keep the recipe that they began with.
static bool keep_recipe(State *state, const char *recipe, Error *err) {
    bool ok = replace_text(&state->identity.recipe, recipe, err);
    for (int which = 0; ok && which < NETWORKS; which++)
        ok = replace_text(&state->models[which]->provenance.recipe, recipe, err);
    return ok;
}

static bool check_identity(Document *document, State *state, Error *err) {
    const Identity *identity = &state->identity;
    const Value *map = &document->root;
    const char *recipe;
    uint64_t data;
    int version;
    return get_int(map, "version", 1, CHECKPOINT_VERSION, &version, err) &&
           get_text_in(document, map, "recipe", &recipe, err) &&
           same_recipe(recipe, identity->recipe, err) && keep_recipe(state, recipe, err) &&
           get_exactly(map, "data", &data, sizeof data, err) &&
           (data == identity->data ||
            FAIL(err,
                 "it is from a run on other data: the clips, labels or starting model differ"));
}

// Only the values are taken: all else follows from the identity.
static bool get_models(const Value *map, const char *const *keys, Model **models, Error *err) {
    bool ok = true;
    for (int which = 0; ok && which < NETWORKS; which++) {
        const char *bytes;
        size_t size;
        Model *stored =
            get_bin(map, keys[which], &bytes, &size, err) ? model_unpack(bytes, size, err) : NULL;
        Model *model = models[which];
        ok = stored && (stored->value_count == model->value_count ||
                        FAIL(err, "%s has the wrong size", keys[which]));
        if (ok) {
            memcpy(model->values, stored->values, model->value_count * sizeof(float));
            model->provenance.steps = stored->provenance.steps;
        }
        model_free(stored);
    }
    return ok;
}

static bool get_history(const Value *map, History *history, Error *err) {
    const char *bytes;
    size_t size;
    if (!get_bin(map, "history", &bytes, &size, err) ||
        !RESERVE(history->entries, history->capacity, size / sizeof(Entry) + 1, err))
        return false;
    history->count = size / sizeof(Entry);
    return get_exactly(map, "history", history->entries, history->count * sizeof(Entry), err);
}

static bool get_state(const Value *map, State *state, Error *err) {
    size_t count = state->models[SAVE_STUDENT]->trained_count;
    if (map_find(map, BEST_KEYS[SAVE_STUDENT]) &&
        !(state_offer(state, 0, err) && get_models(map, BEST_KEYS, state->best, err)))
        return false;
    return get_wide(map, "scene", -1, INT64_MAX, &state->next_scene.index, err) &&
           get_exactly(map, "scene_hash", &state->next_scene.fingerprint, sizeof(uint64_t), err) &&
           get_real(map, "best_score", 0, INFINITY, &state->best_score, err) &&
           get_exactly(map, "census", state->class_statistics.seconds, statistics_bytes(state),
                       err) &&
           get_history(map, &state->history, err) &&
           get_floats(map, "adam_mean", state->optimiser.mean, count, err) &&
           get_floats(map, "adam_square", state->optimiser.square, count, err) &&
           get_models(map, MODEL_KEYS, state->models, err);
}

static bool parse_whole(Document *document, const char *bytes, size_t size, Error *err) {
    Document hash = {0};
    int64_t stored;
    bool ok = document_parse(document, bytes, size, err) &&
              document_parse(&hash, bytes + document->size, size - document->size, err) &&
              get_wide(&hash.root, NULL, INT64_MIN, INT64_MAX, &stored, err) &&
              (uint64_t)stored == XXH3_64bits(bytes, document->size);
    document_free(&hash);
    return ok || FAIL(err, "it is damaged, or no checkpoint");
}

bool checkpoint_read(State *state, const char *path, Error *err) {
    size_t size;
    char *bytes = file_read(path, SIZE_MAX, &size, err);
    if (!bytes)
        return false;
    Document document = {0};
    bool ok = parse_whole(&document, bytes, size, err) && check_identity(&document, state, err) &&
              get_state(&document.root, state, err);
    document_free(&document);
    free(bytes);
    return ok || FAIL_IN(err, "%s: cannot resume (--restart starts afresh)", path);
}
