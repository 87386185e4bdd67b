#include "learn/stored.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "stream/writer.h"

static const char *const SHIPPED[] = {"mpr.counter", "home.counter", "yamnet.counter"};
enum { MAX_STORED_ROWS = 2048 };
// Of the probe's squared length. It allows for rounding, but not for other weights.
static const double PROBE_TOLERANCE = 1e-3;

static bool is_probe(const Rows *rows, const float *values) {
    double distance = 0, length = 0;
    for (int i = 0; i < rows->features.width; i++) {
        const double difference = values[i] - rows->probe[i];
        distance += difference * difference;
        length += (double)rows->probe[i] * rows->probe[i];
    }
    return distance <= PROBE_TOLERANCE * length;
}

static bool read_rows(Rows *rows, StreamReader *reader, bool *suits, Error *err) {
    // A model that has learned since has more classes, and so longer rows.
    const int width = stream_header(reader)->width;
    *suits = false;
    if (width < rows->features.width || width > rows->stride)
        return true;
    int count = 0;
    for (Record record = {0}; record.type != RECORD_END;) {
        if (!stream_read(reader, &record, err))
            return false;
        for (int i = 0; record.type == RECORD_FRAMES && i < record.frame_count; i++, count++) {
            if (count > MAX_STORED_ROWS)
                return FAIL(err, "%s: more than %d rows", stream_path(reader), MAX_STORED_ROWS);
            if (count == 0 && !(*suits = is_probe(rows, record.values)))
                return true;
            if (count > 0 && !rows_add_stored(rows, record.values + (size_t)i * width, width, err))
                return false;
        }
    }
    return true;
}

static bool read_file(Rows *rows, char *path, bool *suits, Error *err) {
    StreamReader *reader = stream_open(&path, 1, KIND_EMBEDDING, err);
    const bool ok = reader && read_rows(rows, reader, suits, err);
    stream_close(reader);
    return ok;
}

bool stored_add(Rows *rows, const char *name, const char **used, Error *err) {
    bool ok = true, suits = false;
    *used = NULL;
    for (size_t i = 0; ok && !suits && i < (name ? 1 : COUNT_OF(SHIPPED)); i++) {
        char *path = name ? copy_text(name, err) : model_locate(SHIPPED[i], err);
        ok = path ? read_file(rows, path, &suits, err) : !name;
        if (suits)
            *used = name ? name : SHIPPED[i];
        free(path);
    }
    if (ok && name && !suits)
        return FAIL(err, "%s: these counter-examples were not made with this model", name);
    return ok;
}

// Keeps 8 bits of each value, which is enough, and lets the file compress to less than half.
static bool write_row(StreamWriter *writer, const float *row, int width, float *rounded,
                      Error *err) {
    for (int i = 0; i < width; i++) {
        uint32_t bits;
        memcpy(&bits, &row[i], sizeof bits);
        bits = (bits + 0x8000) & 0xffff0000;
        memcpy(&rounded[i], &bits, sizeof bits);
    }
    return stream_write_frames(writer, rounded, 1, err);
}

// The row where the base is surest of any class.
static const float *best_row(const Rows *rows, const Segment *segment) {
    const float *best = row_features(rows, segment->first);
    float highest = -INFINITY;
    for (int row = segment->first; row < segment->first + segment->count; row++) {
        const float *values = row_features(rows, row);
        for (int i = rows->features.width; i < rows->stride; i++) {
            best = values[i] > highest ? values : best;
            highest = MAX(highest, values[i]);
        }
    }
    return best;
}

static bool write_clip(StreamWriter *writer, const Rows *rows, bool probe, float *scratch,
                       Error *err) {
    const int count = probe ? 1 : rows->segment_count;
    const Record start = {.type = RECORD_CLIP_START, .clip.name = probe ? "probe" : "rows"};
    if (!stream_write(writer, &start, err))
        return false;
    for (int i = 0; i < count; i++) {
        const float *row = probe ? rows->probe : best_row(rows, &rows->segments[i]);
        if (!write_row(writer, row, rows->stride, scratch, err))
            return false;
    }
    const Record end = {.type = RECORD_CLIP_END, .whole = true, .duration = count};
    return stream_write(writer, &end, err);
}

bool stored_save(const Rows *rows, const char *path, Error *err) {
    const Header header = {KIND_EMBEDDING, rows->stride, .hop = 1, .rate = 1};
    OutputFile file;
    if (!output_open(&file, path, err))
        return false;
    float *scratch = allocate_floats(header.width, err);
    StreamWriter *writer = scratch ? stream_create(fileno(file.stream), &header, err) : NULL;
    bool ok = writer && write_clip(writer, rows, true, scratch, err);
    ok = ok && write_clip(writer, rows, false, scratch, err);
    ok = ok && stream_write(writer, &(Record){.type = RECORD_END}, err);
    stream_writer_free(writer);
    free(scratch);
    if (ok)
        return output_commit(&file, err);
    output_discard(&file);
    return false;
}
