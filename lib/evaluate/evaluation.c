#include "evaluate/evaluation.h"

#include <math.h>

#include "base/file.h"
#include "base/memory.h"
#include "evaluate/replay.h"

static bool evaluate_events(ClipStatistics *statistics, const Posteriors *posteriors, Error *err) {
    EventSet detections;
    bool ok = events_create(&detections, posteriors->header.width, err) &&
              replay_decisions(posteriors, &detections, err) &&
              statistics_add_detections(statistics, &detections, err);
    events_free(&detections);
    return ok;
}

// An event list tags a clip with the classes that it has events of.
static bool evaluate_tags(ClipStatistics *statistics, const Posteriors *posteriors,
                          const EventSet *list, const ClipLabels *weak, Error *err) {
    int clips = statistics->references->clip_count, classes = statistics->references->class_count;
    float *scores = allocate((size_t)clips * classes, sizeof *scores, err), *score = scores;
    for (int clip = 0; scores && clip < clips; clip++)
        for (int c = 0; c < classes; c++)
            *score++ = posteriors ? clip_tag(&posteriors->clips[clip], c, classes)
                                  : (float)(track_spans(&list->tracks[c], clip).count > 0);
    bool ok = scores && statistics_add_tags(statistics, scores, weak, err);
    free(scores);
    return ok;
}

bool evaluate_event_tags(ClipStatistics *statistics, const Posteriors *posteriors,
                         const ClipLabels *weak, Error *err) {
    EventSet detections;
    bool ok = events_create(&detections, posteriors->header.width, err) &&
              replay_decisions(posteriors, &detections, err) &&
              evaluate_tags(statistics, NULL, &detections, weak, err);
    events_free(&detections);
    return ok;
}

static bool has_events(const References *references) {
    for (int c = 0; c < references->class_count; c++)
        if (references->events.tracks[c].count)
            return true;
    return false;
}

bool evaluate_posteriors(ClipStatistics *statistics, const Posteriors *posteriors,
                         const ClipLabels *weak, Pool *pool, Error *err) {
    if (weak && !evaluate_tags(statistics, posteriors, NULL, weak, err))
        return false;
    if (!has_events(statistics->references))
        return true;
    return (!statistics->criteria.psds_count ||
            statistics_add_scores(statistics, posteriors, pool, err)) &&
           evaluate_events(statistics, posteriors, err);
}

static bool evaluate_lists(ClipStatistics *statistics, const TestSet *set,
                           const ScoreOptions *options, Error *err) {
    const ClipLabels *weak = set->weak.named ? &set->weak : NULL;
    bool several = set->point_count > 1, timed = options->labels.durations.path;
    if (!isnan(options->threshold))
        return FAIL(err, "event lists have no scores to apply a threshold to");
    if (several && weak)
        return FAIL(err, "tags are scored for one event list, not for several");
    if (several && !timed)
        return FAIL(err, "the PSDS of event lists needs the clips' durations: give -d");
    if (weak && !evaluate_tags(statistics, NULL, set->points, weak, err))
        return false;
    if (!set->has_references)
        return true;
    return (!timed ||
            statistics_add_points(statistics, set->points, set->point_count, options->pool, err)) &&
           (several || statistics_add_detections(statistics, set->points, err));
}

static bool use_threshold(Header *header, double threshold, Error *err) {
    free(header->decisions);
    header->decisions = allocate(header->width, sizeof *header->decisions, err);
    for (int c = 0; header->decisions && c < header->width; c++)
        header->decisions[c] = (Decision){.threshold = threshold, .release = threshold};
    return header->decisions;
}

bool evaluation_note_inputs(const LabelPaths *labels, char *const *paths, int path_count,
                            Error *err) {
    const char *const files[] = {labels->strong, labels->weak, labels->durations,
                                 path_count ? NULL : "-"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (!input_note(files[i], err))
            return false;
    return inputs_note(paths, path_count, err);
}

bool evaluation_run(Evaluation *evaluation, const ScoreOptions *options, char *const *paths,
                    int path_count, Error *err) {
    System *system = &evaluation->system;
    TestSet *set = &evaluation->set;
    *evaluation =
        (Evaluation){.statistics = {.references = &set->references, .criteria = options->criteria}};
    if (!system_read(system, paths, path_count, &options->labels.paths, options->pool, err) ||
        !testset_create(set, &options->labels, system, err))
        return false;
    if (!system->has_scores)
        return evaluate_lists(&evaluation->statistics, set, options, err);
    return (isnan(options->threshold) ||
            use_threshold(&system->posteriors.header, options->threshold, err)) &&
           evaluate_posteriors(&evaluation->statistics, &system->posteriors,
                               set->weak.named ? &set->weak : NULL, options->pool, err);
}

void evaluation_free(Evaluation *evaluation) {
    statistics_free(&evaluation->statistics);
    testset_free(&evaluation->set);
    system_free(&evaluation->system);
}
