#include "train/census.h"

#include <math.h>

#include "base/memory.h"

bool census_init(Census *census, int classes, Error *err) {
    double *values = allocate(2 * (size_t)classes, sizeof(double), err);
    if (values)
        *census = (Census){classes, values, values + classes};
    return values;
}

void census_free(Census *census) {
    free(census->seconds);
}

void census_add(Census *census, const Clip *clip) {
    for (int i = 0; i < clip->event_count; i++) {
        const Event *event = &clip->events[i];
        census->seconds[event->label] += event->offset - event->onset;
        census->events[event->label]++;
    }
}

// From durations, it is the nearest odd number of frames.
static double median_seconds(const Census *census, const Recipe *recipe, int c, double period) {
    if (recipe->median_share == 0 || census->events[c] == 0)
        return recipe->median;
    double frames = recipe->median_share * census->seconds[c] / census->events[c] / period;
    return fmin((2 * floor(frames / 2) + 1) * period, recipe->median_limit);
}

bool census_set_profiles(const Census *census, const Recipe *recipe, Model *model, Error *err) {
    profiles_free(&model->profiles);
    if (!profiles_default(&model->profiles, census->classes, recipe->median, err))
        return false;
    Geometry geometry = geometry_of(model);
    ClassSettings *settings = model->profiles.items[model->profiles.preferred].classes;
    for (int c = 0; c < census->classes; c++) {
        settings[c].smoothing.length = median_seconds(census, recipe, c, output_period(&geometry));
        settings[c].smoothing.tag_gate = recipe->tag_gate;
    }
    return true;
}
