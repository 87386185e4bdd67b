// An index of log-mel streams. Features stay in their files; those from pipes go to a spool file.
#pragma once

#include "labels/recording.h"
#include "train/endless.h"

// Zero-initialise it.
typedef struct {
    Names names;
    Clip *clips; // one per name
    size_t capacity;
    AudioPaths audio;
    Names classes; // of the labels in the streams, which the clips' events refer to at first
    FrontEnd front_end;
    bool has_front_end;
    FeatureFile *files, *spool;
    Endless *endless; // the rest of a pipe, from its first numbered scene
    int64_t failed;   // inputs of earlier stages
} Corpus;

// Adds the stream at *path, which must outlive the corpus; "-" is stdin. Its front end must be the
// corpus's, if that has one.
bool corpus_add(Corpus *corpus, char *const *path, bool allow_endless, Error *err);
void corpus_free(Corpus *corpus);
