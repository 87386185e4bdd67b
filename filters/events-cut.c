// events-cut: an event list and its recordings to a short audio file per event.
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pool.h"
#include "review/cut.h"

static CutSettings settings = {.excerpts = {.context = 0.5, .max_length = 30},
                               .per_class = MAX_REVIEW_EVENTS};
static LabelOptions label_options;

static const Option options[] = {
    OPTION_TEXT('o', "output", "FOLDER", &settings.folder, "where the folder per class goes"),
    OPTION_INT('n', "count", "COUNT", &settings.per_class, 1, MAX_REVIEW_EVENTS,
               "new files per class, most confident first (default: all)"),
    OPTION_REAL(0, "max-length", "SECONDS", &settings.excerpts.max_length, 0.01,
                MAX_EXCERPT_SECONDS, "keep only this much of a longer event (default: 30)"),
    EXCERPT_OPTIONS(&settings.excerpts),
    LABEL_READ_OPTIONS(&label_options),
    {0},
};

static int run(ReviewInputs *inputs, const Command *command) {
    Error err;
    CutCounts counts;
    if (!review_inputs_read(inputs, command->operands, command->operand_count, &label_options,
                            &err) ||
        !review_inputs_find_recordings(inputs, &err))
        return report_failure(&err);
    if (!inputs->missing || inputs->missing < inputs->list.clips.count) {
        if (!cut_events(inputs, &settings, &counts, &err))
            return report_failure(&err);
        if (counts.earlier)
            report("%s: %d new, %d cut before, %d of those moved by their verdicts",
                   settings.folder, counts.written, counts.earlier, counts.moved);
        if (!inputs->missing)
            return counts.failed ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    review_inputs_fail_missing(inputs, &err);
    return report_failure(&err);
}

int main(int argc, char **argv) {
    Command command = {.name = "events-cut",
                       .synopsis = "-o folder [option ...] [events ...] [recordings ...]",
                       .summary =
                           "Write each event as a short WAV file, in a folder per class.\n"
                           "Move the wrong ones to other/, and give the folder to crnn-learn.",
                       .options = options};
    Error err;
    settings.excerpts.threads = usable_cores();
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!settings.folder || !*settings.folder)
        return report_usage("-o must name a folder");
    if (!label_options_check(&label_options, &err))
        return report_usage("%s", err.text);
    if (access(settings.folder, F_OK) == 0 && !is_folder(settings.folder)) {
        error_set(&err, "%s: not a folder", settings.folder);
        return report_failure(&err);
    }

    ReviewInputs inputs = {0};
    int status = run(&inputs, &command);
    review_inputs_free(&inputs);
    return status;
}
