#include "tune/assess.h"

#include <math.h>

#include "base/memory.h"
#include "tune/replay.h"

static bool assess_events(Evidence *evidence, const Posteriors *posteriors, Error *err) {
    EventSet detections;
    bool ok = events_create(&detections, posteriors->header.width, err) &&
              replay_decisions(posteriors, &detections, err) &&
              evidence_add_detections(evidence, &detections, err);
    events_free(&detections);
    return ok;
}

// An event list tags a clip with the classes that it has events of.
static bool assess_tags(Evidence *evidence, const Posteriors *posteriors, const EventSet *list,
                        const ClipLabels *weak, Error *err) {
    int clips = evidence->references->clip_count, classes = evidence->references->class_count;
    float *scores = allocate((size_t)clips * classes, sizeof *scores, err), *score = scores;
    for (int clip = 0; scores && clip < clips; clip++)
        for (int c = 0; c < classes; c++)
            *score++ = posteriors ? clip_tag(&posteriors->clips[clip], c, classes)
                                  : (float)(track_spans(&list->tracks[c], clip).count > 0);
    bool ok = scores && evidence_add_tags(evidence, scores, weak, err);
    free(scores);
    return ok;
}

static bool has_events(const References *references) {
    for (int c = 0; c < references->class_count; c++)
        if (references->events.tracks[c].count)
            return true;
    return false;
}

bool assess_posteriors(Evidence *evidence, const Posteriors *posteriors, const ClipLabels *weak,
                       Pool *pool, Error *err) {
    if (weak && !assess_tags(evidence, posteriors, NULL, weak, err))
        return false;
    if (!has_events(evidence->references))
        return true;
    return (!evidence->criteria.psds_count ||
            evidence_add_scores(evidence, posteriors, pool, err)) &&
           assess_events(evidence, posteriors, err);
}

static bool assess_lists(Evidence *evidence, const TestSet *set, const Jury *jury, Error *err) {
    const ClipLabels *weak = set->weak.named ? &set->weak : NULL;
    bool several = set->point_count > 1, timed = jury->labels.durations.path;
    if (!isnan(jury->threshold))
        return FAIL(err, "event lists have no scores to apply a threshold to");
    if (several && weak)
        return FAIL(err, "tags are scored for one event list, not for several");
    if (several && !timed)
        return FAIL(err, "the PSDS of event lists needs the clips' durations: give -d");
    if (weak && !assess_tags(evidence, NULL, set->points, weak, err))
        return false;
    if (!set->has_references)
        return true;
    return (!timed ||
            evidence_add_points(evidence, set->points, set->point_count, jury->pool, err)) &&
           (several || evidence_add_detections(evidence, set->points, err));
}

static bool use_threshold(Header *header, double threshold, Error *err) {
    free(header->decisions);
    header->decisions = allocate(header->width, sizeof *header->decisions, err);
    for (int c = 0; header->decisions && c < header->width; c++)
        header->decisions[c] = (Decision){.threshold = threshold, .release = threshold};
    return header->decisions;
}

bool trial_run(Trial *trial, const Jury *jury, char *const *paths, int path_count, Error *err) {
    System *system = &trial->system;
    TestSet *set = &trial->set;
    *trial = (Trial){.evidence = {.references = &set->references, .criteria = jury->criteria}};
    if (!system_read(system, paths, path_count, jury->pool, err) ||
        !testset_create(set, &jury->labels, system, err))
        return false;
    if (!system->has_scores)
        return assess_lists(&trial->evidence, set, jury, err);
    return (isnan(jury->threshold) ||
            use_threshold(&system->posteriors.header, jury->threshold, err)) &&
           assess_posteriors(&trial->evidence, &system->posteriors,
                             set->weak.named ? &set->weak : NULL, jury->pool, err);
}

void trial_free(Trial *trial) {
    evidence_free(&trial->evidence);
    testset_free(&trial->set);
    system_free(&trial->system);
}
