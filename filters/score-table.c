// Gathers the scores of several runs into a table or a chart.
#include "base/file.h"
#include "base/memory.h"
#include "base/options.h"
#include "plot/runs.h"
#include "score/runs_table.h"

static const char *const USUAL[] = {"collar_f1", "psds1", "psds2"};

static bool gather(const Command *command, const TextList *wanted, Runs *runs, Names *figures,
                   Error *err) {
    const char *const *names = wanted->count ? wanted->items : USUAL;
    for (int i = 0; i < (wanted->count ? wanted->count : (int)COUNT_OF(USUAL)); i++)
        if (names_add(figures, names[i], err) < 0)
            return false;
    for (int i = 0; i < command->operand_count; i++)
        if (!runs_add(runs, command->operands[i], err))
            return false;
    return true;
}

static bool print_table(Runs *runs, const Names *figures, bool per_class, const char *versus,
                        Error *err) {
    int baseline = versus ? names_find(&runs->systems, versus) : -1;
    if (versus && baseline < 0)
        return FAIL(err, "--versus: no system is named \"%s\"", versus);
    return (!versus || runs_subtract(runs, baseline, err)) &&
           runs_print(stdout, runs, figures, per_class, baseline, err);
}

int main(int argc, char **argv) {
    TextList wanted = {0};
    bool per_class = false, svg = false;
    const char *versus = NULL;
    const Option options[] = {
        OPTION_FLAG('c', "per-class", &per_class, "add a row for each class"),
        OPTION_TEXTS('f', "figure", "NAME", &wanted,
                     "a figure to show; repeatable (default: collar_f1, psds1, psds2)"),
        OPTION_TEXT(0, "versus", "SYSTEM", &versus,
                    "show differences from this system's runs, with 95% intervals"),
        OPTION_FLAG(0, "svg", &svg, "draw bar charts instead of the table"),
        {0}};
    Command command = {.name = "score-table",
                       .synopsis = "[-c | --svg] [-f NAME] [--versus SYSTEM] SYSTEM=SCORES ...",
                       .summary = "Tabulate the mean and deviation of each system's runs.",
                       .options = options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!command.operand_count)
        return report_usage("name the files that psds-score wrote");
    if (per_class && svg)
        return report_usage("--svg does not draw classes; name one, as in -f collar_f1/Dog");
    if (versus && svg)
        return report_usage("--svg does not draw the differences of --versus");

    Runs runs = {0};
    Names figures = {0};
    Error err;
    bool ok = gather(&command, &wanted, &runs, &figures, &err) &&
              (svg ? plot_runs(stdout, &runs, &figures, &err)
                   : print_table(&runs, &figures, per_class, versus, &err)) &&
              flush_checked(stdout, "stdout", &err);
    runs_free(&runs);
    names_free(&figures);
    return ok ? EXIT_SUCCESS : report_failure(&err);
}
