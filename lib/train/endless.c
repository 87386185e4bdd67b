#include "train/endless.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "base/progress.h"
#include "labels/match.h"
#include "stream/pipe.h"
#include "train/recipe.h"

enum { MAX_SCENE_FRAMES = 1 << 20 };

typedef struct {
    Clip clip;
    ScenePlace place;
} Scene;

struct Endless {
    StreamReader *reader;
    Record record; // the last one read
    const Names *classes;
    ScenePlace first;

    Scene *scenes; // a ring; the reading thread fills the slot after the `ready` ones
    int capacity, front, ready;
    bool started, failed;
    atomic_bool closing;
    Error failure;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

Endless *endless_create(StreamReader *reader, const Record *first, Error *err) {
    Endless *endless = allocate(1, sizeof *endless, err);
    if (endless)
        *endless = (Endless){.reader = reader,
                             .record = *first,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER};
    return endless;
}

static int known_class(void *context, const char *label, Error *err) {
    const Endless *endless = context;
    int index = class_find(endless->classes, label);
    if (index < 0)
        error_set(err, "class \"%s\" is not in the stream's header", label);
    return index;
}

// Moves on to the start of a scene that the run has not used.
static bool find_scene(Endless *endless, Error *err) {
    Record *record = &endless->record;
    while (record->type != RECORD_CLIP_START ||
           (record->clip.has_index && record->clip.index < endless->first.index)) {
        if (record->type == RECORD_END)
            return stream_complete(record->failed, err) &&
                   FAIL(err,
                        "%s: the scenes ended before the last step; to use them more than "
                        "once, write them to a file",
                        stream_path(endless->reader));
        if (endless->closing || !stream_read(endless->reader, record, err))
            return false;
    }
    return (record->clip.has_index && record->clip.has_events) ||
           FAIL(err, "%s: clip \"%s\" of an endless source lacks its index or its events",
                stream_path(endless->reader), record->clip.name);
}

static bool read_scene(Endless *endless, Scene *scene, Error *err) {
    Record *record = &endless->record;
    Clip *clip = &scene->clip;
    int bands = stream_header(endless->reader)->width;
    if (!find_scene(endless, err) ||
        !clip_take_labels(clip, &record->clip, known_class, endless, err))
        return false;
    scene->place.index = record->clip.index;
    clip->frames = 0;
    clip->hash = 0;
    while (record->type != RECORD_CLIP_END) {
        if (!stream_read(endless->reader, record, err))
            return false;
        if (record->type != RECORD_FRAMES)
            continue;
        if (clip->frames + record->frame_count > MAX_SCENE_FRAMES)
            return FAIL(err, "a scene is longer than %d frames", MAX_SCENE_FRAMES);
        size_t used = clip->frames * bands, added = record_value_count(record, bands);
        if (!RESERVE(clip->values, clip->value_capacity, used + added, err))
            return false;
        memcpy(clip->values + used, record->values, added * sizeof(float));
        clip_add_frames(clip, record->values, record->frame_count, bands);
    }
    scene->place.fingerprint = clip_fingerprint(clip, 0);
    return (record->whole && clip->frames > 0) ||
           FAIL(err, "%s: scene %lld is incomplete", stream_path(endless->reader),
                (long long)scene->place.index);
}

static bool check_first(const Endless *endless, ScenePlace got, Error *err) {
    ScenePlace wanted = endless->first;
    if (wanted.index < 0 || (got.index == wanted.index && got.fingerprint == wanted.fingerprint))
        return true;
    if (got.index != wanted.index)
        return FAIL(err, "%s: it starts at scene %lld, but the checkpoint needs scene %lld",
                    stream_path(endless->reader), (long long)got.index, (long long)wanted.index);
    return FAIL(err, "%s: scene %lld is not the one that the checkpoint saw: the data differs",
                stream_path(endless->reader), (long long)got.index);
}

static void *read_ahead(void *context) {
    Endless *endless = context;
    bool ok = true;
    pipe_cancel_on(&endless->closing);
    for (int64_t count = 0; ok; count++) {
        Scene *scene = &endless->scenes[count % endless->capacity];
        ok = read_scene(endless, scene, &endless->failure) &&
             (count > 0 || check_first(endless, scene->place, &endless->failure));
        pthread_mutex_lock(&endless->lock);
        endless->ready += ok;
        endless->failed = !ok;
        pthread_cond_broadcast(&endless->changed);
        while (endless->ready == endless->capacity && !endless->closing)
            pthread_cond_wait(&endless->changed, &endless->lock);
        ok = ok && !endless->closing;
        pthread_mutex_unlock(&endless->lock);
    }
    return NULL;
}

bool endless_start(Endless *endless, const Names *classes, int count, ScenePlace place,
                   Error *err) {
    endless->classes = classes;
    endless->first = place;
    endless->capacity = 2 * count + 1;
    if (!(endless->scenes = allocate(endless->capacity, sizeof(Scene), err)))
        return false;
    endless->started = pthread_create(&endless->thread, NULL, read_ahead, endless) == 0;
    return endless->started || FAIL(err, "cannot start a thread");
}

bool endless_await(Endless *endless, int count, Error *err) {
    pthread_mutex_lock(&endless->lock);
    while (endless->ready < count && !endless->failed && !interrupt_pending()) {
        struct timespec next_look = {.tv_sec = time(NULL) + 1, .tv_nsec = 100000000};
        if (pthread_cond_timedwait(&endless->changed, &endless->lock, &next_look) != 0)
            progress_show("waiting for the next scene");
    }
    bool ok = endless->ready >= count;
    if (!ok)
        error_set(err, "%s", endless->failed ? endless->failure.text : "interrupted");
    pthread_mutex_unlock(&endless->lock);
    return ok;
}

static const Scene *scene_at(const Endless *endless, int i) {
    return &endless->scenes[(endless->front + i) % endless->capacity];
}

const Clip *endless_scene(const Endless *endless, int i) {
    return &scene_at(endless, i)->clip;
}

ScenePlace endless_place(const Endless *endless, int i) {
    return scene_at(endless, i)->place;
}

void endless_drop(Endless *endless, int count) {
    pthread_mutex_lock(&endless->lock);
    endless->front = (endless->front + count) % endless->capacity;
    endless->ready -= count;
    pthread_cond_broadcast(&endless->changed);
    pthread_mutex_unlock(&endless->lock);
}

void endless_free(Endless *endless) {
    if (!endless)
        return;
    if (endless->started) {
        endless->closing = true;
        endless_drop(endless, 0); // wakes the thread
        pthread_join(endless->thread, NULL);
    }
    for (int i = 0; endless->scenes && i < endless->capacity; i++)
        clip_free(&endless->scenes[i].clip);
    free(endless->scenes);
    stream_close(endless->reader);
    free(endless);
}
