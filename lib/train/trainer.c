#include "train/trainer.h"

#include <math.h>

#include "base/memory.h"
#include "base/parse.h"
#include "stream/unpack.h"
#include "train/batch.h"
#include "train/losses.h"
#include "train/pseudo_labels.h"
#include "train/schedule.h"

enum { KEY_NOISE, KEY_STEPS };
enum { KEY_BATCH, KEY_PSEUDO_LABELS, KEY_STUDENT, KEY_TEACHER }; // within a step

struct Trainer {
    const Recipe *recipe;
    Sampler *sampler;
    State *state;
    Random random;
    Pool *pool;

    Network *networks[NETWORKS];
    Pass *student, *teacher; // no teacher if nothing uses one
    Batch batch;
    Objective objective;
    float *class_weights;
    double (*terms)[TERM_COUNT]; // per clip
    float *scratch;              // per thread
    size_t scratch_size;
};

static bool teacher_compares(const Recipe *recipe) {
    return recipe->consistency > 0 || (recipe->domain_weight > 0 && recipe->domain_weighted);
}

static bool create_pass(Trainer *trainer, int which, Mode mode, Pass **pass, Error *err) {
    const Model *model = trainer->state->models[which];
    trainer->networks[which] =
        network_create(model, mode, trainer->recipe->precision, trainer->pool, err);
    return trainer->networks[which] &&
           (*pass = mode == MODE_TEACHER
                        ? pass_create_guest(trainer->networks[which], trainer->student, err)
                        : pass_create(trainer->networks[which], trainer->sampler->total,
                                      trainer->pool, err));
}

static bool has_loss(const Model *model, const Recipe *recipe, int output) {
    return model->outputs[output] >= 0 && output <= OUTPUT_EXTRA &&
           (output != OUTPUT_EMBEDDING || recipe->regulariser != REGULARISER_NONE);
}

// The losses take one row of each output per stride of input frames, which an imported network
// need not give.
static bool check_rows(const Batch *batch, Error *err) {
    const Model *model = batch->model;
    Shape *shapes = allocate(model->node_count, sizeof *shapes, err);
    if (!shapes)
        return false;
    bool ok = model_shapes(model, batch->frames, shapes);
    for (int output = 0; ok && output < OUTPUT_COUNT; output++)
        if (has_loss(model, batch->recipe, output))
            ok = shapes[model->outputs[output]].dims[0] >=
                 output_count(&batch->geometry, batch->frames);
    free(shapes);
    return ok ||
           FAIL(err,
                "the network's outputs do not cover its %d input frames, so it cannot be trained",
                batch->frames);
}

static bool prepare(Trainer *trainer, Error *err) {
    const Recipe *recipe = trainer->recipe;
    const Model *model = trainer->state->models[SAVE_STUDENT];
    int count = trainer->sampler->total, classes = model->classes.count;
    if (!batch_init(&trainer->batch, recipe, model, count, random_fork(trainer->random, KEY_NOISE),
                    trainer->pool, err))
        return false;
    trainer->scratch_size =
        objective_scratch(output_count(&trainer->batch.geometry, model->window), classes);
    bool taught = teacher_compares(recipe) || (recipe->mixup > 0 && recipe->mixup_over == MIX_ALL);
    if (!create_pass(trainer, SAVE_STUDENT, MODE_STUDENT, &trainer->student, err))
        return false;
    if (taught && !create_pass(trainer, SAVE_TEACHER, MODE_TEACHER, &trainer->teacher, err))
        return false;
    for (int output = 0; output < OUTPUT_COUNT; output++)
        if (has_loss(model, recipe, output) && !pass_output_gradient(trainer->student, output, 0))
            return FAIL(err, "no weights are left to train before the output \"%s\"",
                        choice_name(OUTPUT_CHOICES, output).text);
    trainer->class_weights = allocate_floats(classes, err);
    trainer->terms = allocate(count, sizeof *trainer->terms, err);
    trainer->scratch = allocate_floats(pool_threads(trainer->pool) * trainer->scratch_size, err);
    return trainer->class_weights && trainer->terms && trainer->scratch;
}

Trainer *trainer_create(const Recipe *recipe, Sampler *sampler, State *state, Random random,
                        Pool *pool, Error *err) {
    Trainer *trainer = allocate(1, sizeof *trainer, err);
    if (!trainer)
        return NULL;
    *trainer = (Trainer){recipe, sampler, state, random, .pool = pool};
    if (prepare(trainer, err))
        return trainer;
    trainer_free(trainer);
    return NULL;
}

void trainer_free(Trainer *trainer) {
    if (!trainer)
        return;
    pass_free(trainer->student);
    pass_free(trainer->teacher);
    for (int which = 0; which < NETWORKS; which++)
        network_free(trainer->networks[which]);
    batch_free(&trainer->batch);
    free(trainer->class_weights);
    free(trainer->terms);
    free(trainer->scratch);
    free(trainer);
}

static bool load_batch(Trainer *trainer, int64_t step, Random random, Error *err) {
    sampler_pick(trainer->sampler, step, trainer->batch.picks);
    sampler_foresee(trainer->sampler, step + 1, trainer->batch.next_picks);
    if (!batch_load(&trainer->batch, random, err))
        return false;
    trainer->batch.frames = pass_fit(trainer->student, trainer->batch.frames);
    if (!check_rows(&trainer->batch, err))
        return false;
    int scenes = sampler_scenes(trainer->sampler, step);
    for (int i = 0; i < scenes; i++)
        class_statistics_add(&trainer->state->class_statistics, trainer->batch.picks[i].clip);
    if (scenes > 0)
        endless_drop(trainer->sampler->dataset->training.endless, scenes);
    return true;
}

static void set_objective(Trainer *trainer, double ramp) {
    const Recipe *recipe = trainer->recipe;
    const Model *model = trainer->state->models[SAVE_STUDENT];
    balance_classes(trainer->state->class_statistics.seconds, model->classes.count, recipe->tbfl_k,
                    recipe->tbfl_beta, trainer->class_weights);
    int embedding_width =
        recipe->regulariser == REGULARISER_NONE ? 0 : model_output_width(model, OUTPUT_EMBEDDING);
    trainer->objective = (Objective){.recipe = recipe,
                                     .classes = model->classes.count,
                                     .pooling = model->pooling,
                                     .embedding_width = embedding_width,
                                     .extra_width = trainer->sampler->dataset->extra_width,
                                     .class_weights = trainer->class_weights,
                                     .ramp = ramp};
}

static bool pseudo_label_if_needed(Trainer *trainer, Random random, Error *err) {
    Batch *batch = &trainer->batch;
    Model *teacher = trainer->state->models[SAVE_TEACHER];
    if (!batch_needs_pseudo_labels(batch))
        return true;
    batch_feed_crops(batch, trainer->teacher);
    pass_forward(trainer->teacher, batch->frames, random);
    return class_statistics_set_profiles(&trainer->state->class_statistics, trainer->recipe,
                                         teacher, err) &&
           pseudo_label(teacher, trainer->teacher, trainer->objective.ramp, trainer->scratch,
                        batch->crops, batch->count, err);
}

static void clip_loss(void *context, int i, int thread) {
    Trainer *trainer = context;
    const Model *model = trainer->state->models[SAVE_STUDENT];
    const Batch *batch = &trainer->batch;
    Outputs outputs = {0};
    if (model->fill_window) {
        outputs.before = batch->starts[i];
        outputs.after = output_count(&batch->geometry, batch->frames) - outputs.before -
                        batch->examples[i].outputs;
    }
    for (int output = 0; output < OUTPUT_COUNT; output++) {
        if (!has_loss(model, trainer->recipe, output))
            continue;
        size_t start = (size_t)batch->starts[i] * model_output_width(model, output);
        outputs.student[output] = pass_output(trainer->student, output, i) + start;
        float *gradient = pass_output_gradient(trainer->student, output, i);
        outputs.gradient[output] = gradient ? gradient + start : NULL;
        if (teacher_compares(trainer->recipe) &&
            (output == OUTPUT_FRAMES || output == OUTPUT_ATTENTION))
            outputs.teacher[output] = pass_output(trainer->teacher, output, i) + start;
    }
    objective_clip(&trainer->objective, &batch->examples[i], &outputs,
                   trainer->scratch + thread * trainer->scratch_size, trainer->terms[i]);
}

// Leaves the gradient of the loss at the student's outputs.
static void forward(Trainer *trainer, Random random) {
    Batch *batch = &trainer->batch;
    Pass *teacher = teacher_compares(trainer->recipe) ? trainer->teacher : NULL;
    batch_feed(batch, trainer->student, teacher);
    if (teacher)
        pass_forward(teacher, batch->frames, random_fork(random, KEY_TEACHER));
    pass_forward(trainer->student, batch->frames, random_fork(random, KEY_STUDENT));
    objective_count(&trainer->objective, batch->examples, batch->count);
    pool_run(trainer->pool, batch->count, clip_loss, trainer);
}

static Entry sum_terms(const Trainer *trainer, double rate) {
    Entry entry = {.rate = (float)rate};
    double loss = 0;
    for (int term = 0; term < TERM_COUNT; term++) {
        double sum = 0;
        for (int i = 0; i < trainer->batch.count; i++)
            sum += trainer->terms[i][term];
        entry.terms[term] = (float)sum;
        loss += sum;
    }
    entry.loss = (float)loss;
    for (int score = 0; score < SCORE_COUNT; score++)
        entry.scores[score] = NAN;
    return entry;
}

// A teacher that did not run averages the student's statistics, like the other values.
static void update_statistics(Trainer *trainer, Schedule schedule) {
    Model *student = trainer->state->models[SAVE_STUDENT];
    Model *teacher = trainer->state->models[SAVE_TEACHER];
    pass_update_statistics(trainer->student, student, schedule.norm_momentum);
    if (teacher_compares(trainer->recipe)) {
        pass_update_statistics(trainer->teacher, teacher, schedule.norm_momentum);
        return;
    }
    for (size_t i = student->trained_count; i < student->value_count; i++)
        teacher->values[i] +=
            (float)((1 - schedule.teacher_keep) * (student->values[i] - teacher->values[i]));
}

bool trainer_step(Trainer *trainer, Error *err) {
    State *state = trainer->state;
    History *history = &state->history;
    long long step = state_steps(state);
    Schedule schedule = schedule_at(trainer->recipe, step);
    Random random = random_fork(random_fork(trainer->random, KEY_STEPS), step);
    if (!RESERVE(history->entries, history->capacity, history->count + 1, err) ||
        !load_batch(trainer, step, random_fork(random, KEY_BATCH), err))
        return false;
    set_objective(trainer, schedule.ramp);
    if (!pseudo_label_if_needed(trainer, random_fork(random, KEY_PSEUDO_LABELS), err))
        return false;
    forward(trainer, random);
    Entry entry = sum_terms(trainer, schedule.rate * trainer->recipe->rate);
    if (!isfinite(entry.loss))
        return FAIL(err, "step %lld: the loss is not finite", step + 1);

    pass_backward(trainer->student, state->optimiser.gradient);
    update_statistics(trainer, schedule);
    bool finite = optimiser_step(&state->optimiser, trainer->recipe, step, trainer->pool);
    for (int which = 0; which < NETWORKS; which++) {
        Model *model = state->models[which];
        finite = finite && floats_finite(model->values + model->trained_count,
                                         model->value_count - model->trained_count);
        model->provenance.steps = step + 1;
        if (trainer->networks[which])
            network_repack(trainer->networks[which], trainer->pool);
    }
    if (!finite)
        return FAIL(err, "step %lld: the loss's gradient is not finite", step + 1);
    history->entries[history->count++] = entry;
    return true;
}
