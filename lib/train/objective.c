#include "train/objective.h"

#include <math.h>
#include <string.h>

#include "nn/tagging.h"
#include "train/extra_targets.h"
#include "train/losses.h"

enum { HEADS = 3 }; // the student's, the teacher's, and the one on the student's CNN

// A head's probabilities, and the loss's gradient by them.
typedef struct {
    Tagging tagging;                // over the clip and its filling
    size_t skipped, count;          // the values before the clip's, and the clip's
    float *frames, *frame_gradient; // [frames][classes], from the clip's first frame
    float *tags, *tag_gradient;     // [classes]
} Head;

static size_t head_floats(int frames, int classes) {
    return 2 * (size_t)(frames + 1) * classes;
}

size_t objective_scratch(int frames, int classes) {
    return HEADS * head_floats(frames, classes);
}

void objective_count(Objective *objective, const Example *examples, int count) {
    objective->clips = count;
    objective->frames = objective->tagged_clips = 0;
    objective->labelled_frames = objective->edged_frames = 0;
    for (const Example *example = examples; example < examples + count; example++) {
        objective->frames += example->outputs;
        objective->tagged_clips += example->tag_weight > 0;
        objective->labelled_frames += example->label_weight > 0 ? example->outputs : 0;
        objective->edged_frames += example->has_edges ? example->outputs : 0;
    }
}

// `logits` points at a frames output, which its attention output follows.
static Head head_forward(const Objective *objective, const Outputs *outputs, int frames,
                         const float *const *logits, float **scratch) {
    size_t classes = objective->classes;
    int pooled = outputs->before + frames + outputs->after;
    float *posteriors = *scratch, *gradient = posteriors + (pooled + 1) * classes;
    *scratch += head_floats(pooled, objective->classes);
    memset(gradient, 0, (pooled + 1) * classes * sizeof(float));

    size_t skipped = outputs->before * classes;
    Head head = {.tagging = {objective->pooling, pooled, objective->classes, posteriors,
                             logits[1] ? logits[1] - skipped : NULL},
                 .skipped = skipped,
                 .count = frames * classes,
                 .frames = posteriors + skipped,
                 .frame_gradient = gradient + skipped,
                 .tags = posteriors + pooled * classes,
                 .tag_gradient = gradient + pooled * classes};
    posteriors_from_logits(logits[0] - skipped, pooled * classes, 1, posteriors);
    tagging_forward(&head.tagging, head.tags);
    return head;
}

static void head_backward(const Head *head, float *const *logit_gradients) {
    const Tagging *tagging = &head->tagging;
    float *gradient = head->frame_gradient - head->skipped;
    float *to_logits = logit_gradients[0] - head->skipped;
    tagging_backward(tagging, head->tag_gradient, gradient,
                     logit_gradients[1] ? logit_gradients[1] - head->skipped : NULL);
    for (int i = 0; i < tagging->frames * tagging->classes; i++) {
        // A saturated mistake keeps its gradient.
        double p = probability_bounded(tagging->posteriors[i]);
        to_logits[i] += (float)(gradient[i] * p * (1 - p));
    }
}

static Focal classifier(const Objective *objective) {
    if (objective->recipe->loss == LOSS_BCE)
        return (Focal){.classes = objective->classes};
    return (Focal){objective->classes, objective->recipe->gamma, objective->class_weights};
}

static double frame_term(const Objective *objective, const Example *example, Head *head) {
    if (example->label_weight == 0)
        return 0;
    Focal focal = classifier(objective);
    double scale = example->label_weight / (objective->labelled_frames * objective->classes);
    return focal_loss(&focal, example->outputs, head->frames, example->labels, scale,
                      head->frame_gradient);
}

static double tag_term(const Objective *objective, const Example *example, Head *head) {
    if (example->tag_weight == 0)
        return 0;
    Focal focal = classifier(objective);
    double scale = example->tag_weight / (objective->tagged_clips * objective->classes);
    return focal_loss(&focal, 1, head->tags, example->tags, scale, head->tag_gradient);
}

static double tag_agreement(const Objective *objective, double weight, Head *head,
                            const Head *target) {
    double scale = weight * objective->ramp / (objective->clips * objective->classes);
    return squared_error(head->tags, target->tags, objective->classes, scale, head->tag_gradient);
}

static double consistency_term(const Objective *objective, Head *student, const Head *teacher) {
    double weight = objective->recipe->consistency;
    double scale = weight * objective->ramp / (objective->frames * objective->classes);
    return squared_error(student->frames, teacher->frames, (int)student->count, scale,
                         student->frame_gradient) +
           tag_agreement(objective, weight, student, teacher);
}

static double regulariser_term(const Objective *objective, const Example *example,
                               const Outputs *outputs) {
    const Recipe *recipe = objective->recipe;
    if (recipe->regulariser == REGULARISER_NONE || !example->has_edges)
        return 0;
    Trajectory clip = {.frames = example->outputs,
                       .width = objective->embedding_width,
                       .classes = objective->classes,
                       .z = outputs->student[OUTPUT_EMBEDDING],
                       .labels = example->hard};
    double scale = recipe->reg_weight / objective->edged_frames;
    float *gradient = outputs->gradient[OUTPUT_EMBEDDING];
    return recipe->regulariser == REGULARISER_TCL
               ? tcl_loss(&clip, recipe->alphas, scale, gradient)
               : mpr_loss(&clip, recipe->alphas, recipe->event_any, scale, gradient);
}

// W_t of the DACRNN paper. It carries no gradient.
static double disagreement(const Head *student, const Head *teacher, int frame) {
    int classes = student->tagging.classes;
    double sum = 0;
    for (int i = frame * classes; i < (frame + 1) * classes; i++) {
        double difference = student->frames[i] - teacher->frames[i];
        sum += difference * difference;
    }
    return sqrt(sum);
}

static double domain_term(const Objective *objective, const Example *example,
                          const Outputs *outputs, const Head *student, const Head *teacher) {
    double sum = 0, scale = objective->recipe->domain_weight / objective->frames;
    for (int t = 0; t < example->outputs; t++)
        sum += logit_loss(outputs->student[OUTPUT_DOMAIN][t], example->real,
                          teacher ? scale * disagreement(student, teacher, t) : scale,
                          &outputs->gradient[OUTPUT_DOMAIN][t]);
    return sum;
}

void objective_clip(const Objective *objective, const Example *example, const Outputs *outputs,
                    float *scratch, double terms[TERM_COUNT]) {
    const Recipe *recipe = objective->recipe;
    int frames = example->outputs;
    memset(terms, 0, TERM_COUNT * sizeof *terms);

    Head student =
        head_forward(objective, outputs, frames, outputs->student + OUTPUT_FRAMES, &scratch);
    terms[TERM_STRONG] = frame_term(objective, example, &student);
    terms[TERM_WEAK] = tag_term(objective, example, &student);
    terms[TERM_REGULARISER] = regulariser_term(objective, example, outputs);

    Head teacher;
    bool has_teacher = outputs->teacher[OUTPUT_FRAMES];
    if (has_teacher) {
        teacher =
            head_forward(objective, outputs, frames, outputs->teacher + OUTPUT_FRAMES, &scratch);
        terms[TERM_CONSISTENCY] = consistency_term(objective, &student, &teacher);
    }
    if (outputs->student[OUTPUT_EXTRA])
        terms[TERM_CONSISTENCY] +=
            extra_loss(example, outputs->student[OUTPUT_EXTRA], objective->extra_width,
                       recipe->extra_weight / objective->frames, outputs->gradient[OUTPUT_EXTRA]);
    if (outputs->student[OUTPUT_CNN_FRAMES]) {
        Head cnn = head_forward(objective, outputs, frames, outputs->student + OUTPUT_CNN_FRAMES,
                                &scratch);
        terms[TERM_CNN_TAGS] = tag_term(objective, example, &cnn) +
                               tag_agreement(objective, recipe->tag_consistency, &cnn, &student);
        head_backward(&cnn, outputs->gradient + OUTPUT_CNN_FRAMES);
    }
    if (outputs->student[OUTPUT_DOMAIN])
        terms[TERM_DOMAIN] = domain_term(objective, example, outputs, &student,
                                         has_teacher && recipe->domain_weighted ? &teacher : NULL);
    head_backward(&student, outputs->gradient + OUTPUT_FRAMES);
}
