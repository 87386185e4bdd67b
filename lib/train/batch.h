// From a step's picks to the networks' inputs: cropping, mixup and augmentation, clip by clip.
#pragma once

#include "nn/network.h"
#include "train/sampler.h"

typedef struct {
    const Recipe *recipe;
    const Model *model;
    Geometry geometry;
    Pool *pool;
    int count;

    Pick *picks;      // the caller fills these,
    Pick *next_picks; // and may fill these, which come off the disk while this batch is in use
    Example *crops, *examples;
    size_t *partners;
    double weight; // of each crop against its partner; 1 without mixup
    int frames;    // of the networks' inputs
    int *starts;   // the output frame at which each example lies in them

    Random random;
    float *noise_table;
    float *gains; // [count][bands], scratch
} Batch;

// Free it even after a failure.
bool batch_init(Batch *batch, const Recipe *recipe, const Model *model, int count, Random random,
                Pool *pool, Error *err);
void batch_free(Batch *batch);

// Reads the crops, and draws how they will be mixed.
bool batch_load(Batch *batch, Random random, Error *err);
// Whether this batch mixes crops without events with others, so that they need pseudo-labels.
bool batch_needs_pseudo_labels(const Batch *batch);
// Makes the crops, unchanged and from frame 0, the input of `pass`.
void batch_feed_crops(Batch *batch, Pass *pass);
// Makes the examples, and puts a view of them into each pass. `teacher` may be NULL.
void batch_feed(Batch *batch, Pass *student, Pass *teacher);
