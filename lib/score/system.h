// What a system put out, read from files: frame scores, or event lists.
#pragma once

#include "base/pool.h"
#include "score/label_files.h"
#include "score/posteriors.h"

typedef struct {
    bool has_scores;
    Posteriors posteriors;
    Labels carried; // the events that came with a stream's clips
    int64_t failed; // inputs that failed on the stream's way here
    Labels *lists;  // else one per operating point
    int list_count;
    AudioPaths audio; // of the streams' clips
} System;

// Tells streams, a folder of sed_scores_eval files and event lists (files, a folder of them, or a
// folder with a file per clip) apart by their content. No paths means stdin. `labels` says how
// event lists are read. Free the system even after a failure.
bool system_read(System *system, char *const *paths, int path_count, const LabelPaths *labels,
                 Pool *pool, Error *err);
void system_free(System *system);

// For system.c. `files` are whole paths below `folder`.
bool score_files_read(Posteriors *posteriors, const char *folder, const Names *files, Pool *pool,
                      Error *err);
