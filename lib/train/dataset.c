#include "train/dataset.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "labels/match.h"
#include "train/extra_targets.h"
#include "train/soft_targets.h"

// The label files of one corpus, weakest first, so that a stronger label replaces a weaker one.
typedef struct {
    struct LabelFile {
        Labels labels;
        int kind, domain;
    } items[3 * MAX_REPEATS];
    int count;
} LabelFileList;

static bool read_kind(LabelFileList *label_files, const TextList *paths, int kind, int domain,
                      const LabelOptions *options, Error *err) {
    for (int i = 0; i < paths->count; i++) {
        struct LabelFile *file = &label_files->items[label_files->count++];
        *file = (struct LabelFile){.kind = kind, .domain = domain};
        if (!labels_read(&file->labels, paths->items[i],
                         kind == DATA_STRONG ? LABELS_STRONG : LABELS_WEAK, options, err))
            return false;
    }
    return true;
}

static bool read_label_files(LabelFileList *label_files, const LabelLists *files,
                             const LabelOptions *options, Error *err) {
    return read_kind(label_files, &files->weak, DATA_WEAK, DOMAIN_UNKNOWN, options, err) &&
           read_kind(label_files, &files->strong, DATA_STRONG, DOMAIN_UNKNOWN, options, err) &&
           read_kind(label_files, &files->real_strong, DATA_STRONG, DOMAIN_REAL, options, err);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int count_absent(const Names *classes, const Names *among) {
    int absent = 0;
    for (int i = 0; i < classes->count; i++)
        absent += class_find(among, classes->items[i]) < 0;
    return absent;
}

static bool choose_classes(Dataset *dataset, const LabelFileList *label_files,
                           const Names *soft_classes, const Model *base, bool replace, Error *err) {
    Names found = {0}, *classes = &dataset->classes;
    bool ok = names_copy(&found, &dataset->training.classes, err);
    for (int i = 0; ok && i < label_files->count; i++)
        ok = labels_add_classes(&label_files->items[i].labels, &found, err);
    for (int i = 0; ok && i < soft_classes->count; i++)
        ok = class_find(&found, soft_classes->items[i]) >= 0 ||
             names_add(&found, soft_classes->items[i], err) >= 0;
    int unseen = base ? count_absent(&base->classes, &found) : 0;
    bool same = base && unseen == 0 && found.count == base->classes.count;
    if (ok && base && (same || !replace)) {
        ok = names_copy(classes, &base->classes, err);
        dataset->unseen_classes = unseen;
    }
    if (found.count > 0) // it is only listed from here on
        qsort(found.items, found.count, sizeof(char *), compare_texts);
    for (int i = 0; ok && i < found.count; i++)
        ok = class_find(classes, found.items[i]) >= 0 ||
             names_add(classes, found.items[i], err) >= 0;
    names_free(&found);
    return ok &&
           (classes->count > 0 ||
            FAIL(err, "the labels name no class: give strong labels with -s or weak ones with -w"));
}

static bool renumber_stream_labels(Corpus *corpus, const Names *classes, Error *err) {
    for (Clip *clip = corpus->clips; clip && clip < corpus->clips + corpus->names.count; clip++)
        for (int i = 0; i < clip->event_count; i++) {
            const char *name = corpus->classes.items[clip->events[i].label];
            if ((clip->events[i].label = class_find(classes, name)) < 0)
                return FAIL(err, "clip \"%s\": class \"%s\" is not trained", clip->name, name);
        }
    return true;
}

// `labelled` says that an earlier file has named the clip; the events of one kind add up.
static bool give_events(Clip *clip, const struct LabelFile *file, const Event *events, size_t count,
                        bool labelled, Error *err) {
    if (!labelled && clip->kind < file->kind) // its stream knows more
        return true;
    size_t kept = labelled && clip->kind == file->kind ? clip->event_count : 0, capacity = kept;
    if (!RESERVE(clip->events, capacity, kept + count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        clip->events[kept + i] = events[i];
    clip->event_count = (int)(kept + count);
    clip->kind = file->kind;
    if (file->domain != DOMAIN_UNKNOWN)
        clip->domain = file->domain;
    return true;
}

// `dropped` is as for labels_check_onsets.
static bool check_onsets(const Corpus *corpus, LabelFileList *label_files, int *dropped,
                         Error *err) {
    double *durations = allocate(corpus->names.count, sizeof *durations, err);
    bool ok = durations;
    for (int i = 0; ok && i < corpus->names.count; i++)
        durations[i] = corpus->clips[i].duration;
    for (int i = 0; ok && i < label_files->count; i++)
        ok = labels_check_onsets(&label_files->items[i].labels, &corpus->names, durations, dropped,
                                 err);
    free(durations);
    return ok;
}

static bool apply_labels(Dataset *dataset, Corpus *corpus, LabelFileList *label_files,
                         const DataFiles *files, Error *err) {
    for (int i = 0; i < label_files->count; i++)
        label_files->items[i].labels.audio = &corpus->audio;
    if (!check_onsets(corpus, label_files, files->clip_events ? &dataset->late_events : NULL, err))
        return false;
    bool *labelled = allocate(corpus->names.count, sizeof *labelled, err);
    bool ok = labelled && renumber_stream_labels(corpus, &dataset->classes, err);
    for (const struct LabelFile *file = label_files->items;
         ok && file < label_files->items + label_files->count; file++) {
        ClipLabels bound;
        ok = labels_bind(&file->labels, &corpus->names, &dataset->classes, files->allow_missing,
                         &bound, err);
        for (int i = 0; ok && i < corpus->names.count; i++) {
            if (!bound.named[i])
                continue;
            Clip *clip = &corpus->clips[i];
            ok = give_events(clip, file, bound.events + bound.first[i],
                             bound.first[i + 1] - bound.first[i], labelled[i], err);
            labelled[i] = clip->kind == file->kind;
        }
        dataset->missing += bound.missing;
        clip_labels_free(&bound);
    }
    free(labelled);
    return ok;
}

static bool list_clip(Dataset *dataset, ClipList *list, const Clip *clip, Error *err) {
    if (clip->frames == 0)
        return true;
    if (!RESERVE(list->items, list->capacity, list->count + 1, err))
        return false;
    list->items[list->count++] = clip;
    dataset->fingerprint = clip_fingerprint(clip, dataset->fingerprint + (list == &dataset->valid));
    return true;
}

// The clips that are held out do not depend on the seed, so that runs compare.
static bool sort_clips(Dataset *dataset, const Recipe *recipe, Error *err) {
    const Corpus *training = &dataset->training;
    int weak_left = 0;
    for (int i = 0; i < training->names.count; i++)
        weak_left += training->clips[i].kind == DATA_WEAK;
    uint64_t to_hold = (uint64_t)(recipe->hold_out * weak_left);
    Random random = random_seeded(0);
    bool ok = true;
    for (int i = 0; ok && i < training->names.count; i++) {
        const Clip *clip = &training->clips[i];
        bool weak = clip->kind == DATA_WEAK;
        bool held = weak && random_below(&random, weak_left--) < to_hold;
        to_hold -= held;
        ok = list_clip(dataset, held ? &dataset->valid : &dataset->kinds[clip->kind], clip, err);
        if (ok && weak && !held && recipe->weak_as_unlabelled)
            ok = list_clip(dataset, &dataset->kinds[DATA_UNLABELLED], clip, err);
    }
    return ok;
}

// Beside clips with events, those that no label names have none, as psds-score takes them.
static bool list_validation_clips(Dataset *dataset, Error *err) {
    Corpus *corpus = &dataset->validation;
    ClipList *list = &dataset->valid;
    int kinds[DATA_KINDS] = {0};
    for (int i = 0; i < corpus->names.count; i++)
        kinds[corpus->clips[i].kind]++;
    if (kinds[DATA_UNLABELLED] > 0 && kinds[DATA_UNLABELLED] == corpus->names.count)
        return FAIL(err, "no validation clip has labels: give --valid-strong or --valid-weak");
    for (int i = 0; i < corpus->names.count; i++) {
        Clip *clip = &corpus->clips[i];
        bool unnamed = clip->kind == DATA_UNLABELLED;
        if (unnamed && kinds[DATA_STRONG] == 0)
            continue;
        uint64_t fingerprint = dataset->fingerprint;
        if (unnamed)
            clip->kind = DATA_STRONG;
        if (!list_clip(dataset, list, clip, err))
            return false;
        if (unnamed) // a checkpoint knows the labelled ones alone
            dataset->fingerprint = fingerprint;
        dataset->unnamed += unnamed;
    }
    return true;
}

static bool read_streams(Dataset *dataset, const DataFiles *files, const Model *base, Error *err) {
    static char *const STDIN_PATH = "-";
    Corpus *training = &dataset->training, *validation = &dataset->validation;
    if ((training->has_front_end = base))
        training->front_end = base->front_end;
    bool ok = files->stream_count > 0 || corpus_add(training, &STDIN_PATH, true, err);
    for (int i = 0; ok && i < files->stream_count; i++)
        ok = corpus_add(training, &files->streams[i], true, err);
    validation->has_front_end = true;
    validation->front_end = training->front_end;
    for (int i = 0; ok && i < files->valid_streams.count; i++)
        ok = corpus_add(validation, (char *const *)&files->valid_streams.items[i], false, err);
    return ok &&
           (files->allow_missing || stream_complete(training->failed + validation->failed, err));
}

static bool load(Dataset *dataset, const DataFiles *files, LabelFileList *training,
                 LabelFileList *validation, SoftTargets *soft, const Model *base, Error *err) {
    if (!read_label_files(training, &files->labels, &files->label_options, err) ||
        !read_label_files(validation, &files->valid_labels, &files->label_options, err))
        return false;
    if (!soft_targets_read(soft, &files->soft_streams, files->class_map, err) ||
        (!files->allow_missing && !stream_complete(soft->failed, err)))
        return false;
    if (!read_streams(dataset, files, base, err) ||
        !choose_classes(dataset, training, &soft->classes, base, files->replace_classes, err))
        return false;
    if (!apply_labels(dataset, &dataset->training, training, files, err) ||
        !apply_labels(dataset, &dataset->validation, validation, files, err))
        return false;
    int *missing = files->allow_missing ? &dataset->missing : NULL;
    return soft_targets_apply(soft, &dataset->classes, &dataset->training, missing, err) &&
           extra_targets_read(&files->extra_streams, &dataset->training, &dataset->extra_width,
                              missing, err);
}

bool dataset_load(Dataset *dataset, const DataFiles *files, const Recipe *recipe, const Model *base,
                  Error *err) {
    LabelFileList *lists = allocate(2, sizeof *lists, err); // for training and for validation
    if (!lists)
        return false;
    SoftTargets soft = {0};
    bool ok = load(dataset, files, &lists[0], &lists[1], &soft, base, err);
    soft_targets_free(&soft);
    for (int set = 0; set < 2; set++)
        for (int i = 0; i < lists[set].count; i++)
            labels_free(&lists[set].items[i].labels);
    free(lists);
    return ok && sort_clips(dataset, recipe, err) && list_validation_clips(dataset, err);
}

void dataset_report(const Dataset *dataset) {
    if (dataset->missing)
        report("skipped %d names in the labels that match no clip", dataset->missing);
    if (dataset->late_events)
        report("events that start after their clip ends, and were left out: %d",
               dataset->late_events);
    if (dataset->unnamed)
        report("validation clips that no label names, taken to have no events: %d",
               dataset->unnamed);
    if (dataset->unseen_classes)
        report("the starting model's classes that no label names are kept, and count as absent "
               "from the labelled clips: %d",
               dataset->unseen_classes);
}

void dataset_free(Dataset *dataset) {
    corpus_free(&dataset->training);
    corpus_free(&dataset->validation);
    names_free(&dataset->classes);
    for (int kind = 0; kind < DATA_KINDS; kind++)
        free(dataset->kinds[kind].items);
    free(dataset->valid.items);
}
