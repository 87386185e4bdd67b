#include "post/event_format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/utf8.h"
#include "labels/clock.h"
#include "labels/fields.h"
#include "labels/label_track.h"
#include "labels/labels.h"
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
    *put_float(text, event->confidence) = '\0';
    fputs(before, table->out);
    bool is_faint = event->confidence >= 0 && event->confidence < SOFT_LABEL_CUT;
    if (table->format == FORMAT_TSV && is_faint && !strchr(text, 'e') &&
        strlen(text) < strlen("0.") + FAINT_DETECTION_DECIMALS)
        fprintf(table->out, "%.*f", FAINT_DETECTION_DECIMALS, strtod(text, NULL));
    else
        fputs(text, table->out);
}

static void write_onset_time(const EventTable *table, const char *before, const Detection *event) {
    fputs(before, table->out);
    if (table->times.count)
        fputs(clock_format(clip_clock_onset(&table->times, event->onset)).text, table->out);
}

static void write_offset_time(const EventTable *table, const char *before, const Detection *event) {
    fputs(before, table->out);
    if (table->times.count)
        fputs(clock_format(clip_clock_offset(&table->times, event->onset, event->offset)).text,
              table->out);
}

// Audacity and Raven know no quoting, so tabs and line breaks become escapes.
static void write_on_one_line(FILE *out, const char *text, bool doubles_quotes) {
    for (; *text; text++) {
        const char *escape = doubles_quotes && *text == '"' ? "\"\"" : line_escape(*text);
        if (escape)
            fputs(escape, out);
        else
            putc_unlocked(*text, out);
    }
}

// A tab and a field for those two programs: "CLIP: TEXT", or TEXT if `clip` is NULL. Only a field
// that would pass for a quoted one gets quotes.
static void write_field(FILE *out, const char *clip, const char *text, bool ends_field) {
    const char *first = clip ? clip : text;
    bool is_quoted = ends_field && *first == '"' && *text && text[strlen(text) - 1] == '"';
    fputs(is_quoted ? "\t\"" : needs_apostrophe(first) ? "\t'" : "\t", out);
    if (clip) {
        write_on_one_line(out, clip, is_quoted);
        fputs(": ", out);
    }
    write_on_one_line(out, text, is_quoted);
    if (is_quoted)
        putc_unlocked('"', out);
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
        write_onset_time(table, "\t", event);
        write_offset_time(table, "\t", event);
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

// With two decimals or more and no exponent, as labels/label_track.h asks.
static void write_track_confidence(FILE *out, float confidence) {
    char text[NUMBER_ROOM];
    *put_float(text, confidence) = '\0';
    if (strchr(text, 'e'))
        fprintf(out, " %.12f", confidence);
    else if (strlen(text) < strlen("0.00"))
        fprintf(out, " %.2f", confidence);
    else
        fprintf(out, " %s", text);
}

static void write_audacity(const EventTable *table, const Detection *event, const char *label) {
    bool has_clock = table->clock && table->times.count;
    bool is_fraction = event->confidence >= 0 && event->confidence <= 1;
    bool has_confidence = table->confidence && is_fraction;
    write_seconds(table->out, "", event->onset);
    write_seconds(table->out, "\t", event->offset);
    write_field(table->out, table->names_clip ? table->clip : NULL, label,
                !has_confidence && !has_clock);
    if (has_confidence)
        write_track_confidence(table->out, event->confidence);
    else if (track_class_looks_scored(label))
        putc_unlocked('.', table->out); // class names match with or without a final full stop
    if (has_clock)
        write_onset_time(table, " ", event);
    if (table->names_clip && track_needs_clip_field(table->clip))
        write_field(table->out, NULL, table->clip, true);
    if (!is_fraction)
        write_confidence(table, "\t", event);
}

static double whole_milliseconds(double seconds) {
    return rint(seconds * 1000) / 1000;
}

// Each term is rounded, so that End Time - Begin Time is the length that the other formats give.
static void write_raven(const EventTable *table, const Detection *event, const char *label) {
    double elapsed = whole_milliseconds(table->elapsed);
    fprintf(table->out, "%lld\tSpectrogram 1\t%d", (long long)table->rows,
            table->channel ? table->channel : 1);
    write_seconds(table->out, "\t", elapsed + whole_milliseconds(event->onset));
    write_seconds(table->out, "\t", elapsed + whole_milliseconds(event->offset));
    fprintf(table->out, "\t0\t%ld", (long)table->high_hz);
    write_field(table->out, NULL, table->path ? table->path : table->clip, true);
    write_seconds(table->out, "\t", event->onset);
    write_field(table->out, NULL, label, true);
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
    if (table->times.count) {
        write_onset_time(table, ",\"onset_time\":\"", event);
        if (!event->open)
            write_offset_time(table, "\",\"offset_time\":\"", event);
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

void event_table_status(const EventTable *table, const Status *status) {
    if (table->format != FORMAT_JSONL)
        return;
    write_json_text(table->out, "{\"type\":\"source\",\"filename\":", table->clip);
    write_json_text(table->out,
                    ",\"state\":", choice_name(SOURCE_STATE_CHOICES, status->state).text);
    write_seconds(table->out, ",\"position\":", status->position);
    if (table->times.count) {
        double time =
            status->has_time ? status->time : clip_clock_onset(&table->times, status->position);
        write_json_text(table->out, ",\"time\":", clock_format(time).text);
    }
    fputs("}\n", table->out);
}
