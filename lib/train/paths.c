#include "train/paths.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "train/history.h"

static bool note_list(const TextList *paths, Error *err) {
    return inputs_note((char *const *)paths->items, paths->count, err);
}

static bool note_labels(const LabelLists *labels, Error *err) {
    return note_list(&labels->strong, err) && note_list(&labels->real_strong, err) &&
           note_list(&labels->weak, err);
}

static bool note_inputs(const TrainJob *job, Error *err) {
    const DataFiles *data = &job->data;
    if (!input_note(job->from, err) || !input_note(data->label_options.label_map, err) ||
        !inputs_note(data->streams, data->stream_count, err))
        return false;
    if (!note_list(&data->soft_streams, err) || !note_list(&data->extra_streams, err) ||
        !input_note(data->class_map, err))
        return false;
    return note_list(&data->valid_streams, err) && note_labels(&data->labels, err) &&
           note_labels(&data->valid_labels, err);
}

static bool is_device(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISCHR(info.st_mode);
}

// Opens and closes it, unless it is a FIFO, whose reader would take that for the end.
static bool reserve_result(const char *path, Error *err) {
    struct stat info;
    if (!output_reserve(path, FILE_DERIVED, err))
        return false;
    if (!path || (stat(path, &info) == 0 && S_ISFIFO(info.st_mode)))
        return true;
    OutputFile file;
    if (!output_open(&file, path, err))
        return false;
    bool terminal = isatty(fileno(file.stream));
    output_discard(&file);
    return !terminal || FAIL(err, "%s: it is a terminal; name a file", path);
}

// Every run writes its log afresh, and so does each resumption.
static bool holds_a_log(const char *path) {
    FILE *file = path && is_regular_file(path) ? fopen(path, "r") : NULL;
    if (!file)
        return false;
    char start[sizeof HISTORY_HEADER_START] = "";
    bool empty = fread(start, 1, sizeof start - 1, file) == 0;
    fclose(file);
    return empty || strcmp(start, HISTORY_HEADER_START) == 0;
}

static bool reserve_checkpoint(const TrainJob *job, char **checkpoint, Error *err) {
    if (job->checkpoint ? is_device(job->checkpoint) : output_is_direct(job->output))
        return true;
    *checkpoint = job->checkpoint ? copy_text(job->checkpoint, err)
                                  : format_text(err, "%s.checkpoint", job->output);
    if (!*checkpoint || !output_reserve(*checkpoint, job->restart ? FILE_DERIVED : FILE_STATE, err))
        return false;
    return !output_is_direct(*checkpoint) ||
           FAIL(err, "%s: a checkpoint is read back, so it cannot be a pipe", *checkpoint);
}

bool paths_reserve(const TrainJob *job, char **checkpoint, Error *err) {
    if (!note_inputs(job, err))
        return false;
    const char *results[] = {job->output, job->teacher, job->curves};
    for (size_t i = 0; i < COUNT_OF(results); i++)
        if (!reserve_result(results[i], err))
            return false;
    return output_reserve(job->log, holds_a_log(job->log) ? FILE_GENERATED : FILE_EDITABLE, err) &&
           reserve_checkpoint(job, checkpoint, err);
}
