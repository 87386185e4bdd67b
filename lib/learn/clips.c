#include "learn/clips.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

static bool start_clip(Clips *clips, const ClipStart *start, Error *err) {
    if (!RESERVE(clips->items, clips->capacity, clips->names.count + 1, err))
        return false;
    clips->items[clips->names.count] = (StoredClip){.start = clips->value_count};
    if (names_add(&clips->names, start->name, err) < 0)
        return false;
    return audio_paths_set(&clips->audio, clips->names.count - 1, start->source_path, err);
}

static bool take_record(Clips *clips, const Record *record, int spool, Error *err) {
    if (record->type == RECORD_CLIP_START)
        return start_clip(clips, &record->clip, err);
    if (record->type == RECORD_CLIP_END)
        clips->items[clips->names.count - 1].duration = record->duration;
    if (record->type != RECORD_FRAMES)
        return true;
    const size_t count = record_value_count(record, clips->width);
    clips->items[clips->names.count - 1].frames += record->frame_count;
    clips->value_count += count;
    return spool_write(spool, record->values, count * sizeof(float), err);
}

static bool read_records(Clips *clips, StreamReader *reader, int spool, Error *err) {
    Record record;
    do {
        if (!stream_read(reader, &record, err) || !take_record(clips, &record, spool, err))
            return false;
    } while (record.type != RECORD_END);
    if (!stream_complete(record.failed, err))
        return false;
    if (!clips->value_count)
        return FAIL(err, "%s: the stream holds no sound to learn from", stream_path(reader));
    void *values = mmap(NULL, clips->value_count * sizeof(float), PROT_READ, MAP_SHARED, spool, 0);
    if (values == MAP_FAILED)
        return FAIL_ERRNO(err, "the temporary file");
    clips->values = values;
    return true;
}

bool clips_read(Clips *clips, StreamReader *reader, Error *err) {
    *clips = (Clips){.width = stream_header(reader)->width};
    const int spool = spool_open(err);
    if (spool < 0)
        return false;
    const bool ok = read_records(clips, reader, spool, err);
    close(spool);
    return ok;
}

void clips_free(Clips *clips) {
    audio_paths_free(&clips->audio);
    if (clips->values)
        munmap(clips->values, clips->value_count * sizeof(float));
    names_free(&clips->names);
    free(clips->items);
}
