#include "learn/rows.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/progress.h"
#include "learn/augment.h"
#include "learn/builder.h"
#include "nn/predictor.h"

enum { MAX_ROW_VALUES = 1 << 28, NOISE_COUNT = 40, PROBE_LEVEL = 50 };
// Changed copies are made of examples up to this long, as many of each as fit in that much time.
enum { AUGMENTED_SECONDS = 30, ALL_AUGMENTED_SECONDS = 900, MAX_COPIES = 3 };
static const double ROW_SECONDS = 0.25;
static const double CONTEXT_SECONDS = 1;  // heard on each side of a timed example
static const double MARGIN_SECONDS = 0.8; // of noise alone, on each side of a changed copy
static const double LEVEL_SECONDS = 0.16; // on each side of a frame, for its level

// One run of the network. The reading thread fills it in before its frames go to the predictor.
typedef struct {
    Source source;
    const Example *example;
    bool is_probe;
    int frames;
    double begin, end; // the example's place, in these frames
    float *levels;     // [frames]
} Job;

typedef struct {
    Rows *rows;
    const Model *model;
    const Clips *clips;
    Predictor *predictor;
    double rate; // input frames per second
    int every;   // output frames per row
    float loudest;
    Job *jobs;
    int started, finished;
    float *logmel, *outputs; // of the job being started, and of the one being finished
    size_t logmel_capacity, output_capacity, output_count;
} Extraction;

static bool add_segment(Rows *rows, Source source, const Example *example, Error *err) {
    if (!RESERVE(rows->segments, rows->segment_capacity, rows->segment_count + 1, err))
        return false;
    rows->segments[rows->segment_count++] = (Segment){source, example, .first = rows->count};
    return true;
}

// Adds to the last segment. Returns the row's values, with only the features set.
static float *add_row(Rows *rows, const float *features, float level, Error *err) {
    const size_t values = (size_t)(rows->count + 1) * rows->stride;
    if (values > MAX_ROW_VALUES) {
        error_set(err, "the examples last more than %.1f hours; crnn-train takes more",
                  rows->count * rows->period / 3600);
        return NULL;
    }
    if (!RESERVE(rows->values, rows->capacity, values, err) ||
        !RESERVE(rows->levels, rows->level_capacity, rows->count + 1, err))
        return NULL;
    float *row = row_features(rows, rows->count);
    memcpy(row, features, rows->features.width * sizeof(float));
    for (int i = rows->features.width; i < rows->stride; i++)
        row[i] = -INFINITY;
    rows->levels[rows->count++] = level;
    rows->segments[rows->segment_count - 1].count++;
    return row;
}

bool rows_add_stored(Rows *rows, const float *values, int count, Error *err) {
    float *row = add_segment(rows, SOURCE_STORED, NULL, err) ? add_row(rows, values, 0, err) : NULL;
    if (row)
        memcpy(row, values, count * sizeof(float));
    return row;
}

float row_logit(const Rows *rows, int row, int class) {
    const float score = row_features(rows, row)[rows->features.width + class];
    if (rows->has_logits)
        return score;
    const float posterior = fminf(fmaxf(score, 1e-7f), 1 - 1e-7f);
    return logf(posterior / (1 - posterior));
}

// The output frame whose middle is nearest to an input frame.
static int output_at(const Model *model, double frame, int count) {
    const double place = floor((frame - model_lead(model)) / model->stride);
    return (int)fmin(fmax(place, 0), count - 1);
}

static float level_around(const Extraction *self, const Job *job, int output) {
    const Model *model = self->model;
    const double middle = fmin(model_lead(model) + (output + 0.5) * model->stride, job->frames - 1);
    const double side = model->patch_step ? model->window * 0.4 : LEVEL_SECONDS * self->rate;
    float level = 0;
    for (int i = (int)fmax(middle - side, 0); i <= middle + side && i < job->frames; i++)
        level = MAX(level, job->levels[i]);
    return level;
}

static bool finish_job(Extraction *self, const Job *job, Error *err) {
    Rows *rows = self->rows;
    const size_t stride = rows->stride, width = rows->features.width;
    const int count = (int)(self->output_count / stride);
    if (job->is_probe) {
        memcpy(rows->probe, self->outputs + count / 2 * stride, stride * sizeof(float));
        return true;
    }
    if (!add_segment(rows, job->source, job->example, err))
        return false;
    const int last = output_at(self->model, job->end, count);
    for (int first = output_at(self->model, job->begin, count); first <= last;
         first += self->every) {
        const int end = MIN(first + self->every, last + 1), middle = (first + end) / 2;
        float *row =
            add_row(rows, self->outputs + middle * stride, level_around(self, job, middle), err);
        if (!row)
            return false;
        for (int output = first; output < end; output++)
            for (size_t i = width; i < stride; i++)
                row[i] = MAX(row[i], self->outputs[output * stride + i]);
    }
    return true;
}

static bool take_output(void *context, const Record *record, Error *err) {
    Extraction *self = context;
    if (record->type == RECORD_CLIP_START)
        self->output_count = 0;
    if (record->type == RECORD_CLIP_END)
        return finish_job(self, &self->jobs[self->finished++], err);
    const size_t count = record_value_count(record, self->rows->stride);
    if (!count)
        return true;
    if (!RESERVE(self->outputs, self->output_capacity, self->output_count + count, err))
        return false;
    memcpy(self->outputs + self->output_count, record->values, count * sizeof(float));
    self->output_count += count;
    return true;
}

// Makes room for the job's frames, as digital silence.
static Job *start_job(Extraction *self, Job job, Error *err) {
    const FrontEnd *front_end = &self->model->front_end;
    const size_t count = (size_t)job.frames * front_end->bands;
    if (!RESERVE(self->logmel, self->logmel_capacity, count, err) ||
        !(job.levels = allocate(job.frames, sizeof(float), err)))
        return NULL;
    const float silence = frontend_silence(front_end);
    for (size_t i = 0; i < count; i++)
        self->logmel[i] = silence;
    self->jobs[self->started] = job;
    return &self->jobs[self->started++];
}

static bool submit_job(Extraction *self, const Job *job, Error *err) {
    const Record records[] = {
        {.type = RECORD_CLIP_START, .clip.name = "example"},
        {.type = RECORD_FRAMES, .values = self->logmel, .frame_count = job->frames},
        {.type = RECORD_CLIP_END, .whole = true},
    };
    for (size_t i = 0; i < COUNT_OF(records); i++)
        if (!predictor_take(self->predictor, &records[i], err))
            return false;
    return true;
}

static bool run_example(Extraction *self, const Example *example, Source source, Error *err) {
    const FrontEnd *front_end = &self->model->front_end;
    const int64_t available = self->clips->items[example->clip].frames;
    const double context = example->timed ? CONTEXT_SECONDS : 0, rate = self->rate;
    const int64_t first = (int64_t)fmin(fmax(example->onset - context, 0) * rate, available - 1);
    const int count = (int)(fmin((example->offset + context) * rate + 1, available) - first);
    Random random = random_seeded(self->started);
    int before = 0, after = 0;
    if (source == SOURCE_AUGMENTED && !example->timed) {
        after = (int)(MARGIN_SECONDS * rate);
        before = after + (int)random_below(&random, MIN(self->model->stride, after + 1));
    }
    const int frames = before + count + after;
    Job *job = start_job(self, (Job){source, example, .frames = frames, .end = frames}, err);
    if (!job)
        return false;
    if (example->timed) {
        job->begin = example->onset * rate - (double)first;
        job->end = fmax(job->begin, example->offset * rate - (double)first - 1);
    }
    const size_t bands = front_end->bands;
    memcpy(self->logmel + before * bands, clip_frames(self->clips, example->clip, first),
           count * bands * sizeof(float));
    float peak = 0;
    for (int i = before; i < before + count; i++) {
        job->levels[i] = frame_level(front_end, self->logmel + i * bands);
        peak = MAX(peak, job->levels[i]);
    }
    self->loudest = MAX(self->loudest, peak);
    if (source == SOURCE_AUGMENTED)
        augment(front_end, peak, random, frames, self->logmel);
    return submit_job(self, job, err);
}

// One row of noise at this level, or of digital silence for a level of 0.
static bool run_noise(Extraction *self, double level, int seed, bool is_probe, Error *err) {
    const Model *model = self->model;
    const int frames = model->patch_step ? model->window : (int)ceil(1.5 * self->rate);
    const Job *job = start_job(self,
                               (Job){SOURCE_NOISE, .is_probe = is_probe, .frames = frames,
                                     .begin = frames / 2.0, .end = frames / 2.0},
                               err);
    if (!job)
        return false;
    if (level > 0)
        make_noise(&model->front_end, level, random_seeded(seed), frames, self->logmel);
    return submit_job(self, job, err);
}

static bool run_jobs(Extraction *self, const Examples *examples, bool augmented, Error *err) {
    double seconds = 0;
    for (int i = 0; i < examples->count; i++)
        seconds += examples->items[i].offset - examples->items[i].onset + 2 * MARGIN_SECONDS;
    const int copies = augmented ? (int)fmin(ALL_AUGMENTED_SECONDS / seconds, MAX_COPIES) : 0;
    for (int i = 0; i < examples->count; i++) {
        const Example *example = &examples->items[i];
        progress_show("example %d of %d", i + 1, examples->count);
        if (!run_example(self, example, SOURCE_EXAMPLE, err))
            return false;
        const bool is_short = example->offset - example->onset <= AUGMENTED_SECONDS;
        for (int copy = 0; is_short && copy < copies; copy++)
            if (!run_example(self, example, SOURCE_AUGMENTED, err))
                return false;
    }
    // Noise from silence up to the loudest example, through at most 80 dB.
    const double quietest = fmax(self->loudest - 80, 0);
    for (int i = 0; augmented && i < NOISE_COUNT; i++)
        if (!run_noise(self, i ? quietest + (self->loudest - quietest) * i / NOISE_COUNT : 0, i,
                       false, err))
            return false;
    return run_noise(self, PROBE_LEVEL, 0, true, err) &&
           predictor_take(self->predictor, &(Record){.type = RECORD_END}, err);
}

// A copy whose embedding is a row: the features and the scores.
static Model *model_of_rows(const Model *model, const Features *features, Error *err) {
    Builder builder = {model_clone(model, err), err, false};
    if (!builder.model)
        return NULL;
    const int parts[] = {features->node,
                         build_rows(&builder, model->outputs[model_score_output(model)])};
    builder.model->outputs[OUTPUT_EMBEDDING] = build_concat(&builder, parts, 2);
    if (!builder.failed && model_lay_out(builder.model, err))
        return builder.model;
    model_free(builder.model);
    return NULL;
}

bool rows_extract(Rows *rows, const Model *model, const Features *features, const Header *input,
                  const Examples *examples, bool augmented, Pool *pool, Error *err) {
    Extraction self = {rows, model, examples->clips, .rate = 1 / frame_period(input)};
    self.every = (int)fmax(1, round(ROW_SECONDS * self.rate / model->stride));
    *rows = (Rows){*features, features->width + model->classes.count,
                   .has_logits = model_score_output(model) == OUTPUT_FRAMES,
                   .period = self.every * model->stride / self.rate};
    const EnsembleOptions options = {
        .pooling = POOLING_AS_TRAINED, .temperature = 1, .embedding = true};
    Ensemble *ensemble = NULL;
    bool ok = false;
    Model *copy = model_of_rows(model, features, err);
    if (!copy || !(rows->probe = allocate(rows->stride, sizeof(float), err)))
        goto done;
    if (!(self.jobs =
              allocate((1 + MAX_COPIES) * examples->count + NOISE_COUNT + 1, sizeof(Job), err)))
        goto done;
    if (!(ensemble = ensemble_create((const Model *[]){copy}, 1, &options, pool, err)))
        goto done;
    self.predictor = predictor_create(ensemble, input, NULL, pool, take_output, &self, err);
    ok = self.predictor && run_jobs(&self, examples, augmented, err);
done:
    predictor_free(self.predictor);
    progress_clear();
    for (int i = 0; i < self.started; i++)
        free(self.jobs[i].levels);
    free(self.jobs);
    free(self.logmel);
    free(self.outputs);
    ensemble_free(ensemble);
    model_free(copy);
    return ok;
}

void rows_free(Rows *rows) {
    free(rows->values);
    free(rows->levels);
    free(rows->segments);
    free(rows->probe);
}
