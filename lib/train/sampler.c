#include "train/sampler.h"

#include "base/memory.h"

enum { KEY_CROPS = DATA_KINDS }; // the keys below it shuffle the decks

static int windows_in(const Clip *clip, int window) {
    return (int)MAX(1, (clip->frames + window / 2) / window);
}

static bool deck_init(Deck *deck, const ClipList *clips, int window, Error *err) {
    size_t count = 0;
    for (int i = 0; i < clips->count; i++)
        count += windows_in(clips->items[i], window);
    deck->epoch = -1;
    if (!(deck->windows = allocate(count, sizeof *deck->windows, err)) ||
        !(deck->order = allocate(count, sizeof *deck->order, err)))
        return false;
    for (int i = 0; i < clips->count; i++)
        for (int number = 0; number < windows_in(clips->items[i], window); number++)
            deck->windows[deck->count++] = (struct Window){i, number};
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
        if (!deck_init(&sampler->decks[kind], &dataset->kinds[kind], window, err))
            return false;
    }
    return sampler->counts[DATA_STRONG] + sampler->counts[DATA_WEAK] > 0 ||
           FAIL(err, "a batch of %s would hold no labelled clip: there are %d strong and %d weak",
                recipe->batch_text, dataset->kinds[DATA_STRONG].count,
                dataset->kinds[DATA_WEAK].count);
}

void sampler_free(Sampler *sampler) {
    for (int kind = 0; kind < DATA_KINDS; kind++) {
        free(sampler->decks[kind].windows);
        free(sampler->decks[kind].order);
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

static Pick deal(Sampler *sampler, int kind, int64_t position, Random *random) {
    Deck *deck = &sampler->decks[kind];
    int64_t epoch = position / (int64_t)deck->count;
    if (epoch != deck->epoch)
        shuffle(deck->order, deck->count, random_fork(random_fork(sampler->random, kind), epoch));
    deck->epoch = epoch;
    struct Window window = deck->windows[deck->order[position % deck->count]];
    const Clip *clip = sampler->dataset->kinds[kind].items[window.clip];
    int parts = windows_in(clip, sampler->window);
    return (Pick){clip, kind, draw_crop(clip, window.number, parts, sampler->window, random)};
}

void sampler_pick(Sampler *sampler, int64_t step, Pick *picks) {
    Random random = random_fork(random_fork(sampler->random, KEY_CROPS), step);
    int scenes = sampler_scenes(sampler, step);
    for (int i = 0; i < scenes; i++) {
        const Clip *clip = endless_scene(sampler->dataset->training.endless, i);
        *picks++ = (Pick){clip, DATA_STRONG, draw_crop(clip, 0, 1, sampler->window, &random)};
    }
    for (int kind = 0; kind < DATA_KINDS; kind++) {
        int64_t position = step * sampler->counts[kind], end = position + sampler->counts[kind];
        if (kind == DATA_STRONG) {
            position -= scenes_before(sampler, step);
            end -= scenes_before(sampler, step + 1);
        }
        while (position < end)
            *picks++ = deal(sampler, kind, position++, &random);
    }
}
