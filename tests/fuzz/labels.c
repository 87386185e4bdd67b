// Reads the input as each kind of label file, and ties it to its own clips and classes.
#include "fuzz.h"

#include <sys/stat.h>

#include "labels/match.h"

static void bind(const Labels *labels) {
    Error err;
    Names classes = {0};
    ClipLabels bound = {0};
    for (size_t i = 0; i < labels->count; i++)
        require(labels->events[i].onset >= 0 &&
                labels->events[i].onset <= labels->events[i].offset);
    if (labels_add_classes(labels, &classes, &err))
        labels_bind(labels, &labels->clips.names, &classes, true, &bound, &err);
    clip_labels_free(&bound);
    names_free(&classes);
}

static void try_reader(bool (*read)(Labels *, const char *, Error *), const char *path) {
    Error err;
    Labels labels;
    if (read(&labels, path, &err))
        bind(&labels);
    labels_free(&labels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = as_file(data, size);
    try_reader(labels_read_strong, path);
    try_reader(labels_read_weak, path);
    try_reader(labels_read_durations, path);
    if (mkdir("audacity", 0777) == 0)
        require(link(path, "audacity/clip.txt") == 0);
    try_reader(labels_read_strong, "audacity");
    return 0;
}
