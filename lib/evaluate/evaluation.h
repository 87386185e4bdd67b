// Scoring from end to end. It joins lib/score to the event decisions of lib/post.
//
// To score posteriors in memory: fill a Posteriors, make References, start an
// (ClipStatistics){&references, criteria_default()}, call evaluate_posteriors and then summarise,
// and read figures such as "psds1", "intersection_f1" or "tag_f1" with summary_value.
#pragma once

#include "score/summary.h"
#include "score/testset.h"

// Adds PSDS (unless criteria.psds_count is 0) and the F1 scores if the references have events, and
// the tag scores if `weak` is not NULL. Events follow the header's decisions, else threshold 0.5.
bool evaluate_posteriors(ClipStatistics *statistics, const Posteriors *posteriors,
                         const ClipLabels *weak, Pool *pool, Error *err);

// Adds the tag scores of the events under the header's decisions: a clip is tagged with the classes
// that it has events of.
bool evaluate_event_tags(ClipStatistics *statistics, const Posteriors *posteriors,
                         const ClipLabels *weak, Error *err);

// A system read from files, and scored.
typedef struct {
    System system;
    TestSet set;
    ClipStatistics statistics;
} Evaluation;

typedef struct {
    LabelFiles labels;
    Criteria criteria;
    double threshold; // in place of the header's decisions, unless NAN
    Pool *pool;
} ScoreOptions;

// Notes the label files and the system's files as inputs, so that an output can be refused early.
bool evaluation_note_inputs(const LabelPaths *labels, char *const *paths, int path_count,
                            Error *err);
// `paths` are as for system_read. Free the evaluation even after a failure.
bool evaluation_run(Evaluation *evaluation, const ScoreOptions *options, char *const *paths,
                    int path_count, Error *err);
void evaluation_free(Evaluation *evaluation);
