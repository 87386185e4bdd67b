#include "nn/ensemble.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/channels.h"
#include "nn/scaling.h"
#include "nn/tagging.h"

struct Scorer {
    const Ensemble *ensemble;
    Pass *passes[MAX_REPEATS];
    float *scores; // one model's tags, then its posteriors
};

static const NodeLayout *output_layout(const Model *model, int output) {
    return &model->layouts[model->outputs[output]];
}

static bool check_alike(const Model *model, const Model *first, Error *err) {
    if (!frontend_match(&model->front_end, &first->front_end, err))
        return false;
    if (!names_equal(&model->classes, &first->classes))
        return FAIL(err, "its classes differ from the first model's");
    if (model->window != first->window ||
        output_layout(model, OUTPUT_FRAMES)->stride != output_layout(first, OUTPUT_FRAMES)->stride)
        return FAIL(err, "its window or frame period differs from the first model's");
    return true;
}

static bool add_model(Ensemble *ensemble, const char *name, Pool *pool, Error *err) {
    int index = ensemble->count++;
    Model *model = ensemble->models[index] = model_load(name, err);
    if (!model)
        return false;
    if (!check_alike(model, ensemble->models[0], err))
        return FAIL_IN(err, "%s", name);
    ensemble->networks[index] =
        network_create(model, MODE_INFER, ensemble->options.precision, pool, err);
    return ensemble->networks[index];
}

Ensemble *ensemble_load(const TextList *names, const EnsembleOptions *options, Pool *pool,
                        Error *err) {
    Ensemble *ensemble = allocate(1, sizeof *ensemble, err);
    if (!ensemble)
        return NULL;
    ensemble->options = *options;
    do {
        if (!add_model(ensemble, names->items[ensemble->count], pool, err)) {
            ensemble_free(ensemble);
            return NULL;
        }
    } while (ensemble->count < names->count);
    const NodeLayout *layout =
        output_layout(ensemble->models[0], options->embedding ? OUTPUT_EMBEDDING : OUTPUT_FRAMES);
    ensemble->stride = layout->stride;
    ensemble->width = layout->bands * layout->channels;
    return ensemble;
}

void ensemble_free(Ensemble *ensemble) {
    for (int i = 0; ensemble && i < ensemble->count; i++) {
        network_free(ensemble->networks[i]);
        model_free(ensemble->models[i]);
    }
    free(ensemble);
}

Scorer *scorer_create(const Ensemble *ensemble, Pool *pool, Error *err) {
    Scorer *scorer = allocate(1, sizeof *scorer, err);
    if (!scorer)
        return NULL;
    scorer->ensemble = ensemble;
    int window = ensemble->models[0]->window;
    size_t rows = 1 + window / ensemble->stride;
    bool ok = (scorer->scores = allocate_floats(rows * ensemble->width, err));
    for (int i = 0; ok && i < ensemble->count; i++)
        ok = (scorer->passes[i] = pass_create(ensemble->networks[i], 1, window, pool, err));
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
    free(scorer->scores);
    free(scorer);
}

// Returns the count of output frames, which includes those of any filling.
static int run_model(const Scorer *scorer, int index, const float *logmel, int frames) {
    const Model *model = scorer->ensemble->models[index];
    const int bands = model->front_end.bands, stride = scorer->ensemble->stride;
    const int filled = model->fill_window ? model->window : MAX(frames, stride);
    float *input = pass_input(scorer->passes[index], 0);
    if (filled > frames) {
        memcpy(input, logmel, (size_t)frames * bands * sizeof(float));
        for (int i = frames * bands; i < filled * bands; i++)
            input[i] = (float)model->front_end.floor_db;
        logmel = input;
    }
    scale_window(&model->scaling, logmel, (size_t)filled * bands, input);
    pass_forward(scorer->passes[index], filled, (Random){0});
    return filled / stride;
}

void scorer_run(Scorer *scorer, const float *logmel, int frames, float *out, float *tags) {
    const Ensemble *ensemble = scorer->ensemble;
    const EnsembleOptions *options = &ensemble->options;
    const ChannelKernels *kernels = KERNELS(channel_kernels);
    const size_t width = ensemble->width, count = MAX(1, frames / ensemble->stride) * width;
    memset(tags, 0, width * sizeof(float));
    if (options->embedding) {
        run_model(scorer, 0, logmel, frames);
        memcpy(out, pass_output(scorer->passes[0], OUTPUT_EMBEDDING, 0), count * sizeof(float));
        return;
    }
    memset(out, 0, count * sizeof(float));
    for (int i = 0; i < ensemble->count; i++) {
        float *posteriors = scorer->scores + width;
        Tagging tagging = {
            .pooling = options->pooling == POOLING_AS_TRAINED ? ensemble->models[i]->pooling
                                                              : options->pooling,
            .frames = run_model(scorer, i, logmel, frames),
            .classes = ensemble->width,
            .posteriors = posteriors,
            .attention = pass_output(scorer->passes[i], OUTPUT_ATTENTION, 0),
        };
        posteriors_from_logits(pass_output(scorer->passes[i], OUTPUT_FRAMES, 0),
                               tagging.frames * width, (float)options->temperature, posteriors);
        tagging_forward(&tagging, scorer->scores);
        kernels->add(scorer->scores, width, tags);
        kernels->add(posteriors, count, out);
    }
    kernels->rescale(tags, width, 0, 1.0f / (float)ensemble->count, tags);
    kernels->rescale(out, count, 0, 1.0f / (float)ensemble->count, out);
}
