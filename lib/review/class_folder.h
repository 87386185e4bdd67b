// Class names as folder names, and back. What a file system would refuse or hide is written as
// %XX, and so is the first letter of a class that would pass for the folder of counter-examples.
#pragma once

#include "base/error.h"

#define COUNTER_FOLDER "other"

// Whether a folder of this name holds counter-examples: other, background, noise or silence, in
// any letter case. Ask before folder_to_class.
bool is_counter_folder(const char *folder);
// The caller frees both results.
char *class_to_folder(const char *class, Error *err);
char *folder_to_class(const char *folder, Error *err);
