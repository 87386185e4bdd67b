// Everything that a run has learnt so far, and its checkpoint file; see sedpipe-recipe(5).
#pragma once

#include "train/class_statistics.h"
#include "train/endless.h"
#include "train/history.h"
#include "train/optimiser.h"

enum { NETWORKS = 2 }; // indexed by SAVE_STUDENT and SAVE_TEACHER

// What must be the same for a run to go on from a checkpoint.
typedef struct {
    char *recipe;
    uint64_t data; // the clips, the labels, the classes and the starting model
} Identity;

typedef struct {
    Identity identity;
    Model *models[NETWORKS];
    Optimiser optimiser;
    Model *best[NETWORKS]; // at the best validation so far, or NULL
    double best_score;
    ClassStatistics class_statistics;
    ScenePlace next_scene;
    History history; // one entry per step that was taken
} State;

// Takes over `model` and the identity's text. Free the state even after a failure.
bool state_init(State *state, Model *model, Identity identity, Error *err);
void state_free(State *state);

static inline int64_t state_steps(const State *state) {
    return (int64_t)state->history.count;
}

// Notes the present networks as the best, unless an earlier score was higher.
bool state_offer(State *state, double score, Error *err);

bool checkpoint_write(const State *state, const char *path, Error *err);
// Replaces a fresh state with the file's, if that has the same identity. The recipe's text then
// is the file's, which lacks any key of a later version.
bool checkpoint_read(State *state, const char *path, Error *err);
