#include "train/soft_targets.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "labels/class_map.h"
#include "labels/match.h"
#include "stream/reader.h"
#include "train/recipe.h"

// In seconds. Front ends at other rates count a recording's length a little differently.
static const double DURATION_TOLERANCE = 0.05;

static bool start_clip(SoftTargets *targets, const Header *header, const char *name, Error *err) {
    int index = targets->names.count;
    if (!RESERVE(targets->clips, targets->capacity, index + 1, err) ||
        names_add(&targets->names, name, err) < 0)
        return false;
    targets->clips[index] = (SoftLabels){.hop = header->hop,
                                         .rate = header->rate,
                                         .lead = header->lead,
                                         .classes = targets->classes.count};
    return true;
}

static bool add_frames(SoftLabels *soft, const ClassMap *map, const Record *record, Error *err) {
    size_t classes = soft->classes, width = map->sources.count;
    if (!RESERVE(soft->values, soft->capacity, (soft->frames + record->frame_count) * classes, err))
        return false;
    for (size_t frame = 0; frame < (size_t)record->frame_count; frame++) {
        float *row = memset(soft->values + soft->frames++ * classes, 0, classes * sizeof *row);
        for (const ClassLink *link = map->links; link < map->links + map->link_count; link++) {
            float score = record->values[frame * width + link->source];
            if (score < 0 || score > 1)
                return FAIL(err, "the score %g is not from 0 to 1", score);
            row[link->label] = fmaxf(row[link->label], score);
        }
    }
    return true;
}

static bool read_clips(SoftTargets *targets, StreamReader *reader, const ClassMap *map,
                       Error *err) {
    Record record;
    while (stream_read(reader, &record, err)) {
        int last = targets->names.count - 1;
        if (record.type == RECORD_END) {
            targets->failed = record.failed;
            return true;
        }
        if (record.type == RECORD_CLIP_START &&
            !start_clip(targets, stream_header(reader), record.clip.name, err))
            return false;
        if (record.type == RECORD_FRAMES && !add_frames(&targets->clips[last], map, &record, err))
            return FAIL_IN(err, "%s: clip \"%s\"", stream_path(reader), targets->names.items[last]);
        if (record.type == RECORD_CLIP_END)
            targets->clips[last].duration = record.duration;
    }
    return false;
}

bool soft_targets_read(SoftTargets *targets, const TextList *paths, const char *map_path,
                       Error *err) {
    if (paths->count == 0)
        return true;
    targets->path = paths->items[0];
    ClassMap table = {0}, map = {0};
    StreamReader *reader = NULL;
    bool ok = false;
    if (map_path && !class_map_read(&table, map_path, err))
        goto done;
    reader = stream_open((char *const *)paths->items, paths->count, KIND_POSTERIOR, err);
    if (!reader)
        goto done;
    if (!class_map_resolve(map_path ? &table : NULL, &stream_header(reader)->classes, &map, err))
        goto done;
    ok = names_copy(&targets->classes, &map.classes, err) && read_clips(targets, reader, &map, err);
done:
    stream_close(reader);
    class_map_free(&table);
    class_map_free(&map);
    return ok;
}

int *soft_targets_match(const SoftTargets *targets, const Corpus *corpus, int *missing,
                        Error *err) {
    int culprit, *matches = match_clips(&targets->names, &corpus->names, &culprit, err);
    bool ok = matches;
    for (int i = 0; ok && i < targets->names.count; i++) {
        const char *name = targets->names.items[i];
        double duration = targets->clips[i].duration;
        if (matches[i] < 0 && missing)
            ++*missing;
        else if (matches[i] < 0)
            ok = FAIL(err, "clip \"%s\" is in no stream of features; see --allow-missing", name);
        else if (fabs(duration - corpus->clips[matches[i]].duration) > DURATION_TOLERANCE)
            ok = FAIL(err, "clip \"%s\" lasts %g s here, and %g s in the features", name, duration,
                      corpus->clips[matches[i]].duration);
    }
    if (ok)
        return matches;
    free(matches);
    error_prefix(err, "%s", targets->path);
    return NULL;
}

static bool has_tag(const Clip *clip, int label) {
    for (int i = 0; i < clip->event_count; i++)
        if (clip->events[i].label == label)
            return true;
    return false;
}

// `columns` has the column of `given` for each of the `classes` that are trained.
static bool give_labels(Clip *clip, const SoftLabels *given, const int *columns, int classes,
                        Error *err) {
    if (clip->kind == DATA_STRONG || given->frames == 0)
        return true;
    SoftLabels soft = *given;
    soft.classes = classes;
    soft.capacity = (size_t)soft.frames * classes;
    if (!(soft.values = allocate(soft.capacity, sizeof(float), err)))
        return false;
    for (int c = 0; c < classes; c++) {
        if (clip->kind == DATA_WEAK && !has_tag(clip, c))
            continue;
        for (int64_t frame = 0; frame < soft.frames; frame++)
            soft.values[frame * classes + c] = given->values[frame * given->classes + columns[c]];
    }
    clip->soft = soft;
    clip->kind = DATA_STRONG;
    clip->event_count = 0;
    if (clip->domain == DOMAIN_UNKNOWN)
        clip->domain = DOMAIN_REAL;
    return true;
}

bool soft_targets_apply(const SoftTargets *targets, const Names *classes, Corpus *corpus,
                        int *missing, Error *err) {
    if (!targets->path)
        return true;
    bool ok = false;
    int *matches = NULL, *columns = allocate(classes->count, sizeof *columns, err);
    if (!columns)
        goto done;
    for (int c = 0; c < classes->count; c++)
        if ((columns[c] = class_find(&targets->classes, classes->items[c])) < 0) {
            error_set(err, "%s: it has no scores for the class \"%s\"; see --class-map",
                      targets->path, classes->items[c]);
            goto done;
        }
    ok = (matches = soft_targets_match(targets, corpus, missing, err));
    for (int i = 0; ok && i < targets->names.count; i++)
        if (matches[i] >= 0)
            ok = give_labels(&corpus->clips[matches[i]], &targets->clips[i], columns,
                             classes->count, err);
done:
    free(matches);
    free(columns);
    return ok;
}

void soft_targets_free(SoftTargets *targets) {
    for (int i = 0; i < targets->names.count; i++)
        free(targets->clips[i].values);
    free(targets->clips);
    names_free(&targets->names);
    names_free(&targets->classes);
}
