#include "train/state.h"

#include "base/memory.h"

bool state_init(State *state, Model *model, Identity identity, Error *err) {
    *state = (State){.identity = identity, .models = {model}, .next_scene = {.index = -1}};
    return (state->models[SAVE_TEACHER] = model_clone(model, err)) &&
           optimiser_init(&state->optimiser, model, state->models[SAVE_TEACHER], err) &&
           class_statistics_init(&state->class_statistics, model->classes.count, err);
}

void state_free(State *state) {
    free(state->identity.recipe);
    for (int which = 0; which < NETWORKS; which++) {
        model_free(state->models[which]);
        model_free(state->best[which]);
    }
    optimiser_free(&state->optimiser);
    class_statistics_free(&state->class_statistics);
    free(state->history.entries);
}

bool state_offer(State *state, double score, Error *err) {
    if (state->best[SAVE_STUDENT] && score < state->best_score)
        return true;
    state->best_score = score;
    for (int which = 0; which < NETWORKS; which++) {
        model_free(state->best[which]);
        if (!(state->best[which] = model_clone(state->models[which], err)))
            return false;
    }
    return true;
}
