#include "train/run.h"

#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/progress.h"
#include "kernel/blas.h"
#include "train/paths.h"
#include "train/setup.h"
#include "train/trainer.h"
#include "train/validation.h"

enum { KEY_VALUES, KEY_SAMPLER, KEY_TRAINER };
enum { RECENT_STEPS = 20 }; // that the progress line and the check of TCL average

typedef struct {
    const TrainJob *job;
    Recipe *recipe;
    char *checkpoint;
    Model *base;
    Dataset dataset;
    State state;
    Sampler sampler;
    Pool *pool;
    Trainer *trainer;
    OutputFile log;

    int64_t first_step, last_step; // of this process
    int64_t saved_step;            // in the checkpoint; -1 without one
    double started, saved_at;
} Run;

static Random stream_of(const Run *run, int key) {
    return random_fork(random_seeded(run->recipe->seed), key);
}

// The starting values stand for the starting model.
static uint64_t identify_data(const Run *run, const Model *model) {
    uint64_t hash = run->dataset.fingerprint + (run->dataset.training.endless != NULL);
    for (int c = 0; c < model->classes.count; c++)
        hash = XXH64(model->classes.items[c], strlen(model->classes.items[c]), hash);
    return run->base ? XXH64(model->values, model->value_count * sizeof(float), hash) : hash;
}

static bool create_state(Run *run, Error *err) {
    Model *model =
        setup_model(run->recipe, &run->dataset, run->base, stream_of(run, KEY_VALUES), err);
    if (!model)
        return false;
    model->provenance = (Provenance){recipe_text(run->recipe, err), run->recipe->seed, 0};
    char *text = model->provenance.recipe ? copy_text(model->provenance.recipe, err) : NULL;
    if (!state_init(&run->state, model, (Identity){text, identify_data(run, model)}, err) || !text)
        return false;
    const ClipList *strong = &run->dataset.kinds[DATA_STRONG];
    for (int i = 0; i < strong->count; i++)
        class_statistics_add(&run->state.class_statistics, strong->items[i]);
    return true;
}

static bool resume(Run *run, Error *err) {
    State *state = &run->state;
    if (!run->checkpoint || run->job->restart || access(run->checkpoint, F_OK) != 0)
        return true;
    if (!checkpoint_read(state, run->checkpoint, err))
        return false;
    if (!strstr(state->identity.recipe, "\nreg-weight =") && run->recipe->reg_weight != 1) {
        run->recipe->reg_weight = 1;
        report("%s is older than reg-weight, so its run keeps a weight of 1", run->checkpoint);
    }
    long long steps = run->saved_step = state_steps(state), scene = state->next_scene.index;
    if (scene > 0)
        report("resuming after step %lld, at scene %lld (soundscape-mix --start %lld skips there)",
               steps, scene, scene);
    else
        report("resuming after step %lld", steps);
    return true;
}

static bool open_log(Run *run, Error *err) {
    const char *path = run->job->log;
    if (!path)
        return true;
    if (!output_open_growing(&run->log, path, err))
        return false;
    history_print_header(run->log.stream);
    for (size_t i = 0; i < run->state.history.count; i++)
        history_print_entry(run->log.stream, &run->state.history, i);
    return flush_checked(run->log.stream, path, err);
}

static bool load_data(Run *run, Error *err) {
    const TrainJob *job = run->job;
    if (job->from && !(run->base = model_load(job->from, err)))
        return false;
    if (!paths_reserve(job, &run->checkpoint, err) ||
        !dataset_load(&run->dataset, &job->data, run->recipe, run->base, err))
        return false;
    progress_clear();
    return validation_check(&run->dataset.valid, run->recipe, err);
}

static bool prepare(Run *run, Error *err) {
    State *state = &run->state;
    if (!load_data(run, err) || !create_state(run, err))
        return false;
    if (!sampler_init(&run->sampler, &run->dataset, run->recipe, state->models[0]->window,
                      stream_of(run, KEY_SAMPLER), err))
        return false;
    dataset_report(&run->dataset);
    if (!resume(run, err) || !open_log(run, err))
        return false;
    Endless *endless = run->dataset.training.endless;
    if (endless && !endless_start(endless, &run->dataset.classes, run->sampler.counts[DATA_STRONG],
                                  state->next_scene, err))
        return false;
    run->pool = pool_create(run->job->threads, err);
    if (!run->pool)
        return false;
    run->trainer = trainer_create(run->recipe, &run->sampler, state, stream_of(run, KEY_TRAINER),
                                  run->pool, err);
    return run->trainer && blas_reserve(run->job->threads, err);
}

static bool draw_curves(const Run *run, Error *err) {
    return !run->job->curves || history_draw(&run->state.history, run->job->curves, err);
}

static bool save_checkpoint(Run *run, Error *err) {
    run->saved_at = clock_seconds();
    if (!run->checkpoint || run->saved_step == state_steps(&run->state))
        return true;
    if (!checkpoint_write(&run->state, run->checkpoint, err))
        return false;
    run->saved_step = state_steps(&run->state);
    return draw_curves(run, err);
}

// Checkpoints come sooner at first, so that a kill never costs much more than half of the work.
static bool checkpoint_due(const Run *run) {
    double interval = fmin(run->job->checkpoint_seconds, fmax(1, run->saved_at - run->started));
    return run->saved_step < 0 || clock_seconds() - run->saved_at >= interval;
}

// Waits for the step's scenes and for the one after them, by which a checkpoint knows the source.
static bool await_scenes(Run *run, ScenePlace *after, Error *err) {
    Endless *endless = run->dataset.training.endless;
    int64_t step = state_steps(&run->state);
    int scenes = sampler_scenes(&run->sampler, step);
    bool more = step + 1 < run->recipe->steps;
    *after = (ScenePlace){.index = -1};
    if (!endless)
        return true;
    if (!endless_await(endless, scenes + more, err))
        return false;
    if (more)
        *after = endless_place(endless, scenes);
    return true;
}

static bool validate_if_due(Run *run, Error *err) {
    State *state = &run->state;
    const Recipe *recipe = run->recipe;
    int64_t step = state_steps(state), count = recipe->validations;
    if (run->dataset.valid.count == 0 ||
        step * count / recipe->steps == (step - 1) * count / recipe->steps)
        return true;
    Model *model = state->models[recipe->save];
    float *scores = state->history.entries[step - 1].scores;
    if (!class_statistics_set_profiles(&state->class_statistics, recipe, model, err) ||
        !validation_score(model, &run->dataset.valid, run->pool, scores, err))
        return FAIL_IN(err, "step %lld: validation", (long long)step);
    return recipe->select == SELECT_LAST ||
           state_offer(state, validation_merit(scores, recipe->select), err);
}

// TCL has no lower bound: once it is negative, a larger embedding lowers the loss without end.
// A single batch may be negative by chance.
static bool check_regulariser(const Run *run, Error *err) {
    const History *history = &run->state.history;
    float mean = history_recent(history, RECENT_STEPS).terms[TERM_REGULARISER];
    if (run->recipe->regulariser != REGULARISER_TCL || history->count < RECENT_STEPS || mean >= 0)
        return true;
    return FAIL(err,
                "step %zu: TCL runs away: its mean over %d steps is %.2g, below 0; "
                "lower alpha1 against alpha2",
                history->count, RECENT_STEPS, mean);
}

static void show_progress(const Run *run) {
    int64_t step = state_steps(&run->state);
    Entry mean = history_recent(&run->state.history, RECENT_STEPS);
    double pace = (clock_seconds() - run->started) / (double)(step - run->first_step);
    long left = lround(pace * (double)(run->last_step - step));
    progress_show("step %lld/%lld  loss %.4f  strong %.4f  weak %.4f  %ld:%02ld:%02ld left",
                  (long long)step, run->recipe->steps, mean.loss, mean.terms[TERM_STRONG],
                  mean.terms[TERM_WEAK], left / 3600, left / 60 % 60, left % 60);
}

// For a stop between steps, when the state is whole. `err` holds the cause.
static bool stop_early(Run *run, Error *err) {
    if (interrupt_pending())
        error_set(err, "interrupted after step %lld", (long long)state_steps(&run->state));
    Error cause = *err;
    if (save_checkpoint(run, err))
        *err = cause;
    return false;
}

static bool take_steps(Run *run, Error *err) {
    State *state = &run->state;
    if (run->job->on_start)
        run->job->on_start();
    run->started = run->saved_at = clock_seconds();
    run->first_step = state_steps(state);
    while (state_steps(state) < run->last_step) {
        ScenePlace after;
        if (interrupt_pending() || !await_scenes(run, &after, err))
            return stop_early(run, err);
        if (checkpoint_due(run) && !save_checkpoint(run, err))
            return false;
        if (!trainer_step(run->trainer, err) || !check_regulariser(run, err) ||
            !validate_if_due(run, err))
            return false;
        state->next_scene = after;
        if (run->log.stream) {
            history_print_entry(run->log.stream, &state->history, state->history.count - 1);
            if (!flush_checked(run->log.stream, run->job->log, err))
                return false;
        }
        show_progress(run);
    }
    return true;
}

static bool save_model(Run *run, int which, const char *path, Error *err) {
    State *state = &run->state;
    Model *model = state->best[which] ? state->best[which] : state->models[which];
    return !path ||
           (class_statistics_set_profiles(&state->class_statistics, run->recipe, model, err) &&
            model_save(model, path, err));
}

static bool finish(Run *run, Error *err) {
    const TrainJob *job = run->job;
    bool complete = state_steps(&run->state) == run->recipe->steps;
    if ((!complete && !save_checkpoint(run, err)) ||
        !save_model(run, run->recipe->save, job->output, err) ||
        !save_model(run, SAVE_TEACHER, job->teacher, err) || !draw_curves(run, err))
        return false;
    if (complete && run->checkpoint)
        output_remove(run->checkpoint);
    return stream_complete(run->dataset.training.failed + run->dataset.validation.failed, err);
}

bool train_run(const TrainJob *job, Recipe *recipe, Error *err) {
    Run run = {.job = job, .recipe = recipe, .saved_step = -1};
    run.last_step = job->stop_after < 0 ? recipe->steps : MIN(job->stop_after, recipe->steps);
    bool ok = prepare(&run, err) && take_steps(&run, err) && finish(&run, err);
    progress_clear();
    if (!ok && run.trainer && run.saved_step >= 0 && state_steps(&run.state) < recipe->steps) {
        Error cause = *err;
        error_set(err, "%s; %s holds step %lld", cause.text, run.checkpoint,
                  (long long)run.saved_step);
    }
    output_discard(&run.log);
    trainer_free(run.trainer);
    pool_free(run.pool);
    sampler_free(&run.sampler);
    state_free(&run.state);
    dataset_free(&run.dataset);
    model_free(run.base);
    free(run.checkpoint);
    return ok;
}
