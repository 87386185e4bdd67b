#include "train/example.h"

#include <string.h>

#include "base/memory.h"

Geometry geometry_of(const Model *model) {
    return (Geometry){.front_end = &model->front_end,
                      .window = model->window,
                      .stride = model_stride(model),
                      .classes = model->classes.count};
}

Example *examples_create(const Geometry *geometry, int count, Error *err) {
    size_t values = (size_t)geometry->window * geometry->front_end->bands;
    size_t outputs = output_count(geometry, geometry->window), labels = outputs * geometry->classes;
    Example *examples = allocate(count, sizeof *examples, err);
    for (int i = 0; examples && i < count; i++) {
        Example *example = &examples[i];
        if (!(example->features = allocate_floats(values, err)) ||
            !(example->labels = allocate(labels, sizeof(float), err)) ||
            !(example->times = allocate(outputs, sizeof(double), err)) ||
            !(example->hard = allocate(labels, 1, err)) ||
            !(example->tags = allocate(geometry->classes, sizeof(float), err))) {
            examples_free(examples, count);
            return NULL;
        }
    }
    return examples;
}

void examples_free(Example *examples, int count) {
    for (int i = 0; examples && i < count; i++) {
        free(examples[i].features);
        free(examples[i].labels);
        free(examples[i].hard);
        free(examples[i].tags);
        free(examples[i].times);
    }
    free(examples);
}

void example_pad(const Geometry *geometry, Example *example, int frames) {
    size_t bands = geometry->front_end->bands, classes = geometry->classes;
    float silence = frontend_silence(geometry->front_end);
    for (size_t i = example->frames * bands; i < frames * bands; i++)
        example->features[i] = silence;
    for (size_t i = example->outputs * classes; i < output_count(geometry, frames) * classes; i++)
        example->labels[i] = example->hard[i] = 0;
}

float example_level(const Geometry *geometry, const Example *example) {
    size_t count = (size_t)example->frames * geometry->front_end->bands;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += example->features[i];
    return (float)(sum / (double)count);
}
