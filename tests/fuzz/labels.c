// Reads the input as each kind of label file, and ties it to its own clips and classes.
#include "fuzz.h"

#include <sys/stat.h>

#include "labels/class_map.h"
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

static void try_reader(LabelKind kind, const char *path) {
    Error err;
    Labels labels;
    if (labels_read(&labels, path, kind, NULL, &err))
        bind(&labels);
    labels_free(&labels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = as_file(data, size);
    try_reader(LABELS_STRONG, path);
    try_reader(LABELS_VERDICTS, path);
    try_reader(LABELS_WEAK, path);
    try_reader(LABELS_DURATIONS, path);
    ClassMap map;
    class_map_read(&map, path, &(Error){0});
    class_map_free(&map);
    if (mkdir("audacity", 0777) == 0)
        require(link(path, "audacity/clip.txt") == 0);
    try_reader(LABELS_STRONG, "audacity");
    return 0;
}
