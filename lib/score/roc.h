// The PSD-ROC: per class, what each clip adds to the hits and to the effective false-positive
// rate (eFPR) at each operating point; from that, curves and their area.
#pragma once

#include "score/references.h"
#include "score/tally.h"

typedef struct {
    const char *name;
    double dtc, gtc, cttc;
    double alpha_ct, alpha_st;
    double max_efpr; // per hour
} PsdsSetting;

extern const PsdsSetting PSDS1, PSDS2;

// What one false positive, and one cross-trigger on class `other`, add to the eFPR.
double false_positive_cost(const References *references);
double cross_trigger_cost(const References *references, const PsdsSetting *setting, int other);

enum {
    POINT_OPEN,    // more changes follow
    POINT_CARRIED, // the sums are an operating point, and the next builds on them
    POINT_CLOSED,  // the sums are an operating point, and the next starts from 0
};

typedef struct {
    double cost;
    int clip;
    signed hits : 30;
    unsigned point : 2; // POINT_*
} Change;

// One class's changes. Zero-initialise it.
typedef struct {
    Change *items;
    size_t count, capacity;
} Roc;

// A staircase: from `efpr` up to the next step's, the rate of true positives is `tpr`.
typedef struct {
    struct Step {
        double efpr, tpr;
    } * steps; // the first is at eFPR 0
    size_t count;
} Curve;

// The curve has no steps if the class has no references. The caller frees curve->steps.
bool class_curve(const References *references, int label, const Roc *roc, double max_efpr,
                 Weights weights, Curve *curve, Error *err);
// The mean of the classes' curves, less alpha_st times their standard deviation.
bool combined_curve(const Curve *classes, int class_count, double alpha_st, Curve *curve,
                    Error *err);
// The mean height up to max_efpr; NAN without steps.
double curve_area(const Curve *curve, double max_efpr);

// A curve per class, then the combined one.
Curve *psd_roc(const References *references, const Roc *rocs, const PsdsSetting *setting,
               Weights weights, Error *err);
void curves_free(Curve *curves, int count);
