// A command line of event lists and recordings, and the audio file of each clip that they name.
#pragma once

#include "review/event_list.h"

// Zero-initialise it.
typedef struct {
    Names lists;
    Names audio; // the files that were named, directly or by their folder
    EventList list;
    char **paths; // per clip of the list; NULL where there is none
    int missing;
} ReviewInputs;

// Audio files and folders that hold some are recordings, and other operands are event lists.
// Without a list it reads stdin. Free `inputs` even after a failure.
bool review_inputs_read(ReviewInputs *inputs, char *const *operands, int operand_count,
                        const LabelOptions *options, Error *err);
// Fills `paths`. If no recordings were named, clips' names are taken from the current folder, else
// from the one folder that has most of them: the first list's, or one up to two levels below
// either.
bool review_inputs_find_recordings(ReviewInputs *inputs, Error *err);
// Says which recordings are missing, and what to do. Returns false.
bool review_inputs_fail_missing(const ReviewInputs *inputs, Error *err);
void review_inputs_free(ReviewInputs *inputs);
