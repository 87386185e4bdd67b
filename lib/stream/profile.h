// Post-processing settings. A profile is a way to smooth each class's scores, with the decision
// settings that suit the result. They travel in stream headers and models.
#pragma once

#include "base/error.h"

enum { MAX_PROFILES = 64, MAX_SMOOTHING_SECONDS = 3600, MAX_SCORE = 1000000 };

#define TUNABLE_CHOICES "none|median|boxes|whole"
#define SMOOTH_CHOICES TUNABLE_CHOICES "|hold"
enum { SMOOTH_NONE, SMOOTH_MEDIAN, SMOOTH_BOXES, SMOOTH_WHOLE, SMOOTH_HOLD };

// Lengths are in seconds.
typedef struct {
    int method;            // SMOOTH_*
    double length;         // of the median, or of the boxes' step filter
    double box_difference; // boxes join where the gap's lowest score is this close to both peaks,
    double box_ratio;      // or within this ratio of them; 0 turns either off. Also a hold's ratio
    double tag_gate;       // scores become 0 where the window's tag is below this
} Smoothing;

typedef struct {
    double threshold; // an event needs a score above this
    double release;   // and extends while scores are above this; equal for no hysteresis
    double merge_gap;
    double min_duration;
} Decision;

typedef struct {
    Smoothing smoothing;
    Decision decision;
} ClassSettings;

typedef struct {
    char *name;
    ClassSettings *classes; // one per class
} Profile;

// The profile that smooths nothing.
#define RAW_PROFILE "raw"
// The profile whose holds crnn-fwd applies to a causal model's scores.
#define HOLD_PROFILE "hold"

// Zero-initialise it.
typedef struct {
    Profile *items;
    int count;
    int preferred; // the one that a bare posterior-smooth applies
} Profiles;

// No smoothing, threshold 0.5.
ClassSettings class_settings_default(void);
// The release may not be above the threshold.
bool decision_check(const Decision *decision, Error *err);

const Profile *profiles_find(const Profiles *profiles, const char *name);
// Copies the settings in, replacing any profile of that name.
bool profiles_put(Profiles *profiles, const char *name, const ClassSettings *classes,
                  int class_count, Error *err);
// "raw", and a preferred "median" of `median_seconds`, both at threshold 0.5.
bool profiles_default(Profiles *profiles, int class_count, double median_seconds, Error *err);
bool profiles_copy(Profiles *to, const Profiles *from, int class_count, Error *err);
void profiles_free(Profiles *profiles);
