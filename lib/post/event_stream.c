#include "post/event_stream.h"

#include "base/memory.h"
#include "post/clip_files.h"
#include "post/event_format.h"
#include "post/numbers.h"

typedef struct {
    const Header *header;
    const EventOutput *output;
    Detector *detector;
    EventTable table;
    ClipFiles files;
    char *clip;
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
    table->has_start_time = clip->has_start_time;
    table->start_time = clip->start_time;
    stage->frames = 0;
    stage->in_clip = stage->clip;
    return stage->in_clip;
}

static bool end_clip(Stage *stage, double duration, Error *err) {
    stage->in_clip = false;
    bool ok = detector_end_clip(stage->detector, floor_seconds(duration, 3), err);
    stage->table.elapsed += duration;
    return ok;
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
    if (record->type == RECORD_END && !stage->clip && !stage->output->folder)
        event_table_head(&stage->table);
    return true;
}

static Detector *create_detector(Stage *stage, const ClassSettings *settings, Error *err) {
    const Header *header = stage->header;
    Decision *decisions = allocate(header->width, sizeof *decisions, err);
    for (int c = 0; decisions && c < header->width; c++)
        decisions[c] = settings[c].decision;
    DetectorSetup setup = {decisions,    header->width, header->hop, header->rate,
                           header->live, take_event,    stage};
    Detector *detector = decisions ? detector_create(&setup, err) : NULL;
    free(decisions);
    return detector;
}

bool write_events(StreamReader *reader, const ClassSettings *settings, const EventOutput *output,
                  FILE *out, Error *err) {
    const Header *header = stream_header(reader);
    FrontEnd front_end = header->has_front_end ? header->front_end : frontend_preset(PRESET_DCASE);
    Stage stage = {
        .header = header,
        .output = output,
        .table = {out, output->format, &header->classes, output->confidence, output->clock,
                  header->live, .high_hz = front_end.high_hz},
        .files = {.folder = output->folder, .suffix = event_file_suffix(output->format)},
        .holding = output->format == FORMAT_AUDACITY && !output->folder && !header->live,
    };
    stage.detector = create_detector(&stage, settings, err);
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
    free(stage.held);
    free(stage.clip);
    return ok && flush_checked(out, "stdout", err) && stream_complete(record.failed, err);
}
