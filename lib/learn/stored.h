// Counter-examples that come with a model: an embedding stream of two clips. "probe" is the one
// row by which the model is recognised, and "rows" holds rows of everyday sounds.
#pragma once

#include "learn/rows.h"

// Adds the rows of the file `name`, or with NULL, of the shipped file that suits the base, if one
// does. Gives the name that was used, or NULL.
bool stored_add(Rows *rows, const char *name, const char **used, Error *err);
// Writes one row of each segment.
bool stored_save(const Rows *rows, const char *path, Error *err);
