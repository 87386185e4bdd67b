// Turns a log-mel stream's records into posteriors or embeddings, in constant memory, with windows
// spread over threads. It does no I/O: records are pushed in, and come out through a callback.
//
//     Predictor *predictor = predictor_create(ensemble, input_header, NULL, pool, sink, state,
//     err); predictor_take(predictor, &record, err);    // each record in turn, up to RECORD_END
#pragma once

#include "nn/ensemble.h"
#include "stream/record.h"

typedef struct Predictor Predictor;

// Gets the output's records in order and one at a time, but on any thread. A failure stops the
// predictor.
typedef bool RecordSink(void *context, const Record *record, Error *err);

// `look_ahead` is NULL for whole windows. Live, it points to the most seconds of later frames that
// a frame waits for. A causal model's frames wait for its own look-ahead, whatever that number is.
Predictor *predictor_create(const Ensemble *ensemble, const Header *input, const double *look_ahead,
                            Pool *pool, RecordSink *sink, void *context, Error *err);
// The output's header. It borrows from the predictor, the input's header and the first model.
const Header *predictor_header(const Predictor *predictor);
// Takes each record of the input in turn. The sink has had all output once RECORD_END is taken.
bool predictor_take(Predictor *predictor, const Record *record, Error *err);
void predictor_free(Predictor *predictor);

// Gives the sink tags [width], unless the output is an embedding, and then scores [rows][width].
// Internal to lib/nn.
bool deliver_scores(const Ensemble *ensemble, const float *tags, const float *scores, int rows,
                    RecordSink *sink, void *context, Error *err);

// Fails with the cause unless the models can read a stream with this header.
bool predictor_check_input(const Ensemble *ensemble, const Header *input, Error *err);
