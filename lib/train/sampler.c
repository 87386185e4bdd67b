#include "train/sampler.h"

#include "base/memory.h"

enum { KEY_CROPS = DATA_KINDS }; // the keys below it shuffle the epochs

static int windows_in(const Clip *clip, int window) {
    return (int)MAX(1, (clip->frames + window / 2) / window);
}

static bool epoch_order_init(EpochOrder *order, const ClipList *clips, int window, Error *err) {
    size_t count = 0;
    for (int i = 0; i < clips->count; i++)
        count += windows_in(clips->items[i], window);
    order->epoch = -1;
    if (!(order->windows = allocate(count, sizeof *order->windows, err)) ||
        !(order->shuffled = allocate(count, sizeof *order->shuffled, err)))
        return false;
    for (int i = 0; i < clips->count; i++)
        for (int number = 0; number < windows_in(clips->items[i], window); number++)
            order->windows[order->count++] = (struct Window){i, number};
    return true;
}

bool sampler_init(Sampler *sampler, const Dataset *dataset, const Recipe *recipe, int window,
                  Random random, Error *err) {
    *sampler = (Sampler){.dataset = dataset, .window = window, .random = random};
    bool endless = dataset->training.endless;
    if (endless)
        sampler->endless_share = dataset->kinds[DATA_STRONG].count ? recipe->endless_share : 1;
    for (int kind = 0; kind < DATA_KINDS; kind++) {
        if (dataset->kinds[kind].count > 0 || (kind == DATA_STRONG && endless))
            sampler->total += sampler->counts[kind] = recipe->batch[kind];
        if (!epoch_order_init(&sampler->epoch_orders[kind], &dataset->kinds[kind], window, err))
            return false;
    }
    return sampler->counts[DATA_STRONG] + sampler->counts[DATA_WEAK] > 0 ||
           FAIL(err, "a batch of %s would hold no labelled clip: there are %d strong and %d weak",
                recipe->batch_text, dataset->kinds[DATA_STRONG].count,
                dataset->kinds[DATA_WEAK].count);
}

void sampler_free(Sampler *sampler) {
    for (int kind = 0; kind < DATA_KINDS; kind++) {
        free(sampler->epoch_orders[kind].windows);
        free(sampler->epoch_orders[kind].shuffled);
    }
}

void shuffle(size_t *order, size_t count, Random random) {
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(&random, i + 1);
        order[i] = other < i ? order[other] : i;
        order[other] = i;
    }
}

static int64_t scenes_before(const Sampler *sampler, int64_t step) {
    return (int64_t)((double)(step * sampler->counts[DATA_STRONG]) * sampler->endless_share);
}

int sampler_scenes(const Sampler *sampler, int64_t step) {
    return (int)(scenes_before(sampler, step + 1) - scenes_before(sampler, step));
}

// Centred anywhere in the clip's part `number` of `parts`, so that its ends get their turn too.
static int64_t draw_crop(const Clip *clip, int number, int parts, int window, Random *random) {
    double centre = random_uniform(random, number, number + 1) * (double)clip->frames / parts;
    return MAX(0, MIN((int64_t)centre - window / 2, clip->frames - window));
}

static Pick pick_window(Sampler *sampler, int kind, int64_t position, Random *random) {
    EpochOrder *order = &sampler->epoch_orders[kind];
    int64_t epoch = position / (int64_t)order->count;
    if (epoch != order->epoch)
        shuffle(order->shuffled, order->count,
                random_fork(random_fork(sampler->random, kind), epoch));
    order->epoch = epoch;
    struct Window window = order->windows[order->shuffled[position % order->count]];
    const Clip *clip = sampler->dataset->kinds[kind].items[window.clip];
    int parts = windows_in(clip, sampler->window);
    return (Pick){clip, kind, draw_crop(clip, window.number, parts, sampler->window, random)};
}

static void pick_all(Sampler *sampler, int64_t step, bool has_scenes, Pick *picks) {
    static const Clip unknown = {0};
    Random random = random_fork(random_fork(sampler->random, KEY_CROPS), step);
    int scenes = sampler_scenes(sampler, step);
    for (int i = 0; i < scenes; i++) {
        const Clip *clip =
            has_scenes ? endless_scene(sampler->dataset->training.endless, i) : &unknown;
        *picks++ = (Pick){clip, DATA_STRONG, draw_crop(clip, 0, 1, sampler->window, &random)};
    }
    for (int kind = 0; kind < DATA_KINDS; kind++) {
        int64_t position = step * sampler->counts[kind], end = position + sampler->counts[kind];
        if (kind == DATA_STRONG) {
            position -= scenes_before(sampler, step);
            end -= scenes_before(sampler, step + 1);
        }
        while (position < end)
            *picks++ = pick_window(sampler, kind, position++, &random);
    }
}

void sampler_pick(Sampler *sampler, int64_t step, Pick *picks) {
    pick_all(sampler, step, true, picks);
}

void sampler_foresee(Sampler *sampler, int64_t step, Pick *picks) {
    pick_all(sampler, step, false, picks);
}
