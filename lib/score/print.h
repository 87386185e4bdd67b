// Scores as text and as JSON.
#pragma once

#include <stdio.h>

#include "score/bootstrap.h"

// The one line whose value is no number.
#define VERSION_FIGURE "version"

// Adds how many clips and hours were scored, and with what parameters.
bool summary_add_method(Summary *summary, const TestSet *set, const ClipStatistics *statistics,
                        Bootstrap bootstrap, Error *err);

// "NAME<TAB>VALUE" lines, then with `per_class` "NAME/CLASS<TAB>VALUE" lines.
bool summary_print(FILE *out, const Summary *summary, const Names *classes, bool per_class,
                   Error *err);
// One object, with the classes' figures under "per_class".
bool summary_print_json(FILE *out, const Summary *summary, const Names *classes, Error *err);
