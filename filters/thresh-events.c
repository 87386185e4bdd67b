// thresh-events: posteriors to event lists.
#include <stdlib.h>

#include "post/choose.h"
#include "post/class_option.h"
#include "post/event_format.h"
#include "post/event_stream.h"
#include "post/settings_table.h"

static void without_hysteresis(ClassSettings *settings) {
    settings->decision.release = settings->decision.threshold;
}

enum { THRESHOLD, RELEASE, MERGE_GAP, MIN_DURATION };
static ClassOption per_class[] = {
    CLASS_OPTION("threshold", decision.threshold, 0, 1, without_hysteresis),
    CLASS_OPTION("release", decision.release, 0, 1, NULL),
    CLASS_OPTION("merge-gap", decision.merge_gap, 0, MAX_SMOOTHING_SECONDS, NULL),
    CLASS_OPTION("min-duration", decision.min_duration, 0, MAX_SMOOTHING_SECONDS, NULL),
    {0},
};
static EventOutput output;
static const char *table;

static const Option options[] = {
    OPTION_TEXTS('t', "threshold", "SCORE", &per_class[THRESHOLD].given,
                 "an event needs a score above this"),
    OPTION_TEXTS(0, "release", "SCORE", &per_class[RELEASE].given,
                 "hysteresis: it extends while above this"),
    OPTION_TEXTS(0, "merge-gap", "SECONDS", &per_class[MERGE_GAP].given,
                 "join events across gaps up to this long"),
    OPTION_TEXTS(0, "min-duration", "SECONDS", &per_class[MIN_DURATION].given,
                 "drop shorter events"),
    OPTION_TEXT('s', "settings", "TABLE", &table, "per-class settings, as from posterior-tune"),
    OPTION_CHOICE('f', "format", FORMAT_CHOICES, &output.format, "output format (default: tsv)"),
    OPTION_FLAG('c', "confidence", &output.confidence, "add each event's mean score"),
    OPTION_FLAG(0, "clock", &output.clock, "add clock times even if the first clip has none"),
    OPTION_TEXT('o', "output", "FOLDER", &output.folder, "write a file per clip"),
    {0},
};

static int run(StreamReader *reader, ClassSettings *settings) {
    const Names *classes = &stream_header(reader)->classes;
    Error err;
    if (table && !settings_table_read(table, classes, settings, &err))
        return report_failure(&err);
    if (!class_options_apply(per_class, classes, settings, &err))
        return report_usage("%s", err.text);
    for (int c = 0; c < classes->count; c++)
        if (!decision_check(&settings[c].decision, &err))
            return report_usage("%s: %s", classes->items[c], err.text);
    return write_events(reader, settings, &output, stdout, &err) ? 0 : report_failure(&err);
}

int main(int argc, char **argv) {
    Command command = {.name = "thresh-events",
                       .synopsis = "[-t threshold] [-f format] [option ...] [file ...]",
                       .summary =
                           "Turn posteriors into events. Settings default to those in the stream.\n"
                           "Each number may be per class: 0.5,Dog=0.3 or one for each, in order.",
                       .options = options};
    Error err;
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!class_options_apply(per_class, NULL, NULL, &err))
        return report_usage("%s", err.text);

    StreamReader *reader =
        stream_open(command.operands, command.operand_count, KIND_POSTERIOR, &err);
    ClassSettings *settings = reader ? settings_as_they_are(stream_header(reader), &err) : NULL;
    int status = settings ? run(reader, settings) : report_failure(&err);
    free(settings);
    stream_close(reader);
    return status;
}
