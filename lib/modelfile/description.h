// Everything in a model but its tensors, as msgpack and as JSON; see sedpipe-model(5).
#pragma once

#include "modelfile/model.h"
#include "stream/fields.h"

// The first key and value of every model.
#define MODEL_MAGIC_KEY "magic"
#define MODEL_MAGIC "sedpipe-model"

// Writes a map, with room for `more_pairs` that the caller adds.
void description_pack(Packer *packer, const Model *model, int more_pairs);
// A model that is still to be checked and laid out.
Model *description_unpack(const Value *map, Error *err);

// The caller frees the text.
char *model_to_json(const Model *model, Error *err);
Model *model_from_json(const char *text, Error *err);
