#include "score/label_files.h"

bool label_files_read(LabelFiles *files, const LabelPaths *paths, Error *err) {
    const LabelOptions *options = &paths->reading;
    *files = (LabelFiles){.paths = *paths};
    if (paths->strong && !labels_read(&files->strong, paths->strong, LABELS_STRONG, options, err))
        return false;
    if (paths->weak && !labels_read(&files->weak, paths->weak, LABELS_WEAK, options, err))
        return false;
    return !paths->durations ||
           labels_read(&files->durations, paths->durations, LABELS_DURATIONS, options, err);
}

void label_files_free(LabelFiles *files) {
    labels_free(&files->strong);
    labels_free(&files->weak);
    labels_free(&files->durations);
}
