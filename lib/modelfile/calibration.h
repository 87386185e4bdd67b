// The mark of a model that runs at reduced precision by default. It holds a fingerprint of the
// weights that were checked, so it lapses whatever changes them.
#pragma once

#include "modelfile/model.h"
#include "stream/fields.h"

// Marks the model as it is now, with the error that was measured.
void calibration_grant(Model *model, double error);
void calibration_drop(Model *model);
// Whether the model is marked, and still is what was checked. It reads every weight.
bool calibration_holds(const Model *model);

// Writes one pair of the model's map.
void calibration_pack(Packer *packer, const Model *model);
// Reads the mark, if the model's map has one, without comparing the weights.
bool calibration_unpack(const Value *map, Model *model, Error *err);
