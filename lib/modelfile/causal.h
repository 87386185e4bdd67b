// Causal networks: every row of every value depends on a bounded stretch of later input only, so a
// clip of any length can run through them in one go, with the state carried along.
#pragma once

#include "modelfile/model.h"

// Row r of a node's value needs the input frames up to r * step + reach.
typedef struct {
    int64_t step, reach; // a step of 0 is for a value that does not depend on the input
} Timing;

// Gives timings[node_count] for the nodes that inference uses. Fails with the cause if the network
// is not causal.
bool model_timings(const Model *model, Timing *timings, Error *err);

// Of a causal model: output frame t needs the input frames up to t * stride + this.
int model_reach(const Model *model);
// The same as seconds of audio past the end of an output frame that its outputs depend
// on, the front end's window included.
double model_look_ahead(const Model *model);

// Makes the GRUs run forward only, and takes the tap on the next row from as few convolutions as
// `look_ahead` seconds allow, the last ones first. Tensors that change in size are zeroed.
bool model_make_causal(Model *model, double look_ahead, Error *err);
