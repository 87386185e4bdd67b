// An ordered set of strings with constant-time look-up. Zero-initialise it.
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef struct {
    char **items;
    int count;
    size_t capacity;
    int *slots; // open addressing: index + 1, or 0
    size_t slot_count;
} Names;

// The index of `name`, or -1.
int names_find(const Names *names, const char *name);
// The index of `name`, which is copied in if it is new; -1 on failure.
int names_add(Names *names, const char *name, Error *err);
bool names_copy(Names *to, const Names *from, Error *err);
bool names_equal(const Names *a, const Names *b);
void names_free(Names *names);
