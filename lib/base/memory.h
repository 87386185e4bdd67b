// Allocation that reports failure through an Error. Everything here is released with free().
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))
#define ROUND_UP(a, b) (CEIL_DIV(a, b) * (b))

// Zeroed; never NULL for a count of 0.
void *allocate(size_t count, size_t size, Error *err);
// Not zeroed; aligned to a cache line, and on huge pages when large.
float *allocate_floats(size_t count, Error *err);
// The same, but what does not fill a huge page takes small ones. That saves up to 2 MB, and costs
// page faults at first use.
float *allocate_floats_tightly(size_t count, Error *err);
char *copy_text(const char *text, Error *err);
char *format_text(Error *err, const char *format, ...) PRINTF_LIKE(2);

// For a process that often frees and allocates megabytes: they stay with it, which spares page
// faults.
void keep_freed_memory(void);

// Makes room for `count` items in the array `items`, doubling its size_t `capacity` as needed.
#define RESERVE(items, capacity, count, err)                                                       \
    ((size_t)(count) <= (capacity) ||                                                              \
     grow_array(&(items), &(capacity), (size_t)(count), sizeof(__typeof__(*(items))), err))
bool grow_array(void *items_pointer, size_t *capacity, size_t count, size_t size, Error *err);
