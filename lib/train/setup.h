// The model that a run starts from: a fresh one, or an earlier one fitted to the new classes.
#pragma once

#include "base/random.h"
#include "train/dataset.h"

// `base` may be NULL. Fills in the recipe's unset keys from it, or from the data.
Model *setup_model(Recipe *recipe, const Dataset *dataset, const Model *base, Random random,
                   Error *err);
