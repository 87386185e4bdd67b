#include "train/schedule.h"

#include <math.h>

// The mean teacher's ramp, from exp(-5) to 1.
static double ramp_up(double step, double length) {
    return step >= length ? 1 : exp(-5 * pow(1 - step / length, 2));
}

static double rate_decay(const Recipe *recipe, double step, double start) {
    if (recipe->decay == DECAY_NONE || step <= start)
        return 1;
    double done = (step - start) / ((double)recipe->steps - start);
    double left = recipe->decay == DECAY_COSINE ? (1 + cos(M_PI * done)) / 2 : 1 - done;
    return recipe->final_rate + (1 - recipe->final_rate) * left;
}

Schedule schedule_at(const Recipe *recipe, long long step) {
    double now = (double)step, steps = (double)recipe->steps, warmup = recipe->warmup_share * steps;
    // Both averages are plain means until they have seen enough steps to start forgetting.
    return (Schedule){
        .rate = ramp_up(now, warmup) * rate_decay(recipe, now, warmup),
        .ramp = ramp_up(now, recipe->ramp_share * steps),
        .teacher_keep = 1 - 1 / fmin(now + 1, fmax(1, recipe->teacher_share * steps)),
        .norm_momentum = fmax(recipe->norm_momentum, 1 / (now + 1)),
    };
}
