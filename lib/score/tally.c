#include "score/tally.h"

#include <math.h>

#include "base/memory.h"

bool tallies_add(Tallies *tallies, Tally tally, Error *err) {
    if (!tally.hits && !tally.false_alarms && !tally.references)
        return true;
    if (!RESERVE(tallies->items, tallies->capacity, tallies->count + 1, err))
        return false;
    tallies->items[tallies->count++] = tally;
    return true;
}

Counts tallies_sum(const Tallies *tallies, Weights weights) {
    Counts sum = {0};
    for (size_t i = 0; i < tallies->count; i++) {
        Tally tally = tallies->items[i];
        double weight = weight_of(weights, tally.clip);
        sum.hits += weight * tally.hits;
        sum.false_alarms += weight * tally.false_alarms;
        sum.references += weight * tally.references;
    }
    return sum;
}

double counts_f1(Counts c) {
    return c.references > 0 ? 2 * c.hits / (c.references + c.hits + c.false_alarms) : NAN;
}

double macro_mean(const double *values, int count) {
    double sum = 0;
    int used = 0;
    for (int i = 0; i < count; i++) {
        sum += isnan(values[i]) ? 0 : values[i];
        used += !isnan(values[i]);
    }
    return used ? sum / used : NAN;
}
