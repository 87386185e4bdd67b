#include "train/guess.h"

#include "nn/tagging.h"
#include "post/smoother.h"

static const float THRESHOLD = 0.5f;

static bool guess_one(const Tagging *tagging, Smoother *smoother, double trust, Example *example,
                      Error *err) {
    int classes = tagging->classes;
    if (example->tag_trust == 0) {
        tagging_forward(tagging, example->tags);
        example->tag_trust = trust;
    }
    example->label_trust = trust;
    for (int c = 0; c < classes; c++)
        example->tags[c] = example->tags[c] >= THRESHOLD;
    // A median and a threshold give the same in either order.
    if (!smooth_clip(smoother, tagging->posteriors, tagging->frames, &(TagWindow){0, example->tags},
                     1, example->labels, err))
        return false;
    for (int i = 0; i < tagging->frames * classes; i++)
        example->labels[i] = example->labels[i] > THRESHOLD ? example->tags[i % classes] : 0;
    return true;
}

bool guess_labels(const Model *model, const Pass *teacher, double trust, float *scratch,
                  Example *examples, int count, Error *err) {
    Geometry geometry = geometry_of(model);
    Smoother *smoother = smoother_create(model->profiles.items[model->profiles.preferred].classes,
                                         geometry.classes, output_period(&geometry), err);
    bool ok = smoother;
    for (int i = 0; ok && i < count; i++) {
        if (examples[i].label_trust > 0)
            continue;
        Tagging tagging = {model->pooling, examples[i].outputs, geometry.classes, scratch,
                           pass_output(teacher, OUTPUT_ATTENTION, i)};
        posteriors_from_logits(pass_output(teacher, OUTPUT_FRAMES, i),
                               (size_t)tagging.frames * geometry.classes, 1, scratch);
        ok = guess_one(&tagging, smoother, trust, &examples[i], err);
    }
    smoother_free(smoother);
    return ok;
}
