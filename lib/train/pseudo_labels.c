#include "train/pseudo_labels.h"

#include "nn/tagging.h"
#include "post/smoother.h"

static const float THRESHOLD = 0.5f;

static bool label_example(const Tagging *tagging, Smoother *smoother, double weight,
                          Example *example, Error *err) {
    int classes = tagging->classes;
    if (example->tag_weight == 0) {
        tagging_forward(tagging, example->tags);
        example->tag_weight = weight;
    }
    example->label_weight = weight;
    for (int c = 0; c < classes; c++)
        example->tags[c] = example->tags[c] >= THRESHOLD;
    // A median and a threshold give the same in either order.
    if (!smooth_clip(smoother, tagging->posteriors, example->outputs,
                     &(TagWindow){0, example->tags}, 1, example->labels, err))
        return false;
    for (int i = 0; i < example->outputs * classes; i++)
        example->labels[i] = example->labels[i] > THRESHOLD ? example->tags[i % classes] : 0;
    return true;
}

bool pseudo_label(const Model *model, const Pass *teacher, double weight, float *scratch,
                  Example *examples, int count, Error *err) {
    Geometry geometry = geometry_of(model);
    Smoother *smoother = smoother_create(model->profiles.items[model->profiles.preferred].classes,
                                         geometry.classes, output_period(&geometry), err);
    bool ok = smoother;
    for (int i = 0; ok && i < count; i++) {
        if (examples[i].label_weight > 0)
            continue;
        int pooled =
            model->fill_window ? output_count(&geometry, geometry.window) : examples[i].outputs;
        Tagging tagging = {model->pooling, pooled, geometry.classes, scratch,
                           pass_output(teacher, OUTPUT_ATTENTION, i)};
        posteriors_from_logits(pass_output(teacher, OUTPUT_FRAMES, i),
                               (size_t)tagging.frames * geometry.classes, 1, scratch);
        ok = label_example(&tagging, smoother, weight, &examples[i], err);
    }
    smoother_free(smoother);
    return ok;
}
