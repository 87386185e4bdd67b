#include "learn/learn.h"

#include "base/file.h"
#include "base/memory.h"
#include "learn/assemble.h"
#include "learn/stored.h"
#include "learn/summary.h"
#include "modelfile/calibration.h"
#include "nn/predictor.h"

typedef struct {
    const LearnOptions *options;
    Model *model;
    Clips clips;
    Examples examples;
    Rows rows;
    Heads heads;
    Calibration calibrations[MAX_TAUGHT_CLASSES];
    int count;
} Learner;

static bool read_table(Learner *self, const char *path, bool timed, bool *named, Error *err) {
    if (!path)
        return true;
    Labels labels;
    const LabelKind kind = timed ? LABELS_VERDICTS : LABELS_WEAK;
    bool ok = labels_read(&labels, path, kind, &self->options->labels, err);
    labels.audio = &self->clips.audio;
    ok = ok && examples_from_table(&self->examples, &labels, timed, named, err);
    labels_free(&labels);
    return ok;
}

// With a table, folders mean nothing, and a clip that no table names is left out.
static bool read_labels(Learner *self, Error *err) {
    const LearnOptions *options = self->options;
    if (!options->strong && !options->weak)
        return examples_from_folders(&self->examples, err);
    const int count = self->clips.names.count;
    bool *named = allocate(count, sizeof *named, err);
    bool ok = named && read_table(self, options->strong, true, named, err);
    ok = ok && read_table(self, options->weak, false, named, err);
    int unnamed = 0;
    for (int clip = 0; ok && clip < count; clip++)
        unnamed += !named[clip];
    if (unnamed)
        report("left out %d of %d clips, which no table names", unnamed, count);
    free(named);
    return ok;
}

static bool read_examples(Learner *self, Error *err) {
    if (!examples_start(&self->examples, &self->clips, &self->model->classes, err))
        return false;
    const bool unlabelled = self->options->saves_counter_examples;
    for (int clip = 0; unlabelled && clip < self->clips.names.count; clip++) {
        const Example example = example_of_clip(&self->clips, clip);
        if (!examples_add(&self->examples, &example, err))
            return false;
    }
    return (unlabelled || read_labels(self, err)) && examples_finish(&self->examples, err);
}

static bool has_false_alarms(const Learner *self, int class) {
    for (int i = 0; i < self->rows.segment_count; i++)
        if (is_false_alarm(&self->rows, &self->rows.segments[i], self->model, class))
            return true;
    return false;
}

static int add_head(Heads *heads, int class, bool finds_false) {
    heads->items[heads->count] = (Head){class, finds_false};
    return heads->count++;
}

// Where nothing names a class, counter-examples refine those that the base detects in them.
static bool plan_heads(Learner *self, Error *err) {
    const Examples *examples = &self->examples;
    bool any_named = false;
    for (int class = 0; class < examples->classes.count; class ++)
        any_named |= examples->taught[class];
    for (int class = 0; class < examples->classes.count; class ++) {
        if (any_named && !examples->taught[class])
            continue;
        const bool is_wrong = class < examples->old_count && has_false_alarms(self, class);
        if (!any_named && !is_wrong)
            continue;
        if (self->count == MAX_TAUGHT_CLASSES)
            return FAIL(err, "at most %d classes can be learned at once", MAX_TAUGHT_CLASSES);
        Calibration *c = &self->calibrations[self->count++];
        *c = (Calibration){class, .head = -1, .false_head = -1};
        if (examples_count_of(examples, class) >= MIN_CLASS_EXAMPLES)
            c->head = add_head(&self->heads, class, false);
        if (is_wrong)
            c->false_head = add_head(&self->heads, class, true);
    }
    if (!self->heads.count)
        return FAIL(err,
                    "nothing to learn: no class has %d examples, and the model detects "
                    "nothing in the counter-examples",
                    MIN_CLASS_EXAMPLES);
    return true;
}

static void report_counter_examples(const Learner *self, const char *stored) {
    int own = 0;
    for (int i = 0; i < self->examples.count; i++)
        own += !self->examples.items[i].label_count;
    if (stored)
        report("counter-examples: %d of yours, those in %s, quiet moments and generated noise", own,
               stored);
    else
        report(
            "counter-examples: %d of yours, quiet moments and generated noise; this model brings "
            "none, so put everyday sounds in other/",
            own);
}

static bool fit_and_save(Learner *self, Pool *pool, FILE *out, Error *err) {
    const char *stored;
    if (!plan_heads(self, err) ||
        !stored_add(&self->rows, self->options->counter_examples, &stored, err))
        return false;
    if (!heads_fit(&self->heads, &self->rows, self->model, pool, err))
        return false;
    for (int i = 0; i < self->count; i++)
        if (!calibrate(&self->calibrations[i], &self->heads, &self->rows, self->model, err))
            return false;
    if (!assemble(self->model, &self->examples.classes, &self->rows, &self->heads,
                  self->calibrations, self->count, err))
        return false;
    // The base's network is as it was calibrated, and must go on giving the same scores.
    if (self->model->calibration.precision == PRECISION_FAST)
        calibration_grant(self->model, self->model->calibration.error);
    if (!model_save(self->model, self->options->output, err))
        return false;
    report_counter_examples(self, stored);
    report_doubts(&self->examples, &self->rows, &self->heads, self->calibrations, self->count);
    print_held_out(out, &self->examples, self->calibrations, self->count);
    return flush_checked(out, "stdout", err);
}

static bool run(Learner *self, StreamReader *reader, Pool *pool, FILE *out, Error *err) {
    const LearnOptions *options = self->options;
    if (!(self->model = model_load(options->base, err)))
        return false;
    const Header *header = stream_header(reader);
    if (!predictor_check_input(&(Ensemble){.models = {self->model}}, header, err))
        return FAIL_IN(err, "%s", stream_path(reader));
    Features features;
    if (!features_add(self->model, &features, err))
        return FAIL_IN(err, "%s", options->base);
    if (!clips_read(&self->clips, reader, err) || !read_examples(self, err))
        return false;
    if (!rows_extract(&self->rows, self->model, &features, header, &self->examples,
                      !options->saves_counter_examples, pool, err))
        return false;
    if (options->saves_counter_examples)
        return stored_save(&self->rows, options->output, err);
    return fit_and_save(self, pool, out, err);
}

bool learn(const LearnOptions *options, StreamReader *reader, Pool *pool, FILE *out, Error *err) {
    Learner self = {.options = options};
    const bool ok = run(&self, reader, pool, out, err);
    heads_free(&self.heads);
    rows_free(&self.rows);
    examples_close(&self.examples);
    clips_free(&self.clips);
    model_free(self.model);
    return ok;
}
