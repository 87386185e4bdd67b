#include "post/smooth_stream.h"

#include <string.h>

#include "base/memory.h"
#include "post/smoother.h"
#include "stream/writer.h"

// A record that keeps its place before a frame that is still being smoothed. Of a frames record
// only the unknown keys are held.
typedef struct Held {
    Record *record;
    int64_t frame;
    struct Held *next;
} Held;

typedef struct {
    Smoother *smoother;
    StreamWriter *writer;
    int width, block_frames;
    float *block;
    int64_t pushed, written; // frames of this clip
    Held *first, *last;
    char *clip;
} Stage;

static bool hold(Stage *stage, Record record, Error *err) {
    record.frame_count = 0;
    Held *held = allocate(1, sizeof *held, err);
    if (!held)
        return false;
    *(stage->last ? &stage->last->next : &stage->first) = held;
    stage->last = held;
    held->frame = stage->pushed;
    held->record = record_clone(&record, stage->width, err);
    return held->record;
}

static void drop_first(Stage *stage) {
    Held *held = stage->first;
    stage->first = held->next;
    if (held == stage->last)
        stage->last = NULL;
    free(held->record);
    free(held);
}

static bool write_ready(Stage *stage, Error *err) {
    for (;;) {
        const Held *due =
            stage->first && stage->first->frame == stage->written ? stage->first : NULL;
        Record record = due ? *due->record : (Record){.type = RECORD_FRAMES};
        if (record.type == RECORD_FRAMES) {
            const Held *next = due ? due->next : stage->first;
            int64_t limit = next ? next->frame - stage->written : stage->block_frames;
            record.values = stage->block;
            record.frame_count =
                smoother_take(stage->smoother, stage->block, (int)MIN(limit, stage->block_frames));
            if (!record.frame_count)
                return true;
            stage->written += record.frame_count;
        }
        if (!stream_write(stage->writer, &record, err))
            return false;
        if (due)
            drop_first(stage);
    }
}

static bool smooth_frames(Stage *stage, const Record *record, Error *err) {
    if (record->extras.count && !hold(stage, *record, err))
        return false;
    for (int at = 0; at < record->frame_count; at += stage->block_frames) {
        int count = MIN(stage->block_frames, record->frame_count - at);
        if (!smoother_push(stage->smoother, record->values + (size_t)at * stage->width, count, err))
            return FAIL_IN(err, "clip \"%s\"", stage->clip);
        stage->pushed += count;
        if (!write_ready(stage, err))
            return false;
    }
    return true;
}

static bool pass(Stage *stage, const Record *record, Error *err) {
    if (record->type == RECORD_FRAMES)
        return smooth_frames(stage, record, err);
    if (record->type == RECORD_CLIP_START) {
        stage->pushed = stage->written = 0;
        free(stage->clip);
        if (!(stage->clip = copy_text(record->clip.name, err)))
            return false;
    } else if (record->type == RECORD_TAGS) {
        smoother_set_tags(stage->smoother, record->values);
    } else if (record->type == RECORD_CLIP_END) {
        smoother_end_clip(stage->smoother);
    }
    return hold(stage, *record, err) && write_ready(stage, err);
}

static StreamWriter *create_writer(Header header, const ClassSettings *settings, int fd,
                                   Error *err) {
    header.decisions = allocate(header.width, sizeof *header.decisions, err);
    for (int c = 0; header.decisions && c < header.width; c++)
        header.decisions[c] = settings[c].decision;
    StreamWriter *writer = header.decisions ? stream_create(fd, &header, err) : NULL;
    free(header.decisions);
    return writer;
}

bool smooth_stream(StreamReader *reader, const ClassSettings *settings, int fd, Error *err) {
    const Header *header = stream_header(reader);
    Stage stage = {.width = header->width, .block_frames = BLOCK_FLOATS / header->width};
    bool ok =
        (stage.smoother = smoother_create(settings, header->width, frame_period(header), err)) &&
        (stage.block = allocate_floats(BLOCK_FLOATS, err)) &&
        (stage.writer = create_writer(*header, settings, fd, err));
    if (ok && header->live && smoother_look_ahead(stage.smoother) > 1)
        report("these settings hold a live stream back by up to %.0f s; a short --median does not",
               smoother_look_ahead(stage.smoother));
    Record record = {0};
    while (ok && record.type != RECORD_END)
        ok = stream_read(reader, &record, err) && pass(&stage, &record, err);
    while (stage.first)
        drop_first(&stage);
    smoother_free(stage.smoother);
    stream_writer_free(stage.writer);
    free(stage.block);
    free(stage.clip);
    return ok && stream_complete(record.failed, err);
}
