#include "post/event_stream.h"

#include <string.h>

#include "base/memory.h"
#include "labels/clip_name.h"
#include "post/clip_files.h"
#include "post/event_format.h"
#include "post/numbers.h"

typedef struct {
    const Header *header;
    const EventOutput *output;
    Detector *detector;
    EventTable table;
    ClipFiles files;
    char *clip, *path;
    bool in_clip;
    int64_t frames;
    // Audacity labels name their clip only if there are several, so those of the first one wait.
    bool holding;
    Detection *held;
    size_t held_count, held_capacity;
} Stage;

static void release_held(Stage *stage) {
    for (size_t i = 0; i < stage->held_count; i++)
        event_table_row(&stage->table, &stage->held[i]);
    stage->held_count = 0;
    stage->holding = false;
}

static bool take_event(void *context, const Detection *event, Error *err) {
    Stage *stage = context;
    if (stage->held_count == MAX_WAITING_EVENTS)
        release_held(stage);
    if (!stage->holding)
        event_table_row(&stage->table, event);
    else if (RESERVE(stage->held, stage->held_capacity, stage->held_count + 1, err))
        stage->held[stage->held_count++] = *event;
    else
        return false;
    return true;
}

// A path that does not end with the clip's name would not read back as that clip.
static const char *audio_path(const ClipStart *clip) {
    const char *name = clip_relative_name(clip->name), *path = clip->source_path;
    if (!path || strlen(path) <= strlen(name))
        return clip->name;
    const char *tail = path + strlen(path) - strlen(name);
    return tail[-1] == '/' && strcmp(tail, name) == 0 ? path : clip->name;
}

// The top of what both the front end and the file have.
static double top_frequency(const Header *header, const ClipStart *clip) {
    enum { USUAL_TOP_HZ = 8000 };
    double in_file = clip->source_rate / 2.0;
    if (!header->has_front_end)
        return clip->source_rate ? in_file : USUAL_TOP_HZ;
    return clip->source_rate ? MIN(in_file, header->front_end.high_hz) : header->front_end.high_hz;
}

static bool start_clip(Stage *stage, const ClipStart *clip, Error *err) {
    EventTable *table = &stage->table;
    if (stage->output->folder && !(table->out = clip_file_open(&stage->files, clip->name, err)))
        return false;
    if (stage->output->folder || !stage->clip) {
        table->clock = stage->output->clock || clip->has_start_time;
        event_table_head(table);
    } else if (table->format == FORMAT_AUDACITY && !table->names_clip) {
        report(
            "several clips share these labels, so each names its clip; -o writes a file per clip");
        table->names_clip = true;
        release_held(stage);
    }
    free(stage->clip);
    table->clip = stage->clip = copy_text(clip->name, err);
    free(stage->path);
    table->path = stage->path = copy_text(audio_path(clip), err);
    table->channel = clip->source_channel;
    table->high_hz = top_frequency(stage->header, clip);
    table->times.count = 0;
    if (clip->has_start_time && !clip_clock_set(&table->times, 0, clip->start_time, err))
        return false;
    stage->frames = 0;
    stage->in_clip = stage->clip && stage->path;
    return stage->in_clip;
}

static bool end_clip(Stage *stage, double duration, Error *err) {
    stage->in_clip = false;
    bool ok = detector_end_clip(stage->detector, floor_seconds(duration, 3), err);
    stage->table.elapsed += duration;
    return ok;
}

static bool take_status(Stage *stage, Status status, Error *err) {
    if (status.type == STATUS_CLOCK && stage->in_clip)
        return clip_clock_set(&stage->table.times, status.position, status.time, err);
    bool has_output = stage->in_clip || (stage->clip && !stage->output->folder);
    if (status.type != STATUS_SOURCE || !stage->header->live || !has_output)
        return true;
    if (status.state == STATE_STALLED && header_asks_live(stage->header) &&
        !detector_break(stage->detector, status.position, err))
        return false;
    event_table_status(&stage->table, &status);
    return true;
}

static bool take_record(Stage *stage, const Record *record, Error *err) {
    stage->frames += record->frame_count;
    if (record->type == RECORD_CLIP_START)
        return start_clip(stage, &record->clip, err);
    if (record->type == RECORD_FRAMES)
        return detector_push(stage->detector, record->values, record->frame_count, err);
    if (record->type == RECORD_CLIP_END)
        return end_clip(stage, record->duration, err) &&
               (!stage->output->folder || clip_file_commit(&stage->files, err));
    if (record->type == RECORD_OTHER)
        return take_status(stage, status_of_record(record), err);
    if (record->type == RECORD_END && !stage->clip && !stage->output->folder)
        event_table_head(&stage->table);
    return true;
}

bool write_events(StreamReader *reader, const ClassMap *map, const Decision *decisions,
                  const EventOutput *output, FILE *out, Error *err) {
    const Header *header = stream_header(reader);
    Stage stage = {
        .header = header,
        .output = output,
        .table = {.out = out,
                  .format = output->format,
                  .classes = &map->classes,
                  .confidence = output->confidence,
                  .clock = output->clock,
                  .live = header->live},
        .files = {.folder = output->folder, .suffix = event_file_suffix(output->format)},
        .holding = output->format == FORMAT_AUDACITY && !output->folder && !header->live,
    };
    DetectorSetup setup = {.decisions = decisions,
                           .class_count = map->classes.count,
                           .hop = header->hop,
                           .rate = header->rate,
                           .live = header->live,
                           .sink = take_event,
                           .context = &stage,
                           .lead = header->lead,
                           .map = map,
                           .cooldowns = output->cooldowns};
    stage.detector = detector_create(&setup, err);
    bool ok = stage.detector;
    Record record = {0};
    while (ok && record.type != RECORD_END)
        ok = stream_read(reader, &record, err) && take_record(&stage, &record, err) &&
             flush_checked(out, "stdout", err);
    if (stage.in_clip)
        end_clip(&stage, frame_time(header, stage.frames), &(Error){0});
    release_held(&stage);
    clip_files_free(&stage.files);
    detector_free(stage.detector);
    free(stage.table.times.spans);
    free(stage.held);
    free(stage.clip);
    free(stage.path);
    return ok && flush_checked(out, "stdout", err) && stream_complete(record.failed, err);
}
