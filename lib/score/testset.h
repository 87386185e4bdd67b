// The clips and classes that a system is scored on, and their labels.
#pragma once

#include "score/references.h"
#include "score/system.h"

// Any may be NULL. Without strong labels, those that the stream carries are used.
typedef struct {
    const char *strong, *weak, *durations;
    bool allow_missing;
} LabelPaths;

#define LABEL_OPTIONS(paths)                                                                       \
    OPTION_TEXT('r', "references", "STRONG", &(paths)->strong,                                     \
                "strong labels: a table, or a folder of Audacity files"),                          \
        OPTION_TEXT('d', "durations", "FILE", &(paths)->durations,                                 \
                    "a table of durations (default: those of the scores)"),                        \
        OPTION_FLAG(0, "allow-missing", &(paths)->allow_missing,                                   \
                    "skip and count rows that match no clip")

// A part whose path is NULL was not given.
typedef struct {
    Labels strong, weak, durations;
    bool allow_missing;
} LabelFiles;

// Everything here is freed even after a failure.
bool label_files_read(LabelFiles *files, const LabelPaths *paths, Error *err);
void label_files_free(LabelFiles *files);

typedef struct {
    Names clips, classes;
    References references;
    bool has_references;
    ClipLabels weak;  // `named` is NULL without weak labels
    EventSet *points; // the system's event lists
    int point_count;
    int missing; // clips that a file names in vain
    int unnamed; // clips that the strong labels do not name
} TestSet;

// Clips and classes are those of the system's scores. For event lists, the clips are those of the
// durations, else of the labels, and the classes are all that occur.
bool testset_create(TestSet *set, const LabelFiles *files, const System *system, Error *err);
// Tells on stderr what was merged, skipped or left out.
void testset_report(const TestSet *set, const System *system);
void testset_free(TestSet *set);
