// The checksum is put right first, so that it does not hide the parser. A model that loads must
// save and load again, and run if it is small.
#include "fuzz.h"

#include <xxhash.h>

#include "nn/predictor.h"

enum { MAX_WORK = 1 << 21 };

static bool discard(void *context, const Record *record, Error *err) {
    (void)context, (void)record, (void)err;
    return true;
}

static bool is_small(const Model *model) {
    double work = (double)model->window * model->classes.count;
    for (const Node *node = model->nodes; node < model->nodes + model->node_count; node++)
        work += (double)shape_size(&node->shape) * node->window[0].size * node->window[1].size +
                (double)node->tensors[SLOT_WEIGHT].size;
    return work < MAX_WORK && model->window * model->front_end.bands < MAX_WORK / 16;
}

// Clips of one frame, of part of a window, and of more than a window.
static void run(const Model *model, int precision) {
    static const float zeros[MAX_WORK / 8];
    Error err;
    const Header header = {KIND_LOGMEL, model->front_end.bands, .hop = 1, .rate = 100};
    const EnsembleOptions options = {precision, POOLING_AS_TRAINED, .temperature = 1};
    Ensemble *ensemble = ensemble_create(&model, 1, &options, NULL, &err);
    Predictor *predictor =
        ensemble ? predictor_create(ensemble, &header, NULL, NULL, discard, NULL, &err) : NULL;
    bool ok = predictor;
    for (int i = 0; ok && i < 3; i++) {
        Record frames = {RECORD_FRAMES, .values = zeros,
                         .frame_count = 1 + model->window * i * 2 / 3};
        ok = predictor_take(predictor, &(Record){RECORD_CLIP_START, .clip.name = "a"}, &err) &&
             predictor_take(predictor, &frames, &err) &&
             predictor_take(predictor, &(Record){.type = RECORD_CLIP_END}, &err);
    }
    predictor_free(predictor);
    ensemble_free(ensemble);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error err;
    char *bytes = changeable_copy(data, size);
    XXH64_canonical_t sum;
    if (size >= sizeof sum) {
        XXH64_canonicalFromHash(&sum, XXH3_64bits(bytes, size - sizeof sum));
        memcpy(bytes + size - sizeof sum, &sum, sizeof sum);
    }
    Model *model = model_unpack(bytes, size, &err);
    free(bytes);
    require(model || !strstr(err.text, "checksum does not match"));
    if (model) {
        bytes = model_pack(model, &size, &err);
        require(bytes);
        model_free(model);
        model = model_unpack(bytes, size, &err);
        require(model);
        if (is_small(model))
            run(model, size % 2);
        model_free(model);
        free(bytes);
    }
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    const uint8_t *tensors = memmem(data, size, "tensors", 7);
    size_t description = tensors ? (size_t)(tensors - data) : 0;
    return description && size <= max_size && seed % 4
               ? mutate_head(data, size, max_size, description)
               : LLVMFuzzerMutate(data, size, max_size);
}
