#include "text/period.h"

#include <math.h>

#include "base/memory.h"

static const double FINEST_ROUNDING = 5e-7; // seconds: a better fit than that is chance

static double worst_error(const Tick *ticks, size_t count, double period) {
    double worst = 0;
    for (size_t i = 0; i < count; i++)
        worst = fmax(worst, fabs(ticks[i].seconds - (double)ticks[i].frame * period));
    return worst;
}

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// From the latest tick that agrees with the typical step, so that a missing row does not count.
static bool estimate(const Tick *ticks, size_t count, double *period, Error *err) {
    double *steps = allocate(count, sizeof *steps, err);
    if (!steps)
        return false;
    for (size_t i = 1; i < count; i++)
        steps[i] = ticks[i].seconds - (ticks[i].frame > 1 ? ticks[i - 1].seconds : 0);
    steps[0] = ticks[0].seconds;
    qsort(steps, count, sizeof *steps, compare_reals);
    *period = steps[(count - 1) / 2];
    free(steps);
    int64_t latest = 0;
    for (const Tick *tick = ticks; tick < ticks + count; tick++)
        if (tick->frame > latest && fabs(tick->seconds / *period - (double)tick->frame) < 0.5) {
            latest = tick->frame;
            *period = tick->seconds / (double)latest;
        }
    return true;
}

bool period_fit(const Tick *ticks, size_t count, Header *header, Error *err) {
    static const int RATES[] = {16000, 44100, 48000, 32000, 96000, 1000, 10000000};
    double period = 0, least = INFINITY;
    if (count && !estimate(ticks, count, &period, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(RATES); i++) {
        double hop = round(period * RATES[i]), error = worst_error(ticks, count, hop / RATES[i]);
        if (hop >= 1 && hop <= MAX_HOP && error < (least - FINEST_ROUNDING) / 2) {
            least = error;
            header->hop = (int)hop;
            header->rate = RATES[i];
        }
    }
    return least < INFINITY || FAIL(err, "the rows' times give no frame period");
}
