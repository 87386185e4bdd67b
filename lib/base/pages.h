// Memory for a process that stays resident for long.
#pragma once

#include <stddef.h>

#include "base/error.h"

// allocate_floats, but what does not fill a huge page takes small ones. That saves up to 2 MB, and
// costs page faults at first use.
float *allocate_floats_tightly(size_t count, Error *err);
