#include "text/to_text.h"

#include <math.h>

#include "base/memory.h"
#include "labels/fields.h"
#include "post/clip_files.h"
#include "post/numbers.h"
#include "text/meta.h"

enum { MILLISECONDS = 3, MICROSECONDS = 6 }; // decimals

typedef struct {
    const Header *header;
    TextLayout layout;
    FILE *out;
    ClipFiles files;
    char *clip; // as a field
    char *row;  // all that follows it
    int decimals;
    int64_t frames;
    // The last frame or window waits for the clip's end, which may cut it short.
    bool holding;
    float *held;
    int64_t held_from;
} Stage;

static void write_head(const Stage *stage) {
    const Header *header = stage->header;
    fputs(stage->layout == TEXT_SCORE_FILES ? "onset\toffset"
          : stage->layout == TEXT_TAGS      ? "filename"
                                            : "filename\tonset\toffset",
          stage->out);
    for (int i = 0; i < header->width; i++) {
        fputc('\t', stage->out);
        if (header->kind == KIND_POSTERIOR)
            tsv_put(stage->out, header->classes.items[i]);
        else
            fprintf(stage->out, "%d", i);
    }
    fputc('\n', stage->out);
}

static char *put_times(const Stage *stage, char *to, int64_t from, int64_t until, double duration) {
    double onset = frame_time(stage->header, from), offset = frame_time(stage->header, until);
    int decimals = stage->decimals;
    *to++ = '\t';
    to = put_seconds(to, onset, decimals);
    bool is_stretched = stage->header->lead && isfinite(duration);
    if ((duration < offset || is_stretched) && duration > onset) {
        offset = floor_seconds(duration, MICROSECONDS);
        decimals = offset > floor_seconds(duration, MILLISECONDS) ? MICROSECONDS : decimals;
    }
    *to++ = '\t';
    return put_seconds(to, offset, decimals);
}

static void write_row(const Stage *stage, const float *values, int64_t from, int64_t until,
                      double duration) {
    char *end = stage->layout == TEXT_TAGS ? stage->row
                                           : put_times(stage, stage->row, from, until, duration);
    for (int i = 0; i < stage->header->width; i++) {
        *end++ = '\t';
        end = put_float(end, values[i]);
    }
    *end++ = '\n';
    bool named = stage->layout != TEXT_SCORE_FILES;
    if (named)
        fputs(stage->clip, stage->out);
    fwrite(stage->row + !named, 1, end - stage->row - !named, stage->out);
}

static void hold(Stage *stage, const float *values, int64_t from) {
    memcpy(stage->held, values, stage->header->width * sizeof *values);
    stage->held_from = from;
    stage->holding = true;
}

static void release(Stage *stage, double duration) {
    if (stage->holding)
        write_row(stage, stage->held, stage->held_from, stage->frames, duration);
    stage->holding = false;
}

static void take_frames(Stage *stage, const Record *record) {
    const Header *header = stage->header;
    // A log-mel frame is centred on its onset, so the last one's offset is not the clip's end.
    bool clipped =
        (header->kind == KIND_POSTERIOR || header->kind == KIND_EMBEDDING) && !header->live;
    for (int f = 0; f < record->frame_count; f++, stage->frames++) {
        const float *values = record->values + (size_t)f * header->width;
        if (clipped && f == record->frame_count - 1)
            hold(stage, values, stage->frames);
        else
            write_row(stage, values, stage->frames, stage->frames + 1, INFINITY);
    }
}

static bool take_for_frames(Stage *stage, const Record *record, Error *err) {
    release(stage, record->type == RECORD_CLIP_END ? record->duration : INFINITY);
    if (stage->layout == TEXT_META &&
        !meta_write_record(stage->out, record, stage->header->width, err))
        return false;
    take_frames(stage, record);
    return stage->layout != TEXT_SCORE_FILES || record->type != RECORD_CLIP_END ||
           clip_file_commit(&stage->files, err);
}

static bool take_for_tags(Stage *stage, const Record *record, Error *err) {
    if (record->type == RECORD_TAGS && stage->layout == TEXT_TAGS && stage->holding) {
        for (int c = 0; c < stage->header->width; c++)
            stage->held[c] = MAX(stage->held[c], record->values[c]);
    } else if (record->type == RECORD_TAGS) {
        release(stage, INFINITY);
        hold(stage, record->values, stage->frames);
    } else if (record->type == RECORD_CLIP_END) {
        if (!stage->holding && stage->frames)
            return FAIL(err, "clip %s has no tags", stage->clip);
        release(stage, record->duration);
    }
    stage->frames += record->frame_count;
    return true;
}

static bool start_clip(Stage *stage, const char *name, Error *err) {
    stage->frames = 0;
    if (stage->layout == TEXT_SCORE_FILES) {
        if (!(stage->out = clip_file_open(&stage->files, name, err)))
            return false;
        write_head(stage);
    }
    free(stage->clip);
    stage->clip = tsv_field(name, err);
    return stage->clip;
}

static bool take(Stage *stage, const Record *record, Error *err) {
    if (record->type == RECORD_CLIP_START && !start_clip(stage, record->clip.name, err))
        return false;
    bool tags = stage->layout == TEXT_TAGS || stage->layout == TEXT_WINDOW_TAGS;
    return (tags ? take_for_tags : take_for_frames)(stage, record, err);
}

bool stream_to_text(StreamReader *reader, TextLayout layout, const char *folder, FILE *out,
                    Error *err) {
    const Header *header = stream_header(reader);
    Stage stage = {header, layout, out, .files = {.folder = folder, .suffix = ".tsv", .flat = true},
                   .decimals =
                       1000LL * header->hop % header->rate || 1000LL * header->lead % header->rate
                           ? MICROSECONDS
                           : MILLISECONDS};
    stage.row = allocate(header->width + 3, NUMBER_ROOM, err);
    stage.held = allocate_floats(header->width, err);
    bool ok = stage.row && stage.held;
    if (ok && layout != TEXT_SCORE_FILES)
        write_head(&stage);
    ok = ok && (layout != TEXT_META || meta_write_header(out, header, err));
    Record record = {0};
    while (ok && record.type != RECORD_END)
        ok = stream_read(reader, &record, err) && take(&stage, &record, err) &&
             flush_checked(out, "stdout", err);
    clip_files_free(&stage.files);
    free(stage.row);
    free(stage.held);
    free(stage.clip);
    return ok && stream_complete(record.failed, err);
}
