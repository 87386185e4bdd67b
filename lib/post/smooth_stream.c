#include "post/smooth_stream.h"

#include <string.h>

#include "base/memory.h"
#include "post/smoother.h"
#include "post/subdivide.h"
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
    const Header *header;
    int width, block_frames;
    int parts; // frames out per frame in
    float *block;
    int64_t pushed, written; // frames of this clip, in and out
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
    held->frame = stage->pushed * stage->parts;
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

// The last frame's parts that lie beyond the clip are dropped, so what follows them moves up.
static bool end_clip(Stage *stage, const Record *record, Error *err) {
    double share = last_frame_share(stage->header, stage->pushed, record->duration);
    int64_t total = smoother_end_clip(stage->smoother, share);
    if (!hold(stage, *record, err))
        return false;
    for (Held *held = stage->first; held; held = held->next)
        held->frame = MIN(held->frame, total);
    bool ok = write_ready(stage, err);
    stage->pushed = stage->written = 0;
    return ok;
}

static bool pass(Stage *stage, const Record *record, Error *err) {
    if (record->type == RECORD_FRAMES)
        return smooth_frames(stage, record, err);
    if (record->type == RECORD_CLIP_END)
        return end_clip(stage, record, err);
    if (record->type == RECORD_CLIP_START) {
        free(stage->clip);
        if (!(stage->clip = copy_text(record->clip.name, err)))
            return false;
    } else if (record->type == RECORD_TAGS) {
        smoother_set_tags(stage->smoother, record->values);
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

static bool start(Stage *stage, const ClassSettings *settings, int fd, Error *err) {
    Header output = *stage->header;
    stage->parts = subdivide_frames(&output, settings);
    stage->smoother = smoother_create(settings, stage->width, frame_period(stage->header), err);
    if (!stage->smoother)
        return false;
    smoother_subdivide(stage->smoother, stage->parts);
    if (output.live && smoother_look_ahead(stage->smoother) > 1)
        report("these settings hold a live stream back by up to %.0f s; a short --median does not",
               smoother_look_ahead(stage->smoother));
    stage->block = allocate_floats(BLOCK_FLOATS, err);
    stage->writer = stage->block ? create_writer(output, settings, fd, err) : NULL;
    return stage->writer;
}

bool smooth_stream(StreamReader *reader, const ClassSettings *settings, int fd, Error *err) {
    const Header *header = stream_header(reader);
    Stage stage = {
        .header = header, .width = header->width, .block_frames = BLOCK_FLOATS / header->width};
    bool ok = start(&stage, settings, fd, err);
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
