// Tells what a folder of a system's results holds.
#pragma once

#include "labels/labels.h"

typedef enum {
    FOLDER_ONE_LIST,         // the events of one system, split over files: labels_read the folder
    FOLDER_OPERATING_POINTS, // tables that each list the events of all clips
    FOLDER_SCORES,           // a table of frame scores per clip, as from sed_scores_eval
} FolderKind;

// Adds the paths of the folder's .tsv and .csv files to `tables`. `options` may be NULL.
bool label_folder_survey(const char *folder, const LabelOptions *options, FolderKind *kind,
                         Names *tables, Error *err);
