#include "train/class_statistics.h"

#include <math.h>

#include "base/memory.h"
#include "post/class_medians.h"

bool class_statistics_init(ClassStatistics *statistics, int classes, Error *err) {
    double *values = allocate(2 * (size_t)classes, sizeof(double), err);
    if (values)
        *statistics = (ClassStatistics){classes, values, values + classes};
    return values;
}

void class_statistics_free(ClassStatistics *statistics) {
    free(statistics->seconds);
}

void class_statistics_add(ClassStatistics *statistics, const Clip *clip) {
    for (int i = 0; i < clip->event_count; i++) {
        const Event *event = &clip->events[i];
        statistics->seconds[event->label] += event->offset - event->onset;
        statistics->events[event->label]++;
    }
}

static double median_seconds(const ClassStatistics *statistics, const Recipe *recipe, int c,
                             double period) {
    if (recipe->median_share == 0 || statistics->events[c] == 0)
        return recipe->median;
    double mean = statistics->seconds[c] / statistics->events[c];
    return fmin(median_length_near(recipe->median_share * mean, period), recipe->median_limit);
}

bool class_statistics_set_profiles(const ClassStatistics *statistics, const Recipe *recipe,
                                   Model *model, Error *err) {
    profiles_free(&model->profiles);
    if (!profiles_default(&model->profiles, statistics->classes, recipe->median, err))
        return false;
    Geometry geometry = geometry_of(model);
    ClassSettings *settings = model->profiles.items[model->profiles.preferred].classes;
    for (int c = 0; c < statistics->classes; c++) {
        settings[c].smoothing.length =
            median_seconds(statistics, recipe, c, output_period(&geometry));
        settings[c].smoothing.tag_gate = recipe->tag_gate;
    }
    return true;
}
