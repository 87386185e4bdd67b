// Log-mel frames of a folder per class to a model that also knows those classes.
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "kernel/variant.h"
#include "learn/learn.h"

static bool check_files(const Command *command, const LearnOptions *options, Error *err) {
    const char *inputs[] = {options->strong, options->weak, options->counter_examples};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        if (!input_note(inputs[i], err))
            return false;
    return inputs_note(command->operands, command->operand_count, err) &&
           output_reserve(options->output, FILE_DERIVED, err);
}

int main(int argc, char **argv) {
    LearnOptions settings = {.base = "mpr.bin"};
    int threads = usable_cores();
    const Option options[] = {
        OPTION_TEXT('m', "model", "BASE", &settings.base,
                    "the model to add classes to (default: mpr.bin)"),
        OPTION_TEXT('o', "output", "MODEL", &settings.output, "the file to write"),
        OPTION_TEXT('s', "strong", "TABLE", &settings.strong,
                    "take classes from timed labels or verdicts, not from folders"),
        OPTION_TEXT('w', "weak", "TABLE", &settings.weak,
                    "take classes from tags per clip, not from folders"),
        LABEL_READ_OPTIONS(&settings.labels),
        OPTION_TEXT(0, "counter-examples", "FILE", &settings.counter_examples,
                    "stored counter-examples (default: those shipped for the base, if any)"),
        OPTION_FLAG(0, "store", &settings.saves_counter_examples,
                    "write the clips as a file for --counter-examples, in place of a model"),
        OPTION_THREADS(&threads),
        {0},
    };
    Command command = {"crnn-learn", "[option ...] -o model [stream ...]",
                       "Teaches a model new classes, or corrects its own, from a folder of clips "
                       "per class.",
                       .options = options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    Error err;
    if (!settings.output || strcmp(settings.output, "-") == 0)
        return report_usage("name the file to write with -o");
    if (settings.saves_counter_examples &&
        (settings.strong || settings.weak || settings.counter_examples))
        return report_usage("--store takes neither labels nor --counter-examples");
    if (!label_options_check(&settings.labels, &err))
        return report_usage("%s", err.text);

    Pool *pool = NULL;
    StreamReader *reader = NULL;
    if (variant_from_environment(&err) && check_files(&command, &settings, &err))
        pool = pool_create(threads, &err);
    if (pool)
        reader = stream_open(command.operands, command.operand_count, KIND_LOGMEL, &err);
    const bool ok = reader && learn(&settings, reader, pool, stdout, &err);
    stream_close(reader);
    pool_free(pool);
    return ok ? EXIT_SUCCESS : report_failure(&err);
}
