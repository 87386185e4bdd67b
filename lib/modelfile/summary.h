// A model described for people, as crnn-model info prints it.
#pragma once

#include <stdio.h>

#include "modelfile/model.h"

void model_summarise(const Model *model, FILE *out);
