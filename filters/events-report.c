// events-report: an event list to one HTML page for looking, listening and reviewing.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pool.h"
#include "review/page.h"
#include "review/totals.h"

static ExcerptSettings excerpts = {.context = 0.5, .max_length = 10};
static LabelOptions label_options;
static const char *page, *totals;
static double sound_megabytes = 32;

static const Option options[] = {
    OPTION_TEXT('o', "output", "PAGE.html", &page, "the page to write (default: stdout)"),
    OPTION_TEXT('t', "totals", "TABLE", &totals,
                "write totals per hour and class as TSV; without -o, no page"),
    OPTION_REAL(0, "audio", "MB", &sound_megabytes, 0, 400,
                "sound inside the page; other events play from the recordings (default: 32)"),
    EXCERPT_OPTIONS(&excerpts),
    LABEL_READ_OPTIONS(&label_options),
    OPTION_FORCE,
    {0},
};

static bool write_totals(const EventList *list, Error *err) {
    OutputFile file;
    if (!output_open(&file, totals, err))
        return false;
    if (totals_write(list, file.stream, err))
        return output_commit(&file, err);
    output_discard(&file);
    return false;
}

// *failed counts the recordings that could not be read.
static bool write_page(const ReviewInputs *inputs, int *failed, Error *err) {
    OutputFile file = {0};
    Preview *previews = previews_make(inputs, &excerpts, sound_megabytes, failed, err);
    bool ok = false;
    if (!previews || !output_open(&file, page, err))
        goto done;
    if (page_write(inputs, previews, &excerpts, output_is_direct(page) ? NULL : page, file.stream,
                   err))
        ok = output_commit(&file, err);
done:
    output_discard(&file);
    previews_free(previews, inputs->list.count);
    return ok;
}

static int run(ReviewInputs *inputs, const Command *command) {
    Error err;
    int failed = 0;
    if (!inputs_note(command->operands, command->operand_count, &err) ||
        !output_reserve(page, FILE_DERIVED, &err) || !output_reserve(totals, FILE_EDITABLE, &err))
        return report_failure(&err);
    if (!review_inputs_read(inputs, command->operands, command->operand_count, &label_options,
                            &err))
        return report_failure(&err);
    if (page && !review_inputs_find_recordings(inputs, &err))
        return report_failure(&err);
    if (totals && !write_totals(&inputs->list, &err))
        return report_failure(&err);
    if (page && !write_page(inputs, &failed, &err))
        return report_failure(&err);
    if (inputs->missing) {
        review_inputs_fail_missing(inputs, &err);
        report("%s; the page shows those events without sound", err.text);
    }
    // A list alone makes a whole page, so only recordings that were named must be there.
    return failed || (inputs->missing && inputs->audio.count) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    Command command = {.name = "events-report",
                       .synopsis = "[-o page.html] [option ...] [events ...] [recordings ...]",
                       .summary = "Write one HTML page with a timeline, totals, and each event to "
                                  "see, hear and review.\nIt needs no server or network.",
                       .options = options};
    Error err;
    excerpts.threads = usable_cores();
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!label_options_check(&label_options, &err))
        return report_usage("%s", err.text);
    if (!page && !totals && isatty(STDOUT_FILENO))
        return report_usage("will not write a page to a terminal: name one with -o");
    if (!page && !totals)
        page = "-";

    ReviewInputs inputs = {0};
    int status = run(&inputs, &command);
    review_inputs_free(&inputs);
    return status;
}
