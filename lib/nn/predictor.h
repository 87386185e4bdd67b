// Turns a log-mel stream's records into a posterior or embedding stream, in constant memory,
// with windows spread over threads.
#pragma once

#include "nn/ensemble.h"
#include "stream/record.h"

typedef struct Predictor Predictor;

// With `live`, no frame waits for more than `look_ahead` seconds of later frames. Writes the
// output's header to `fd`.
Predictor *predictor_create(const Ensemble *ensemble, const Header *input, bool live,
                            double look_ahead, Pool *pool, int fd, Error *err);
// Takes each record of the input in turn. All output is written once RECORD_END is taken.
bool predictor_take(Predictor *predictor, const Record *record, Error *err);
void predictor_free(Predictor *predictor);

// Fails with the cause unless the models can read a stream with this header.
bool predictor_check_input(const Ensemble *ensemble, const Header *input, Error *err);
