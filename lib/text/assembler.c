#include "text/assembler.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "stream/reader.h"

static const double ROUNDING = 0.00101; // seconds: times may have been cut to 3 decimals

static int default_block(const Header *header) {
    return header->live ? 1 : BLOCK_FLOATS / header->width;
}

bool assembler_start(Assembler *assembler, const Header *header, int fd, Error *err) {
    assembler->header = header;
    assembler->block_limit = default_block(header);
    assembler->block = allocate_floats(BLOCK_FLOATS, err);
    assembler->end = record_clone(&(Record){.type = RECORD_END}, 0, err);
    if (!assembler->block || !assembler->end)
        return false;
    assembler->writer = stream_create(fd, header, err);
    return assembler->writer;
}

static bool flush_block(Assembler *assembler, Error *err) {
    Record record = {RECORD_FRAMES, .values = assembler->block,
                     .frame_count = assembler->block_frames};
    if (assembler->block_record)
        record.extras = assembler->block_record->extras;
    bool ok = stream_write(assembler->writer, &record, err);
    free(assembler->block_record);
    assembler->block_record = NULL;
    assembler->block_frames = 0;
    assembler->block_limit = default_block(assembler->header);
    return ok;
}

// A log-mel frame is centred on its onset, so the audio may end right there.
static double duration_of_rows(const Assembler *assembler) {
    bool centred = assembler->header->kind == KIND_LOGMEL && assembler->frames > 1;
    return centred ? assembler->last_onset : assembler->last_offset;
}

static bool end_clip(Assembler *assembler, Record record, Error *err) {
    if (record.duration < 0)
        record.duration = assembler->frames ? duration_of_rows(assembler) : 0;
    assembler->clip = NULL;
    return flush_block(assembler, err) && stream_write(assembler->writer, &record, err);
}

bool assembler_break(Assembler *assembler, Error *err) {
    if (assembler->clip && assembler->declared)
        return FAIL(err, "clip \"%s\" is cut short: it has no clip_end line", assembler->clip);
    return !assembler->clip ||
           end_clip(assembler, (Record){RECORD_CLIP_END, .duration = -1, .whole = true}, err);
}

static bool start_clip(Assembler *assembler, const Record *record, bool declared, Error *err) {
    if (!assembler_break(assembler, err))
        return false;
    if (names_find(&assembler->names, record->clip.name) >= 0)
        return FAIL(err, "clip \"%s\" comes twice: its rows must stand together",
                    record->clip.name);
    int index = names_add(&assembler->names, record->clip.name, err);
    if (index < 0)
        return false;
    assembler->clip = assembler->names.items[index];
    assembler->declared = declared;
    assembler->frames = 0;
    return stream_write(assembler->writer, record, err);
}

bool assembler_row(Assembler *assembler, const Row *row, Error *err) {
    const Header *header = assembler->header;
    bool same_clip = assembler->clip && strcmp(row->clip, assembler->clip) == 0;
    if (!same_clip && assembler->clip && assembler->declared)
        return FAIL(err, "a row of \"%s\" within clip \"%s\"", row->clip, assembler->clip);
    if (!same_clip &&
        !start_clip(assembler, &(Record){RECORD_CLIP_START, .clip.name = row->clip}, false, err))
        return false;
    double onset = frame_time(header, assembler->frames);
    if (fabs(row->onset - onset) > fmax(ROUNDING, frame_period(header) / 10))
        return FAIL(err, "onset %.10g is not %.10g: frames of %g s must follow each other from 0",
                    row->onset, onset, frame_period(header));
    memcpy(assembler->block + (size_t)assembler->block_frames * header->width, row->values,
           header->width * sizeof *row->values);
    assembler->frames++;
    assembler->last_onset = row->onset;
    assembler->last_offset = row->offset;
    return ++assembler->block_frames < assembler->block_limit || flush_block(assembler, err);
}

static bool add_end(Assembler *assembler, Record record, Error *err) {
    record.failed += assembler->end->failed;
    free(assembler->end);
    assembler->end = record_clone(&record, 0, err);
    return assembler->end && assembler_break(assembler, err);
}

bool assembler_record(Assembler *assembler, const Record *record, int frame_count, Error *err) {
    if (!flush_block(assembler, err))
        return false;
    if (record->type == RECORD_CLIP_START)
        return start_clip(assembler, record, true, err);
    if (record->type == RECORD_END)
        return add_end(assembler, *record, err);
    if (record->type != RECORD_OTHER && !assembler->clip)
        return FAIL(err, "no clip has started");
    if (record->type == RECORD_CLIP_END)
        return end_clip(assembler, *record, err);
    if (record->type != RECORD_FRAMES)
        return stream_write(assembler->writer, record, err);
    if (frame_count > 0)
        assembler->block_limit = MIN(frame_count, BLOCK_FLOATS / assembler->header->width);
    assembler->block_record = record_clone(record, assembler->header->width, err);
    return assembler->block_record;
}

bool assembler_finish(Assembler *assembler, Error *err) {
    return stream_write(assembler->writer, assembler->end, err) &&
           stream_complete(assembler->end->failed, err);
}

void assembler_free(Assembler *assembler) {
    stream_writer_free(assembler->writer);
    names_free(&assembler->names);
    free(assembler->block);
    free(assembler->block_record);
    free(assembler->end);
}
