// posterior-plot: spectrogram, posteriors, events and references on one time axis.
#include <math.h>

#include "base/file.h"
#include "labels/labels.h"
#include "plot/figure.h"
#include "stream/reader.h"

static Timeline timeline = {.seconds = {0, INFINITY}, .threshold = NAN};
static TextList classes, event_lists, names;
static const char *references, *output = "-";

static const Option options[] = {
    OPTION_TEXT('r', "references", "STRONG", &references, "strong labels, as a table or a folder"),
    OPTION_TEXTS('e', "events", "EVENTS", &event_lists,
                 "one more system, as an event list (repeatable)"),
    OPTION_TEXTS('n', "name", "NAME", &names, "the next system's name in the legend (repeatable)"),
    OPTION_TEXT(0, "clip", "NAME", &timeline.wanted, "the clip to draw (default: the first)"),
    OPTION_TEXTS('c', "class", "CLASS", &classes, "draw only this class (repeatable)"),
    OPTION_REAL(0, "from", "SECONDS", &timeline.seconds.low, 0, MAX_LABEL_SECONDS,
                "draw from this time (default: 0)"),
    OPTION_REAL(0, "to", "SECONDS", &timeline.seconds.high, 0, MAX_LABEL_SECONDS,
                "draw up to this time (default: the end)"),
    OPTION_REAL('t', "threshold", "SCORE", &timeline.threshold, 0, 1,
                "draw events at this threshold (default: each stream's own)"),
    OPTION_TEXT('o', "output", "FILE", &output, "write the SVG here (default: stdout)"),
    LABEL_READ_OPTIONS(&timeline.label_options),
    {0},
};

static bool reserve_output(const Command *command, Error *err) {
    return inputs_note(command->operands, command->operand_count, err) &&
           inputs_note((char *const *)event_lists.items, event_lists.count, err) &&
           input_note(references, err) && output_reserve(output, FILE_DERIVED, err);
}

static bool gather(const Command *command, Error *err) {
    bool ok = command->operand_count || timeline_add_stream(&timeline, "-", err);
    for (int i = 0; ok && i < command->operand_count; i++)
        ok = timeline_add_stream(&timeline, command->operands[i], err);
    for (int i = 0; ok && i < event_lists.count; i++)
        ok = timeline_add_events(&timeline, event_lists.items[i], false, err);
    for (int i = 0; i < names.count && i < timeline.system_count; i++)
        timeline.systems[i].name = names.items[i];
    return ok && (!references || timeline_add_events(&timeline, references, true, err));
}

static bool draw(Error *err) {
    OutputFile file;
    if (!output_open(&file, output, err))
        return false;
    int rows;
    if (!figure_draw(file.stream, &timeline, &classes, &rows, err)) {
        output_discard(&file);
        return false;
    }
    if (!timeline.wanted && timeline.clips.count > 1)
        report("drew the first of %d clips; --clip picks another", timeline.clips.count);
    if (!classes.count && rows < timeline.classes.count)
        report("drew the %d most active of %d classes; --class picks others", rows,
               timeline.classes.count);
    return output_commit(&file, err);
}

int main(int argc, char **argv) {
    Command command = {
        .name = "posterior-plot",
        .synopsis = "[-r references] [--clip name] [option ...] [file ...]",
        .summary = "Draw a clip as SVG, from a log-mel stream and a posterior stream per system.",
        .options = options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (timeline.seconds.low >= timeline.seconds.high)
        return report_usage("--from must lie before --to");
    Error err;
    if (!label_options_check(&timeline.label_options, &err))
        return report_usage("%s", err.text);
    bool ok = reserve_output(&command, &err) && gather(&command, &err) && draw(&err) &&
              stream_complete(timeline.failed, &err);
    timeline_free(&timeline);
    return ok ? 0 : report_failure(&err);
}
