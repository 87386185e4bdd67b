#include "score/testset.h"

#include "base/memory.h"

static bool name_clips_and_classes(TestSet *set, const LabelFiles *files, const System *system,
                                   Error *err) {
    if (system->has_scores)
        return names_copy(&set->clips, &system->posteriors.names, err) &&
               names_copy(&set->classes, &system->posteriors.header.classes, err);
    const Labels *clips = files->durations.path ? &files->durations
                          : files->strong.path  ? &files->strong
                                                : &files->weak;
    // References that name no clip are about the one that the system names.
    if (clips->clip_is_guessed && system->lists->clips.names.count == 1)
        clips = system->lists;
    bool ok = names_copy(&set->clips, &clips->clips.names, err) &&
              labels_add_classes(&files->strong, &set->classes, err) &&
              labels_add_classes(&files->weak, &set->classes, err);
    for (int i = 0; ok && i < system->list_count; i++)
        ok = labels_add_classes(&system->lists[i], &set->classes, err);
    return ok;
}

static bool bind(TestSet *set, const Labels *labels, const LabelFiles *files, ClipLabels *bound,
                 Error *err) {
    bool ok =
        labels_bind(labels, &set->clips, &set->classes, files->paths.allow_missing, bound, err);
    set->missing = MAX(set->missing, bound->missing);
    return ok;
}

// A clip's frames may end a little before its audio does, so without listed durations an event is
// late only beyond a margin. Such a reference is an error. Such detections are only named, since
// systems that pad short clips give them, and the official scorers accept them.
static bool check_onsets(TestSet *set, const Labels *labels, const ClipLabels *bound,
                         const LabelFiles *files, const System *system, Error *err) {
    const double *durations = set->references.durations;
    double margin = files->durations.path ? 0 : 0.25;
    int late = 0;
    if (!files->durations.path && !system->has_scores)
        return true;
    for (size_t i = 0; i < bound->first[set->clips.count]; i++)
        late += bound->events[i].onset > durations[bound->events[i].clip] + margin;
    if (!late)
        return true;
    // With no count of dropped events, this changes nothing and only words the message.
    labels_check_onsets((Labels *)labels, &set->clips, durations, NULL, err);
    if (labels == &files->strong && !files->paths.allow_missing && !system->failed)
        return FAIL(err, "%s (--allow-missing counts such events)", err->text);
    if (!set->late)
        set->first_late = *err;
    set->late += late;
    return true;
}

static bool take_listed_durations(TestSet *set, const LabelFiles *files, double *durations,
                                  Error *err) {
    const Labels *listed = &files->durations;
    ClipLabels bound;
    int *clip_of = NULL;
    bool ok = bind(set, listed, files, &bound, err) &&
              (clip_of = labels_match_clips(listed, &set->clips, err));
    for (int clip = 0; ok && clip < set->clips.count; clip++)
        ok = bound.named[clip] ||
             FAIL(err, "%s: no duration for %s", listed->path, set->clips.items[clip]);
    for (int i = 0; ok && i < listed->clips.names.count; i++)
        if (clip_of[i] >= 0)
            durations[clip_of[i]] = listed->durations[i];
    free(clip_of);
    clip_labels_free(&bound);
    return ok;
}

static bool make_references(TestSet *set, const Labels *strong, const LabelFiles *files,
                            const System *system, Error *err) {
    int count = set->clips.count;
    ClipLabels bound = {0};
    double *durations = allocate(count, sizeof *durations, err);
    for (int clip = 0; durations && system->has_scores && clip < count; clip++)
        durations[clip] = system->posteriors.clips[clip].duration;
    bool ok = durations && bind(set, strong, files, &bound, err);
    if (ok && files->durations.path)
        ok = take_listed_durations(set, files, durations, err);
    ok = ok && references_create(&set->references, bound.events, bound.first[count], durations,
                                 count, set->classes.count, err);
    ok = ok && check_onsets(set, strong, &bound, files, system, err);
    for (int clip = 0; ok && set->has_references && clip < count; clip++)
        set->unnamed += !bound.named[clip];
    if (ok && set->has_references && !bound.first[count])
        ok = FAIL(err, "%s: no events in the clips being scored", strong->path);
    free(durations);
    clip_labels_free(&bound);
    return ok;
}

static bool bind_weak(TestSet *set, const LabelFiles *files, Error *err) {
    return bind(set, &files->weak, files, &set->weak, err) &&
           (set->weak.first[set->clips.count] ||
            FAIL(err, "%s: no tags in the clips being scored", files->weak.path));
}

// A copy of the references that stands in for a system loses its faint soft labels as they did.
static bool is_copy(const Labels *list, const Labels *references) {
    return references->faint_count && list->digest == references->digest &&
           list->count == references->count + references->faint_count;
}

static bool bind_lists(TestSet *set, const LabelFiles *files, const System *system, Error *err) {
    bool ok = (set->points = allocate(system->list_count, sizeof *set->points, err));
    for (int i = 0; ok && i < system->list_count; i++) {
        ClipLabels bound;
        const Labels *list =
            is_copy(&system->lists[i], &files->strong) ? &files->strong : &system->lists[i];
        ok = bind(set, list, files, &bound, err) &&
             check_onsets(set, list, &bound, files, system, err) &&
             events_from_labels(&set->points[set->point_count++], &bound, set->clips.count,
                                set->classes.count, err);
        clip_labels_free(&bound);
    }
    return ok;
}

bool testset_create(TestSet *set, const LabelFiles *shared, const System *system, Error *err) {
    LabelFiles view = *shared, *files = &view; // other systems may have other audio
    view.strong.audio = view.weak.audio = view.durations.audio = &system->audio;
    const Labels *strong = files->strong.path ? &files->strong : &system->carried;
    *set = (TestSet){.has_references = files->strong.path || strong->clips.names.count};
    if (!set->has_references && !files->weak.path)
        return FAIL(err, "nothing to score against: name the references with -r");
    if (!name_clips_and_classes(set, files, system, err))
        return false;
    if (!make_references(set, strong, files, system, err))
        return false;
    if (files->weak.path && !bind_weak(set, files, err))
        return false;
    return bind_lists(set, files, system, err);
}

// With the place where an event list first uses the class, since it may be misspelt there.
static void report_unused_class(const TestSet *set, const System *system, int label) {
    Error note;
    error_set(&note, "class \"%s\" has no references: not applicable, and left out of the means",
              set->classes.items[label]);
    for (int i = 0; i < system->list_count; i++) {
        const Labels *list = &system->lists[i];
        int spelling = class_find(&list->classes.names, set->classes.items[label]);
        if (spelling >= 0) {
            labels_blame(list, &list->classes, spelling, &note);
            break;
        }
    }
    report("%s", note.text);
}

static bool is_detected(const TestSet *set, int label) {
    for (int i = 0; i < set->point_count; i++)
        if (set->points[i].tracks[label].count)
            return true;
    return false;
}

// A class that only one side has may be misspelt. A general tagger has hundreds of them.
static void report_classes(const TestSet *set, const System *system) {
    enum { MAX_NAMED = 10 };
    int unused = 0, undetected = 0;
    for (int label = 0; label < set->classes.count; label++) {
        if (!set->references.events.tracks[label].count) {
            if (++unused <= MAX_NAMED)
                report_unused_class(set, system, label);
        } else if (set->point_count && !is_detected(set, label) && ++undetected <= MAX_NAMED) {
            report("class \"%s\" is never detected, and scores 0", set->classes.items[label]);
        }
    }
    if (unused > MAX_NAMED)
        report("more classes that have no references: %d", unused - MAX_NAMED);
    if (undetected > MAX_NAMED)
        report("more classes that are never detected: %d", undetected - MAX_NAMED);
}

void testset_report(const TestSet *set, const System *system) {
    if (set->missing)
        report("missing clips, whose rows were skipped: %d", set->missing);
    if (set->late)
        report("%s; such events in all: %d", set->first_late.text, set->late);
    if (set->unnamed)
        report("clips that the references do not name, taken to have no events: %d", set->unnamed);
    if (set->references.merged)
        report(
            "references that overlap or touch one of their class, merged for PSDS and intersection F1: %d",
            set->references.merged);
    if (set->has_references)
        report_classes(set, system);
    if (system->failed)
        report("inputs that failed in earlier stages: %lld", (long long)system->failed);
}

void testset_free(TestSet *set) {
    names_free(&set->clips);
    names_free(&set->classes);
    references_free(&set->references);
    clip_labels_free(&set->weak);
    for (int i = 0; i < set->point_count; i++)
        events_free(&set->points[i]);
    free(set->points);
    *set = (TestSet){0};
}
