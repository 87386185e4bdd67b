#include "learn/targets.h"

#include <math.h>

#include "base/memory.h"

enum { ROW_BUDGET = 3000, MAX_SEGMENT_ROWS = 64 };
// Below an example's peak, in dB: its loud rows reach down to the first, and its quiet ones, which
// are taken to hold no class, start at the second.
static const double LOUD_DB = 15, QUIET_DB = 30;
// Against a brief example's 1. A COUNTER_WEIGHT is that of a stored or generated row.
static const double QUIET_WEIGHT = 0.3, AUGMENTED_WEIGHT = 0.35, COUNTER_WEIGHT = 0.3;
// A row's weight falls by e to this power for each unit that it scores below its example's best.
static const double SHARPNESS = 3;
static const double NEAR_DETECTION = 2; // logits below the threshold

static int loudness_of(const Rows *rows, const Segment *segment, int row, float peak) {
    if (!segment->example || segment->example->timed || rows->levels[row] >= peak - LOUD_DB)
        return ROW_LOUD;
    return rows->levels[row] >= peak - QUIET_DB ? ROW_FAINT : ROW_QUIET;
}

// Takes up to `quota` evenly spread rows of one loudness, which share the weight of all.
static int take_rows(const Rows *rows, int index, int loudness, int quota, TrainingRow *chosen) {
    const Segment *segment = &rows->segments[index];
    const int end = segment->first + segment->count;
    float peak = 0;
    for (int row = segment->first; row < end; row++)
        peak = MAX(peak, rows->levels[row]);
    int available = 0, seen = 0, count = 0;
    for (int row = segment->first; row < end; row++)
        available += loudness_of(rows, segment, row, peak) == loudness;
    quota = MIN(quota, available);
    // An example counts by the root of its length in half seconds, as neighbours are much alike.
    double weight = sqrt(fmin(fmax(available * rows->period / 0.5, 1), 20));
    if (!segment->example)
        weight = COUNTER_WEIGHT;
    if (segment->source == SOURCE_AUGMENTED)
        weight *= AUGMENTED_WEIGHT;
    if (loudness != ROW_LOUD)
        weight *= QUIET_WEIGHT;
    for (int row = segment->first; row < end && count < quota; row++)
        if (loudness_of(rows, segment, row, peak) == loudness &&
            seen++ == (2 * count + 1) * available / (2 * quota))
            chosen[count++] = (TrainingRow){row, index, loudness, (float)(weight / quota)};
    return count;
}

TrainingRow *choose_rows(const Rows *rows, int *count, Error *err) {
    TrainingRow *chosen = allocate(rows->count, sizeof *chosen, err);
    int examples = 0;
    for (int i = 0; i < rows->segment_count; i++)
        examples += rows->segments[i].example != NULL;
    const int quota = MIN(MAX(ROW_BUDGET / MAX(examples, 1), 1), MAX_SEGMENT_ROWS);
    *count = 0;
    for (int i = 0; chosen && i < rows->segment_count; i++) {
        const int others = MIN(quota / 6, 4);
        *count += take_rows(rows, i, ROW_LOUD, quota - 2 * others, chosen + *count);
        *count += take_rows(rows, i, ROW_FAINT, others, chosen + *count);
        *count += take_rows(rows, i, ROW_QUIET, others, chosen + *count);
    }
    return chosen;
}

double base_threshold(const Model *base, int class) {
    const Profile *raw = profiles_find(&base->profiles, RAW_PROFILE);
    const Decision decision = (raw ? raw->classes[class] : class_settings_default()).decision;
    const double threshold = fmin(fmax(decision.threshold, 1e-4), 1 - 1e-4);
    return log(threshold / (1 - threshold));
}

static float peak_logit(const Rows *rows, const Segment *segment, int class) {
    float peak = -INFINITY;
    for (int row = segment->first; row < segment->first + segment->count; row++)
        peak = fmaxf(peak, row_logit(rows, row, class));
    return peak;
}

bool is_false_alarm(const Rows *rows, const Segment *segment, const Model *base, int class) {
    while (segment->source == SOURCE_AUGMENTED)
        segment--;
    const Example *example = segment->example;
    if (!example || example_has(example, class))
        return false;
    // Heard without its surroundings, a rejected detection may fall short of the threshold.
    if (example->rejects != REJECTS_ANY)
        return example->rejects == class;
    return peak_logit(rows, segment, class) > base_threshold(base, class);
}

bool is_positive(const Rows *rows, const Segment *segment, const Model *base, Head head) {
    if (head.finds_false)
        return is_false_alarm(rows, segment, base, head.class);
    return segment->example && example_has(segment->example, head.class);
}

double mean_positive_peak(const Heads *heads, int head, const Rows *rows, const Model *base) {
    double sum = 0;
    int count = 0;
    for (const Segment *s = rows->segments; s < rows->segments + rows->segment_count; s++) {
        if (s->source == SOURCE_EXAMPLE && is_positive(rows, s, base, heads->items[head])) {
            sum += held_out_peak(heads, head, s, 1);
            count++;
        }
    }
    return sum / MAX(count, 1);
}

// How much of its weight a row keeps for a head that finds false detections. It must learn all the
// rows where the base is wrong, and spare those where it is right; the rest hardly matter.
static double share_for_false(const Rows *rows, const Model *base, const TrainingRow *row,
                              int class, bool positive) {
    const Segment *segment = &rows->segments[row->segment];
    const double logit = row_logit(rows, row->row, class);
    if (!segment->example)
        return logit > base_threshold(base, class) - NEAR_DETECTION ? 4 : 0.1;
    if (example_has(segment->example, class))
        return 0.5;
    if (!positive)
        return segment->example->label_count ? 0.1 : 0;
    if (segment->example->timed)
        return 1;
    const double least = fmin(base_threshold(base, class), peak_logit(rows, segment, class));
    if (logit < least - NEAR_DETECTION)
        return 0;
    return row->loudness == ROW_LOUD ? 1 : 1 / QUIET_WEIGHT;
}

void set_targets(const Heads *heads, int head, const Rows *rows, const Model *base,
                 const TrainingRow *chosen, int count, bool reweight, float *targets,
                 float *weights) {
    const Head item = heads->items[head];
    bool positive = false;
    float peak = 0;
    for (int i = 0; i < count; i++) {
        const TrainingRow *row = &chosen[i];
        const Segment *segment = &rows->segments[row->segment];
        if (i == 0 || row->segment != row[-1].segment) {
            positive = is_positive(rows, segment, base, item);
            peak = held_out_peak(heads, head, segment, 1);
        }
        double share = !heads->ignored[(size_t)row->segment * heads->count + head];
        if (item.finds_false)
            share *= share_for_false(rows, base, row, item.class, positive);
        else if (positive && row->loudness == ROW_FAINT)
            share = 0;
        else if (positive && row->loudness == ROW_LOUD && reweight && !segment->example->timed)
            share =
                exp(SHARPNESS * (heads->held_out[(size_t)row->row * heads->count + head] - peak));
        targets[i] = positive && (item.finds_false || row->loudness == ROW_LOUD);
        weights[i] = (float)(row->weight * share);
    }
}
