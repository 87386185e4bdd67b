// A command-line setting that is one number for all classes ("0.5"), one for each in their order
// ("0.5,0.3,..."), or has numbers by name ("0.5,Dog=0.3").
#pragma once

#include <stddef.h>

#include "base/names.h"
#include "base/options.h"
#include "stream/profile.h"

// A table of them ends with {0}.
typedef struct {
    const char *name;
    size_t offset; // of a double in ClassSettings, whose class_field gives the range
    void (*imply)(ClassSettings *settings); // what else changes with it; may be NULL
    TextList given;
} ClassOption;

#define CLASS_SETTING(option, member, implied)                                                     \
    { .name = (option), offsetof(ClassSettings, member), implied }

// With NULL `classes` it only checks the numbers, which needs no input yet.
bool class_options_apply(const ClassOption *options, const Names *classes, ClassSettings *settings,
                         Error *err);
// The same notation for numbers from 0 to `max` that are no part of ClassSettings.
bool class_numbers_read(const TextList *given, double max, const Names *classes, double *values,
                        Error *err);
