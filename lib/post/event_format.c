#include "post/event_format.h"

#include <math.h>
#include <time.h>

#include "base/utf8.h"
#include "labels/fields.h"
#include "post/numbers.h"

const char *event_file_suffix(int format) {
    return (const char *[]){".tsv", ".txt", ".selections.txt", ".jsonl"}[format];
}

static void write_seconds(FILE *out, const char *before, double seconds) {
    char text[NUMBER_ROOM];
    fputs(before, out);
    fwrite(text, 1, put_seconds(text, seconds, 3) - text, out);
}

static void write_confidence(const EventTable *table, const char *before, const Detection *event) {
    char text[NUMBER_ROOM];
    if (!table->confidence)
        return;
    fputs(before, table->out);
    fwrite(text, 1, put_float(text, event->confidence) - text, table->out);
}

// ISO 8601 on the recorder's clock, so without a zone.
static void write_clock(const EventTable *table, const char *before, double seconds) {
    fputs(before, table->out);
    double milliseconds = round((table->start_time + seconds) * 1000);
    time_t whole = (time_t)floor(milliseconds / 1000);
    struct tm parts;
    char text[NUMBER_ROOM];
    if (table->has_start_time && gmtime_r(&whole, &parts) &&
        strftime(text, sizeof text, "%FT%T", &parts))
        fprintf(table->out, "%s.%03d", text, (int)(milliseconds - (double)whole * 1000));
}

// Audacity and Raven know no quoting.
static void write_on_one_line(FILE *out, const char *before, const char *text) {
    for (fputs(before, out); *text; text++) {
        if (*text == '\t' || *text == '\n' || *text == '\r')
            fputs(*text == '\t' ? "\\t" : *text == '\n' ? "\\n" : "\\r", out);
        else
            putc_unlocked(*text, out);
    }
}

// A byte that is not UTF-8 becomes a lone surrogate, as in Python's names for files.
static void write_json_text(FILE *out, const char *before, const char *text) {
    fputs(before, out);
    putc_unlocked('"', out);
    while (*text) {
        int length = utf8_length(text);
        if (!length || (unsigned char)*text < ' ') {
            fprintf(out, "\\u%s%02x", length ? "00" : "dc", (unsigned char)*text++);
            continue;
        }
        if (*text == '"' || *text == '\\')
            putc_unlocked('\\', out);
        while (length--)
            putc_unlocked(*text++, out);
    }
    putc_unlocked('"', out);
}

static void write_last_columns(const EventTable *table, const Detection *event) {
    write_confidence(table, "\t", event);
    if (table->clock) {
        write_clock(table, "\t", event->onset);
        write_clock(table, "\t", event->offset);
    }
}

static void write_tsv(const EventTable *table, const Detection *event, const char *label) {
    tsv_put(table->out, table->clip);
    write_seconds(table->out, "\t", event->onset);
    write_seconds(table->out, "\t", event->offset);
    fputc('\t', table->out);
    tsv_put(table->out, label);
    write_last_columns(table, event);
}

static void write_audacity(const EventTable *table, const Detection *event, const char *label) {
    write_seconds(table->out, "", event->onset);
    write_seconds(table->out, "\t", event->offset);
    if (table->names_clip)
        write_on_one_line(table->out, "\t", table->clip);
    write_on_one_line(table->out, table->names_clip ? ": " : "\t", label);
    write_confidence(table, " ", event);
    if (table->clock && table->has_start_time)
        write_clock(table, " ", event->onset);
}

static void write_raven(const EventTable *table, const Detection *event, const char *label) {
    fprintf(table->out, "%lld\tSpectrogram 1\t1", (long long)table->rows);
    write_seconds(table->out, "\t", table->elapsed + event->onset);
    write_seconds(table->out, "\t", table->elapsed + event->offset);
    fprintf(table->out, "\t0\t%ld", lround(table->high_hz));
    write_on_one_line(table->out, "\t", table->clip);
    write_seconds(table->out, "\t", event->onset);
    write_on_one_line(table->out, "\t", label);
    write_last_columns(table, event);
}

static void write_json(const EventTable *table, const Detection *event, const char *label) {
    write_json_text(table->out, "{\"type\":",
                    !table->live  ? "event"
                    : event->open ? "onset"
                                  : "offset");
    write_json_text(table->out, ",\"filename\":", table->clip);
    write_seconds(table->out, ",\"onset\":", event->onset);
    if (!event->open)
        write_seconds(table->out, ",\"offset\":", event->offset);
    write_json_text(table->out, ",\"event_label\":", label);
    write_confidence(table, ",\"confidence\":", event);
    if (table->has_start_time) {
        write_clock(table, ",\"onset_time\":\"", event->onset);
        if (!event->open)
            write_clock(table, "\",\"offset_time\":\"", event->offset);
        fputc('"', table->out);
    }
    fputc('}', table->out);
}

void event_table_head(EventTable *table) {
    table->rows = 0;
    table->elapsed = 0;
    if (table->format == FORMAT_TSV)
        fprintf(table->out, "filename\tonset\toffset\tevent_label%s%s\n",
                table->confidence ? "\tconfidence" : "",
                table->clock ? "\tonset_time\toffset_time" : "");
    if (table->format == FORMAT_RAVEN)
        fprintf(table->out,
                "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\t"
                "High Freq (Hz)\tBegin Path\tFile Offset (s)\tAnnotation%s%s\n",
                table->confidence ? "\tConfidence" : "",
                table->clock ? "\tOnset Time\tOffset Time" : "");
}

void event_table_row(EventTable *table, const Detection *event) {
    static void (*const WRITERS[])(const EventTable *, const Detection *, const char *) = {
        write_tsv, write_audacity, write_raven, write_json};
    if (event->open && table->format != FORMAT_JSONL)
        return;
    table->rows++;
    WRITERS[table->format](table, event, table->classes->items[event->label]);
    fputc('\n', table->out);
}
