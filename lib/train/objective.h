// The whole training loss, one clip at a time: from the networks' outputs to their gradients.
#pragma once

#include "train/example.h"
#include "train/recipe.h"

#define TERM_NAMES "strong|weak|consistency|regulariser|cnn_tags|domain"
enum {
    TERM_STRONG,      // frames against labels
    TERM_WEAK,        // tags against labels
    TERM_CONSISTENCY, // frames and tags against the teacher's, and the extra outputs
    TERM_REGULARISER, // TCL or MPR
    TERM_CNN_TAGS,    // the CNN head's tags against labels, and against the student's tags
    TERM_DOMAIN,      // the discriminator
    TERM_COUNT
};

// What the clips of one batch share.
typedef struct {
    const Recipe *recipe;
    int classes, pooling, embedding_width, extra_width;
    const float *class_weights; // TBFL's
    double ramp;

    // Set by objective_count: what each term is averaged over.
    double clips, frames, tagged_clips, labelled_frames, edged_frames;
} Objective;

// By OUTPUT_*, from the clip's first frame. NULL where absent.
typedef struct {
    const float *student[OUTPUT_COUNT], *teacher[OUTPUT_COUNT];
    float *gradient[OUTPUT_COUNT]; // of the student's outputs; added to
    // Frames of filling around the clip. They are pooled into its tags, as they are in inference,
    // and play no other part.
    int before, after;
} Outputs;

void objective_count(Objective *objective, const Example *examples, int count);
// The floats of scratch memory that objective_clip needs.
size_t objective_scratch(int frames, int classes);
// Sets the clip's part of each term, with its weight in the loss.
void objective_clip(const Objective *objective, const Example *example, const Outputs *outputs,
                    float *scratch, double terms[TERM_COUNT]);
