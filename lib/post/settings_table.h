// Per-class settings as a text table; see sedpipe-settings(5).
#pragma once

#include <stdio.h>

#include "base/names.h"
#include "stream/profile.h"

// Changes `settings` [class] where the table says something, and leaves the rest.
bool settings_table_read(const char *path, const Names *classes, ClassSettings *settings,
                         Error *err);
void settings_table_write(FILE *out, const Names *classes, const ClassSettings *settings);

// Like class_find, but a class that is not there is an error that lists those that are.
int class_require(const Names *classes, const char *name, Error *err);
