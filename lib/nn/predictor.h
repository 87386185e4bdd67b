// Turns a log-mel stream's records into a posterior or embedding stream, in constant memory,
// with windows spread over threads.
#pragma once

#include "nn/ensemble.h"
#include "stream/record.h"

typedef struct Predictor Predictor;

typedef struct {
    double look_ahead; // the most seconds of later frames that a frame waits for
    double hold;       // a posterior keeps its peak until it has fallen by this factor
} Live;

// `live` is NULL for whole windows. Writes the output's header to `fd`.
Predictor *predictor_create(const Ensemble *ensemble, const Header *input, const Live *live,
                            Pool *pool, int fd, Error *err);
// Takes each record of the input in turn. All output is written once RECORD_END is taken.
bool predictor_take(Predictor *predictor, const Record *record, Error *err);
void predictor_free(Predictor *predictor);

// Fails with the cause unless the models can read a stream with this header.
bool predictor_check_input(const Ensemble *ensemble, const Header *input, Error *err);
