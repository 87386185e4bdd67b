#include "tune/decide.h"

#include <math.h>

#include "base/memory.h"
#include "score/sweep.h"

double scan_threshold(int index) {
    return index < SCAN_THRESHOLDS - 1 ? grid_threshold(index, SCAN_THRESHOLDS - 1) : 0.5;
}

bool choose_threshold(ClassSubset *subset, int metric, double curve[SCAN_THRESHOLDS],
                      Choice *choice, Error *err) {
    for (int i = SCAN_THRESHOLDS - 1; i >= 0; i--) {
        Decision decision = {.threshold = scan_threshold(i), .release = scan_threshold(i)};
        if (!objective_f1(subset, metric, decision, &curve[i], err))
            return false;
        bool nearer = fabs(decision.threshold - 0.5) < fabs(choice->decision.threshold - 0.5);
        if (i == SCAN_THRESHOLDS - 1 || curve[i] > choice->f1 || (curve[i] == choice->f1 && nearer))
            *choice = (Choice){decision, curve[i]};
    }
    return true;
}

enum { MERGE_GAP, MIN_DURATION, RELEASE, THRESHOLD, BOTH_LEVELS, SETTING_COUNT };
enum { MAX_ROUNDS = 4 };
static const double SECONDS[] = {0, 0.064, 0.128, 0.192, 0.256, 0.384, 0.512, 0.768, 1.024, 1.536};

static int value_count(int setting) {
    return setting < RELEASE ? (int)COUNT_OF(SECONDS) : SCAN_THRESHOLDS;
}

static Decision with_value(Decision decision, int setting, int index) {
    if (setting == MERGE_GAP)
        decision.merge_gap = SECONDS[index];
    if (setting == MIN_DURATION)
        decision.min_duration = SECONDS[index];
    if (setting == RELEASE || setting == BOTH_LEVELS)
        decision.release = scan_threshold(index);
    if (setting == THRESHOLD || setting == BOTH_LEVELS)
        decision.threshold = scan_threshold(index);
    return decision;
}

static bool try_setting(ClassSubset *subset, int metric, int setting, Choice *choice, Error *err) {
    for (int i = 0; i < value_count(setting); i++) {
        Choice other = {.decision = with_value(choice->decision, setting, i)};
        if (other.decision.release > other.decision.threshold)
            continue;
        if (!objective_f1(subset, metric, other.decision, &other.f1, err))
            return false;
        if (other.f1 > choice->f1)
            *choice = other;
    }
    return true;
}

static bool climb(ClassSubset *subset, int metric, int first_setting, Choice *choice, Error *err) {
    for (int turn = 0, idle = 0; turn < MAX_ROUNDS * SETTING_COUNT && idle < SETTING_COUNT;
         turn++) {
        double before = choice->f1;
        if (!try_setting(subset, metric, (first_setting + turn) % SETTING_COUNT, choice, err))
            return false;
        idle = choice->f1 > before ? 1 : idle + 1;
    }
    return true;
}

// Changing one setting at a time finds different optima in different orders, so two are tried.
bool refine_choice(ClassSubset *subset, int metric, Choice *choice, Error *err) {
    Choice levels_first = *choice;
    if (!climb(subset, metric, MERGE_GAP, choice, err) ||
        !climb(subset, metric, RELEASE, &levels_first, err))
        return false;
    if (levels_first.f1 > choice->f1)
        *choice = levels_first;
    return true;
}
