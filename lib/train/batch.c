#include "train/batch.h"

#include <string.h>

#include "base/jobs.h"
#include "base/memory.h"
#include "nn/scaling.h"
#include "train/augment.h"

enum { KEY_MIXUP, KEY_PARTNERS, KEY_CLIPS };
enum { KEY_EXAMPLE, KEY_PLACE, KEY_STUDENT, KEY_TEACHER }; // within a clip

// Mixing in less of a partner than this would change nothing that can be heard.
static const double FAINTEST_WEIGHT = 1e-6;

bool batch_init(Batch *batch, const Recipe *recipe, const Model *model, int count, Random random,
                Pool *pool, Error *err) {
    *batch = (Batch){recipe, model, geometry_of(model), pool, .count = count};
    int bands = model->front_end.bands;
    return (batch->picks = allocate(count, sizeof(Pick), err)) &&
           (batch->next_picks = allocate(count, sizeof(Pick), err)) &&
           (batch->crops = examples_create(&batch->geometry, count, err)) &&
           (batch->examples = examples_create(&batch->geometry, count, err)) &&
           (batch->partners = allocate(count, sizeof(size_t), err)) &&
           (batch->starts = allocate(count, sizeof(int), err)) &&
           (batch->gains = allocate_floats((size_t)count * bands, err)) &&
           (recipe->noise == 0 || (batch->noise_table = noise_table_create(random, bands, err)));
}

void batch_free(Batch *batch) {
    free(batch->picks);
    free(batch->next_picks);
    examples_free(batch->crops, batch->count);
    examples_free(batch->examples, batch->count);
    free(batch->partners);
    free(batch->starts);
    free(batch->gains);
    free(batch->noise_table);
}

static bool load_crop(void *context, int i, Error *err) {
    Batch *batch = context;
    const Pick *pick = &batch->picks[i];
    Example *crop = &batch->crops[i];
    if (!clip_crop(pick->clip, pick->kind, pick->first, &batch->geometry, crop, err))
        return false;
    if (pick->kind == DATA_STRONG && !batch->recipe->strong_tags)
        crop->tag_weight = 0;
    const Pick *next = &batch->next_picks[i];
    if (next->clip)
        clip_read_ahead(next->clip, next->first, &batch->geometry);
    return true;
}

// By groups, strong and weak clips each mix among themselves, and unlabelled ones do not mix.
static void draw_mixup(Batch *batch) {
    const Recipe *recipe = batch->recipe;
    Random random = random_fork(batch->random, KEY_MIXUP);
    bool mixes = random_uniform(&random, 0, 1) < recipe->mixup, all = recipe->mixup_over == MIX_ALL;
    batch->weight = mixes ? mixup_weight(&random, recipe->mixup_alpha) : 1;
    batch->weight = MAX(batch->weight, 1 - batch->weight); // so that every crop is heard once
    if (batch->weight > 1 - FAINTEST_WEIGHT)
        batch->weight = 1;
    for (int first = 0, end = 0; first < batch->count; first = end) {
        int kind = batch->picks[first].kind;
        while (end < batch->count && (all || batch->picks[end].kind == kind))
            end++;
        shuffle(batch->partners + first, end - first,
                random_fork(random_fork(batch->random, KEY_PARTNERS), first));
        bool group_mixes = batch->weight < 1 && (all || kind != DATA_UNLABELLED);
        for (int i = first; i < end; i++)
            batch->partners[i] = group_mixes ? batch->partners[i] + first : (size_t)i;
    }
}

bool batch_load(Batch *batch, Random random, Error *err) {
    batch->random = random;
    if (!run_jobs(batch->pool, batch->count, load_crop, batch, err))
        return false;
    batch->frames = batch->model->fill_window ? batch->geometry.window : batch->geometry.stride;
    for (int i = 0; i < batch->count; i++)
        batch->frames = MAX(batch->frames, batch->crops[i].frames);
    draw_mixup(batch);
    return true;
}

bool batch_needs_pseudo_labels(const Batch *batch) {
    return batch->weight < 1 && batch->recipe->mixup_over == MIX_ALL &&
           batch->picks[batch->count - 1].kind != DATA_STRONG;
}

// Scales an input whose frames from `first` up to `end` hold a clip, as inference would. Around
// them goes the model's filling, or else the zeros that a convolution sees beyond a clip's ends.
static void finish_input(const Batch *batch, int first, int end, float *input) {
    const Model *model = batch->model;
    size_t bands = model->front_end.bands, from = first * bands, to = end * bands;
    size_t count = batch->frames * bands;
    float padding = model->fill_window ? frontend_silence(&model->front_end) : 0;
    for (size_t i = 0; i < from; i++)
        input[i] = padding;
    for (size_t i = to; i < count; i++)
        input[i] = padding;
    if (model->fill_window)
        scale_window(&model->scaling, input, count, input);
    else
        scale_window(&model->scaling, input + from, to - from, input + from);
}

typedef struct {
    Batch *batch;
    Pass *student, *teacher;
} Feed;

static void feed_crop(void *context, int i, int thread) {
    (void)thread;
    const Feed *feed = context;
    const Example *crop = &feed->batch->crops[i];
    float *input = pass_input(feed->teacher, i);
    memcpy(input, crop->features,
           sizeof(float) * crop->frames * feed->batch->model->front_end.bands);
    finish_input(feed->batch, 0, crop->frames, input);
}

void batch_feed_crops(Batch *batch, Pass *pass) {
    pool_run(batch->pool, batch->count, feed_crop, &(Feed){batch, .teacher = pass});
}

static void feed_view(const Batch *batch, int i, bool noisy, Random random, Pass *pass) {
    const Example *example = &batch->examples[i];
    size_t bands = batch->model->front_end.bands;
    int first = batch->starts[i] * batch->geometry.stride;
    float *input = pass_input(pass, i);
    augment_sound(batch->recipe, &batch->geometry, example, noisy ? batch->noise_table : NULL,
                  random, batch->gains + i * bands, input + first * bands);
    finish_input(batch, first, first + example->frames, input);
}

static void feed_example(void *context, int i, int thread) {
    (void)thread;
    const Feed *feed = context;
    Batch *batch = feed->batch;
    const Recipe *recipe = batch->recipe;
    Random random = random_fork(random_fork(batch->random, KEY_CLIPS), i);
    Example *example = &batch->examples[i];
    augment_example(recipe, &batch->geometry, &batch->crops[i], &batch->crops[batch->partners[i]],
                    batch->weight, random_fork(random, KEY_EXAMPLE), example);

    Random draws = random_fork(random, KEY_PLACE);
    int stride = batch->geometry.stride;
    int room = (batch->frames - MAX(example->frames, stride)) / stride;
    batch->starts[i] = recipe->place_randomly ? (int)random_below(&draws, room + 1) : 0;
    bool both = recipe->noise_to == NOISE_BOTH, heads = random_below(&draws, 2);
    feed_view(batch, i, both || heads, random_fork(random, KEY_STUDENT), feed->student);
    if (feed->teacher)
        feed_view(batch, i, both || !heads, random_fork(random, KEY_TEACHER), feed->teacher);
}

void batch_feed(Batch *batch, Pass *student, Pass *teacher) {
    pool_run(batch->pool, batch->count, feed_example, &(Feed){batch, student, teacher});
}
