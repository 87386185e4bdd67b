// One system's hits and errors, clip by clip. score/summary.h turns them into figures;
// evaluate/evaluation.h fills them in from posteriors in one call.
#pragma once

#include "base/pool.h"
#include "score/collar.h"
#include "score/posteriors.h"
#include "score/roc.h"

enum { MAX_PSDS_SETTINGS = 3 };

typedef struct {
    PsdsSetting psds[MAX_PSDS_SETTINGS];
    int psds_count;
    int thresholds; // how many the PSDS of posteriors uses; 0 for all
    Collar collar;
    double segment_seconds;
    double intersection_share;
    double tag_threshold;
    bool for_resampling;
} Criteria;

// DCASE's: PSDS1 and PSDS2 over all thresholds, 0.2 s and 20%, 1 s, 0.5, 0.5.
Criteria criteria_default(void);

#define CRITERIA_OPTIONS(criteria)                                                                 \
    OPTION_REAL(0, "collar", "SECONDS", &(criteria)->collar.seconds, 0, 3600,                      \
                "collar F1: how far onset and offset may be off (default: 0.2)"),                  \
        OPTION_REAL(                                                                               \
            0, "collar-share", "X", &(criteria)->collar.share, 0, 1e9,                             \
            "collar F1: share of an event's length that its offset may be off (default: 0.2)"),    \
        OPTION_REAL(0, "segment", "SECONDS", &(criteria)->segment_seconds, 0.001, 1e9,             \
                    "segment F1: the segments' length (default: 1)"),                              \
        OPTION_REAL(                                                                               \
            0, "intersection", "X", &(criteria)->intersection_share, 0, 1,                         \
            "intersection F1: the overlap that a hit needs, as DTC and GTC (default: 0.5)")

enum {
    MEASURE_COLLAR,
    MEASURE_ISOLATED,
    MEASURE_OVERLAPPING,
    MEASURE_SEGMENT,
    MEASURE_INTERSECTION,
    MEASURE_TAG,
    MEASURE_COUNT
};

typedef struct {
    float score;
    int clip;
    bool is_true;
} RankedTag;

// A part that was not added is NULL.
typedef struct {
    const References *references;
    Criteria criteria;
    Roc *rocs;                       // [criteria.psds_count][classes]
    Tallies *tallies[MEASURE_COUNT]; // [classes]
    Tallies collar_substitutions, segment_pairings;
    RankedTag *tags; // [classes][tagged_clips], by falling score
    int tagged_clips;
} ClipStatistics;

// Start from (ClipStatistics){references, criteria}, and add each part at most once. Clips and
// classes are numbered as in the references. `pool` may be NULL.

// For PSDS, either of:
bool statistics_add_scores(ClipStatistics *statistics, const Posteriors *posteriors, Pool *pool,
                           Error *err);
bool statistics_add_points(ClipStatistics *statistics, const EventSet *points, int count,
                           Pool *pool, Error *err);
// For the F1 scores and error rates.
bool statistics_add_detections(ClipStatistics *statistics, const EventSet *detections, Error *err);
// `scores` is [clips][classes]. Only the clips that `weak` names count.
bool statistics_add_tags(ClipStatistics *statistics, const float *scores, const ClipLabels *weak,
                         Error *err);
bool has_tag(const ClipLabels *weak, int clip, int label);
void statistics_free(ClipStatistics *statistics);
