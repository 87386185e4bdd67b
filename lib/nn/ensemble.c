#include "nn/ensemble.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/channels.h"
#include "nn/margins.h"
#include "nn/scaling.h"
#include "nn/tagging.h"

struct Scorer {
    const Ensemble *ensemble;
    Pass *passes[MAX_REPEATS];
    float *tags, *scores; // one model's: [width], [rows][width]
};

int ensemble_pooling(const Ensemble *ensemble, const Model *model) {
    return ensemble->options.pooling == POOLING_AS_TRAINED ? model->pooling
                                                           : ensemble->options.pooling;
}

static bool gives_tags(const Ensemble *ensemble, const Model *model) {
    return model->outputs[OUTPUT_TAGS] >= 0 && !model->patch_step &&
           ensemble->options.pooling == POOLING_AS_TRAINED;
}

int ensemble_output(const Ensemble *ensemble, const Model *model) {
    return ensemble->options.embedding ? OUTPUT_EMBEDDING : model_score_output(model);
}

static bool check_model(const Ensemble *ensemble, const Model *model, Error *err) {
    const Model *first = ensemble->models[0];
    const int output = ensemble_output(ensemble, model);
    if (model->outputs[output] < 0)
        return FAIL(err, "it has no embedding");
    if (output == OUTPUT_POSTERIORS && ensemble->options.temperature != 1)
        return FAIL(err, "it gives no logits for a temperature to divide");
    if (ensemble_pooling(ensemble, model) == POOLING_ATTENTION &&
        (model->outputs[OUTPUT_ATTENTION] < 0 || model->patch_step))
        return FAIL(err, "it has no attention to pool its frames by");
    if (!frontend_match(&model->front_end, &first->front_end, err))
        return false;
    if (!names_equal(&model->classes, &first->classes))
        return FAIL(err, "its classes differ from the first model's");
    if (model->causal != first->causal)
        return FAIL(err, "causal models and others cannot make one ensemble");
    if (model->window != first->window || model->stride != first->stride ||
        model->patch_step != first->patch_step ||
        (model->patch_step && model->fill_window != first->fill_window))
        return FAIL(err, "its window or frame period differs from the first model's");
    return true;
}

static bool add_model(Ensemble *ensemble, const Model *model, Pool *pool, Error *err) {
    const int index = ensemble->count++, output = ensemble_output(ensemble, model);
    ensemble->models[index] = model;
    if (!check_model(ensemble, model, err))
        return false;
    ensemble->stride = model->stride;
    ensemble->width = model_output_width(model, output);
    unsigned outputs = 1u << output;
    if (output != OUTPUT_EMBEDDING && gives_tags(ensemble, model))
        outputs |= 1u << OUTPUT_TAGS;
    else if (output != OUTPUT_EMBEDDING && ensemble_pooling(ensemble, model) == POOLING_ATTENTION)
        outputs |= 1u << OUTPUT_ATTENTION;
    const int precision = ensemble->options.precision == PRECISION_OF_MODEL
                              ? model->calibration.precision
                              : ensemble->options.precision;
    ensemble->networks[index] = network_create_for(
        model, outputs, model->causal ? MODE_STREAM : MODE_INFER, precision, pool, err);
    return ensemble->networks[index];
}

static Ensemble *ensemble_empty(const EnsembleOptions *options, Error *err) {
    Ensemble *ensemble = allocate(1, sizeof *ensemble, err);
    if (ensemble)
        ensemble->options = *options;
    return ensemble;
}

Ensemble *ensemble_create(const Model *const *models, int count, const EnsembleOptions *options,
                          Pool *pool, Error *err) {
    Ensemble *ensemble = ensemble_empty(options, err);
    for (int i = 0; ensemble && i < count; i++) {
        if (!add_model(ensemble, models[i], pool, err)) {
            ensemble_free(ensemble);
            return NULL;
        }
    }
    return ensemble;
}

Ensemble *ensemble_load(const TextList *names, const EnsembleOptions *options, Pool *pool,
                        Error *err) {
    Ensemble *ensemble = ensemble_empty(options, err);
    for (int i = 0; ensemble && i < MAX(names->count, 1); i++) {
        Model *model = ensemble->owned[i] = model_map(names->items[i], err);
        if (model && add_model(ensemble, model, pool, err)) {
            // It may run for months, on a small machine, and outlast its file.
            network_drop_weights(ensemble->networks[i], model);
            continue;
        }
        if (model)
            error_prefix(err, "%s", names->items[i]);
        ensemble_free(ensemble);
        return NULL;
    }
    return ensemble;
}

void ensemble_free(Ensemble *ensemble) {
    for (int i = 0; ensemble && i < ensemble->count; i++) {
        network_free(ensemble->networks[i]);
        model_free(ensemble->owned[i]);
    }
    free(ensemble);
}

Scorer *scorer_create(const Ensemble *ensemble, int patches, Pool *pool, Error *err) {
    Scorer *scorer = allocate(1, sizeof *scorer, err);
    if (!scorer)
        return NULL;
    scorer->ensemble = ensemble;
    const size_t rows = MAX(patches, ensemble->models[0]->window / ensemble->stride);
    bool ok = (scorer->tags = allocate_floats(ensemble->width, err)) &&
              (scorer->scores = allocate_floats(rows * ensemble->width, err));
    for (int i = 0; ok && i < ensemble->count; i++)
        ok = (scorer->passes[i] =
                  pass_create_for_patches(ensemble->networks[i], patches, pool, err));
    if (ok)
        return scorer;
    scorer_free(scorer);
    return NULL;
}

void scorer_free(Scorer *scorer) {
    if (!scorer)
        return;
    for (int i = 0; i < scorer->ensemble->count; i++)
        pass_free(scorer->passes[i]);
    free(scorer->tags);
    free(scorer->scores);
    free(scorer);
}

// Scales `frames` frames, with their margins, into an input of `length` that silence fills up.
static void set_input(const Model *model, const float *logmel, int frames, int margin, int length,
                      float *input) {
    const size_t bands = model->front_end.bands;
    if (length > frames) {
        const float silence = frontend_silence(&model->front_end);
        if (margin)
            add_margins(&model->front_end, logmel, frames, margin, input);
        else
            memcpy(input, logmel, frames * bands * sizeof(float));
        for (size_t i = (frames + 2 * margin) * bands; i < length * bands; i++)
            input[i] = silence;
        logmel = input;
    }
    scale_window(&model->scaling, logmel, length * bands, input);
}

// Runs the network. Returns the first row of its output that belongs to the given frames.
static int run_network(const Model *model, Pass *pass, const float *logmel, const Window *window) {
    const int frames = window->frames;
    const int patches = model->patch_step ? window->rows : 1;
    const int margin = window->is_clip ? margin_frames(model, frames) : 0;
    const int least = model->fill_window ? model->window : model->patch_step ? 1 : model->stride;
    const int length = pass_fit(pass, MIN(MAX(frames + 2 * margin, least), model->window));
    for (int patch = 0, start = 0; patch < patches; patch++, start += model->patch_step)
        set_input(model, logmel + (size_t)start * model->front_end.bands,
                  MIN(frames - start, length), margin, length, pass_input(pass, patch));
    pass_forward_some(pass, patches, length, (Random){0});
    return margin / model->stride;
}

// Copies `rows` rows of an output. A network without padding has too few: its last one is repeated.
static void copy_rows(const Model *model, const Pass *pass, int output, int first, int rows,
                      float *to) {
    const size_t width = model_output_width(model, output);
    const int last = pass_output_rows(pass, output) - 1;
    for (int row = 0; row < rows; row++, to += width)
        memcpy(to,
               model->patch_step ? pass_output(pass, output, row)
                                 : pass_output(pass, output, 0) + MIN(first + row, last) * width,
               width * sizeof(float));
}

// A filled window's tags are pooled over the filling too, as in the baseline's code.
static void score_with_model(const Scorer *scorer, int index, const float *logmel,
                             const Window *window) {
    const Ensemble *ensemble = scorer->ensemble;
    const Model *model = ensemble->models[index];
    const int output = model_score_output(model);
    Pass *pass = scorer->passes[index];
    const int first = run_network(model, pass, logmel, window);
    const int rows =
        model->fill_window && !model->patch_step ? model->window / model->stride : window->rows;
    const size_t count = (size_t)rows * ensemble->width;
    copy_rows(model, pass, output, first, rows, scorer->scores);
    if (output == OUTPUT_FRAMES)
        posteriors_from_logits(scorer->scores, count, (float)ensemble->options.temperature,
                               scorer->scores);
    if (gives_tags(ensemble, model)) {
        copy_rows(model, pass, OUTPUT_TAGS, 0, 1, scorer->tags);
        return;
    }
    Tagging tagging = {ensemble_pooling(ensemble, model), rows, ensemble->width, scorer->scores,
                       NULL};
    if (tagging.pooling == POOLING_ATTENTION) {
        const int available = pass_output_rows(pass, OUTPUT_ATTENTION);
        const int start = MIN(first, available - 1);
        tagging.frames = MIN(rows, available - start);
        tagging.attention = pass_output(pass, OUTPUT_ATTENTION, 0) + start * ensemble->width;
    }
    tagging_forward(&tagging, scorer->tags);
}

void scorer_run(Scorer *scorer, const float *logmel, const Window *window, float *out,
                float *tags) {
    const Ensemble *ensemble = scorer->ensemble;
    const ChannelKernels *kernels = KERNELS(channel_kernels);
    const size_t width = ensemble->width, count = window->rows * width;
    memset(tags, 0, width * sizeof(float));
    if (ensemble->options.embedding) {
        int first = run_network(ensemble->models[0], scorer->passes[0], logmel, window);
        copy_rows(ensemble->models[0], scorer->passes[0], OUTPUT_EMBEDDING, first, window->rows,
                  out);
        return;
    }
    memset(out, 0, count * sizeof(float));
    for (int i = 0; i < ensemble->count; i++) {
        score_with_model(scorer, i, logmel, window);
        kernels->add(scorer->tags, width, tags);
        kernels->add(scorer->scores, count, out);
    }
    kernels->rescale(tags, width, 0, 1.0f / (float)ensemble->count, tags);
    kernels->rescale(out, count, 0, 1.0f / (float)ensemble->count, out);
}
