// Trains a model on log-mel streams and labels.
#include <stdlib.h>

#include "base/file.h"
#include "base/pool.h"
#include "cli/process.h"
#include "kernel/variant.h"
#include "train/run.h"

static bool only_print_recipe;

static int train(const Command *command, const TextList *recipes, TrainJob *job, Recipe *recipe) {
    Error err;
    if (!job->output && !only_print_recipe)
        return report_usage("-o MODEL is required");
    if (job->data.class_map && job->data.soft_streams.count == 0)
        return report_usage("--class-map is for --soft; for label files, give --label-map");
    for (int i = 0; i < recipes->count; i++)
        if (!recipe_read(recipe, recipes->items[i], command, &err))
            return report_failure(&err);
    if (!recipe_complete(recipe, &err) || !label_options_check(&job->data.label_options, &err))
        return report_usage("%s", err.text);
    if (only_print_recipe)
        return recipe_print(recipe, stdout, &err) ? EXIT_SUCCESS : report_failure(&err);
    job->data.streams = command->operands;
    job->data.stream_count = command->operand_count;
    if (variant_from_environment(&err) && train_run(job, recipe, &err))
        return EXIT_SUCCESS;
    int status = report_failure(&err);
    process_end_if_stopped();
    return status;
}

int main(int argc, char **argv) {
    Recipe recipe = recipe_default();
    TextList recipes = {0};
    TrainJob job = {.checkpoint_seconds = 60,
                    .stop_after = -1,
                    .threads = usable_cores(),
                    .on_start = process_defer_stops};
    DataFiles *data = &job.data;
    Option options[MAX_OPTIONS] = {
        OPTION_TEXT('o', "output", "MODEL", &job.output, "the model to write"),
        OPTION_TEXTS('s', "strong", "STRONG", &data->labels.strong,
                     "a table of events with times; may be repeated"),
        OPTION_TEXTS(0, "real-strong", "STRONG", &data->labels.real_strong,
                     "events with times, of clips that are real recordings"),
        OPTION_TEXTS('w', "weak", "WEAK", &data->labels.weak,
                     "a table of tags of whole clips; may be repeated"),
        OPTION_TEXTS(0, "soft", "STREAM", &data->soft_streams,
                     "another model's posteriors of the clips, to learn from; may be repeated"),
        OPTION_TEXT(0, "class-map", "TABLE", &data->class_map,
                    "merge and rename the classes of --soft as the table says"),
        OPTION_TEXTS(
            0, "extra", "STREAM", &data->extra_streams,
            "another model's posteriors of any classes, for training-only outputs to learn; may be repeated"),
        OPTION_FLAG(0, "allow-missing", &data->allow_missing,
                    "skip and count label rows that match no clip"),
        OPTION_FLAG(0, "clip-events", &data->clip_events,
                    "cut events at their clip's end, and count those that start after it"),
        LABEL_READ_OPTIONS(&data->label_options),
        OPTION_TEXTS('c', "recipe", "RECIPE", &recipes,
                     "a file of settings, with the options from --steps on as keys"),
        OPTION_FLAG(0, "print-recipe", &only_print_recipe,
                    "only print the recipe that the files and options add up to"),
        OPTION_TEXT('m', "from", "MODEL", &job.from, "start from this model, and keep its classes"),
        OPTION_FLAG(0, "replace-classes", &data->replace_classes,
                    "with --from, drop the model's classes that the labels lack"),
        OPTION_TEXT(0, "teacher", "MODEL", &job.teacher,
                    "also write the mean teacher, as this model"),
        OPTION_TEXTS(0, "valid", "STREAM", &data->valid_streams,
                     "a log-mel stream of clips to validate on"),
        OPTION_TEXTS(0, "valid-strong", "STRONG", &data->valid_labels.strong,
                     "events of the validation clips"),
        OPTION_TEXTS(0, "valid-weak", "WEAK", &data->valid_labels.weak,
                     "tags of the validation clips"),
        OPTION_TEXT(0, "log", "FILE", &job.log, "write each step's losses as TSV"),
        OPTION_TEXT(0, "curves", "FILE", &job.curves,
                    "draw the losses and validation scores as SVG"),
        OPTION_TEXT(0, "checkpoint", "FILE", &job.checkpoint,
                    "the file to save progress in and resume from (default: MODEL.checkpoint)"),
        OPTION_REAL(0, "checkpoint-every", "SECONDS", &job.checkpoint_seconds, 0, 1e9,
                    "the longest time between checkpoints (default: 60)"),
        OPTION_FLAG(0, "restart", &job.restart, "replace the checkpoint instead of resuming"),
        OPTION_WIDE(0, "stop-after", "N", &job.stop_after, 0, 1e7,
                    "write the model and the checkpoint at this step"),
        OPTION_FLAG(0, "force", &force_replacement, "let the log replace a file that is no log"),
        OPTION_THREADS(&job.threads),
    };
    Option *end = options;
    while (end->name)
        end++;
    recipe_options(&recipe, end);

    Command command = {
        "crnn-train", "[-s STRONG] [-w WEAK] [-c RECIPE] [options] -o MODEL [STREAM...]",
        "Trains a sound event detector on log-mel streams and labels.", .options = options};
    int status = command_parse(&command, argc, argv, stdout)
                     ? train(&command, &recipes, &job, &recipe)
                     : command.status;
    recipe_free(&recipe);
    return status;
}
