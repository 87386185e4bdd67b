#include "text/from_text.h"

#include <math.h>

#include "base/memory.h"
#include "text/assembler.h"
#include "text/meta.h"
#include "text/period.h"

// Rows wait for the frame period to be found, up to these counts.
enum { MAX_EARLY_ROWS = 1 << 16, MAX_EARLY_VALUES = 1 << 20 };

typedef struct {
    const TextHints *hints;
    int fd;
    Header header; // its width is 0 until it is known, and its hop until the period is
    Assembler assembler;
    Rows rows;
    bool fitted;    // this file's columns are tied to the header
    bool needs_end; // a header line has come, and no end line yet
    Packer packed;
    RecordStore store;
    Row *early;
    Tick *ticks; // one per early row
    size_t early_count, early_capacity, tick_capacity;
} Stage;

static bool take_header_line(Stage *stage, Error *err) {
    if (stage->needs_end)
        return FAIL(err, "the table before this header is cut short: it has no end line");
    stage->needs_end = true;
    const Value *map = &stage->store.document.root;
    if (!stage->header.width)
        return header_unpack(map, &stage->header, err) &&
               assembler_start(&stage->assembler, &stage->header, stage->fd, err);
    Header header;
    bool ok =
        header_unpack(map, &header, err) && (header_match(&header, &stage->header, err) ||
                                             FAIL_IN(err, "does not match the table before it"));
    header_free(&header);
    return ok;
}

static bool take_comment(void *context, const char *line, Error *err) {
    Stage *stage = context;
    Record record;
    int frame_count;
    if (!is_meta_line(line))
        return true;
    if (!meta_parse(line, &stage->packed, &stage->store.document, &frame_count, err))
        return false;
    if (is_header(&stage->store.document.root))
        return take_header_line(stage, err);
    if (!stage->needs_end || !stage->assembler.writer)
        return FAIL(err, "a record without the header line before it");
    if (!record_unpack(&stage->store, stage->header.width, &record, err))
        return false;
    stage->needs_end = record.type != RECORD_END;
    return assembler_record(&stage->assembler, &record, frame_count, err);
}

static bool take_model_settings(Header *header, const TextHints *hints, Error *err) {
    int count = hints->classes->count;
    const Profile *raw = profiles_find(hints->profiles, RAW_PROFILE);
    if (raw && !(header->decisions = allocate(count, sizeof *header->decisions, err)))
        return false;
    for (int c = 0; raw && c < count; c++)
        header->decisions[c] = raw->classes[c].decision;
    header->width = count;
    return names_copy(&header->classes, hints->classes, err) &&
           profiles_copy(&header->profiles, hints->profiles, count, err);
}

static bool guess_header(Stage *stage, Error *err) {
    const TextHints *hints = stage->hints;
    Header *header = &stage->header;
    header->kind = hints->kind != KIND_ANY           ? hints->kind
                   : rows_are_numbered(&stage->rows) ? KIND_LOGMEL
                                                     : KIND_POSTERIOR;
    header->width = stage->rows.headings.count;
    header->has_front_end = hints->front_end && header->kind != KIND_AUDIO;
    if (header->has_front_end) {
        header->front_end = *hints->front_end;
        header->rate = hints->front_end->rate;
        header->hop = hints->front_end->hop * (header->kind == KIND_LOGMEL ? 1 : hints->stride);
        if (header->kind == KIND_LOGMEL)
            header->width = hints->front_end->bands;
        else
            header->lead = hints->lead * hints->front_end->hop;
    }
    if (header->kind != KIND_POSTERIOR)
        return true;
    return hints->classes ? take_model_settings(header, hints, err)
                          : names_copy(&header->classes, &stage->rows.headings, err);
}

static bool fit_columns(Stage *stage, Error *err) {
    const Header *header = &stage->header;
    stage->fitted = true;
    if (!header->width && !guess_header(stage, err))
        return false;
    if (stage->rows.headings.count != header->width)
        return FAIL(err, "%s: %d columns of values, not %d", stage->rows.path,
                    stage->rows.headings.count, header->width);
    return header->kind != KIND_POSTERIOR || rows_order(&stage->rows, &header->classes, err);
}

static bool pass_row(Stage *stage, const Row *row, Error *err) {
    return assembler_row(&stage->assembler, row, err) ||
           FAIL_IN(err, "%s:%d", stage->rows.path, row->line);
}

// When the second frame starts, if the first is longer than the second, as a tagger's is; else 0.
static double end_of_long_first_frame(const Stage *stage) {
    for (size_t i = 2; i < stage->early_count; i++) {
        if (stage->ticks[i].frame != 2)
            continue;
        const Row *rows = &stage->early[i - 2];
        double second = rows[2].onset - rows[1].onset, slack = fmax(0.002, second / 10);
        bool is_whole = fabs(rows[0].offset - rows[1].onset) < slack;
        return is_whole && rows[1].onset > second + slack ? rows[1].onset : 0;
    }
    return 0;
}

// A clip's last offset may be cut short, so an offset counts only where there is nothing else.
static bool fit_period(Stage *stage, Error *err) {
    Header *header = &stage->header;
    double origin = end_of_long_first_frame(stage);
    int skipped = origin > 0;
    size_t count = 0;
    for (size_t i = 0; i < stage->early_count; i++) {
        Tick tick = stage->ticks[i];
        if (tick.frame > skipped)
            stage->ticks[count++] = (Tick){tick.frame - skipped, tick.seconds - origin};
    }
    if (!count && stage->early_count)
        stage->ticks[count++] = (Tick){1, stage->early[0].offset - stage->early[0].onset};
    if (!period_fit(stage->ticks, count, header, err))
        return FAIL_IN(err, "%s", stage->rows.path);
    if (skipped)
        header->lead = (int)fmin(fmax(0, round(origin * header->rate) - header->hop), MAX_HOP);
    return true;
}

static bool start_stream(Stage *stage, Error *err) {
    if ((!stage->header.hop && !fit_period(stage, err)) ||
        !assembler_start(&stage->assembler, &stage->header, stage->fd, err))
        return false;
    for (size_t i = 0; i < stage->early_count; i++)
        if (!pass_row(stage, &stage->early[i], err))
            return false;
    return true;
}

static bool hold_row(Stage *stage, Row row, Error *err) {
    size_t at = stage->early_count, size = stage->header.width * sizeof *row.values;
    if (!RESERVE(stage->early, stage->early_capacity, at + 1, err) ||
        !RESERVE(stage->ticks, stage->tick_capacity, at + 1, err))
        return false;
    char *copy = allocate(size + strlen(row.clip) + 1, 1, err);
    if (!copy)
        return false;
    row.values = memcpy(copy, row.values, size);
    row.clip = memcpy(copy + size, row.clip, strlen(row.clip) + 1);
    bool follows = at > 0 && strcmp(row.clip, stage->early[at - 1].clip) == 0;
    stage->ticks[at] = (Tick){follows ? stage->ticks[at - 1].frame + 1 : 0, row.onset};
    stage->early[stage->early_count++] = row;
    return (!stage->header.hop && at < MAX_EARLY_ROWS &&
            at * stage->header.width < MAX_EARLY_VALUES) ||
           start_stream(stage, err);
}

static bool read_table(Stage *stage, const char *path, Error *err) {
    stage->fitted = false;
    if (!rows_open(&stage->rows, path, take_comment, stage, err))
        return false;
    for (bool found = true; found;) {
        Row row;
        if (!table_next(stage->rows.table, &found, err) ||
            (!stage->fitted && !fit_columns(stage, err)))
            return false;
        if (found &&
            !(rows_parse(&stage->rows, &row, err) &&
              (stage->assembler.writer ? pass_row(stage, &row, err) : hold_row(stage, row, err))))
            return false;
    }
    if (stage->needs_end)
        return FAIL(err, "%s: the table is cut short: it has no end line", stage->rows.path);
    return (stage->assembler.writer || start_stream(stage, err)) &&
           assembler_break(&stage->assembler, err);
}

bool stream_from_text(char *const *paths, int path_count, const TextHints *hints, int fd,
                      Error *err) {
    Stage stage = {.hints = hints, .fd = fd};
    packer_init(&stage.packed);
    record_store_init(&stage.store);
    bool ok = true;
    for (int i = 0; ok && i < MAX(path_count, 1); i++) {
        ok = read_table(&stage, path_count ? paths[i] : "-", err);
        rows_close(&stage.rows);
    }
    ok = ok && assembler_finish(&stage.assembler, err);
    for (size_t i = 0; i < stage.early_count; i++)
        free((void *)stage.early[i].values);
    free(stage.early);
    free(stage.ticks);
    assembler_free(&stage.assembler);
    header_free(&stage.header);
    packer_free(&stage.packed);
    record_store_free(&stage.store);
    return ok;
}
