// Describes, converts and edits model files.
#include <string.h>
#include <unistd.h>

#include "audio/presets.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/options.h"
#include "cli/model_actions.h"
#include "modelfile/architectures.h"
#include "nn/calibrator.h"

#define SYNOPSIS                                                                                     \
    "info [--json] MODEL\n"                                                                          \
    "       crnn-model import [--classes LIST] [--prefix TEXT] IN.safetensors OUT.bin\n"             \
    "       crnn-model import -p PRESET [--class-file FILE] [OPTION...] IN.onnx|IN.tflite OUT.bin\n" \
    "       crnn-model export MODEL OUT.safetensors\n"                                               \
    "       crnn-model new [-a NAME] [-p PRESET] [--classes LIST] OUT.bin\n"                         \
    "       crnn-model settings MODEL PROFILE\n"                                                     \
    "       crnn-model store [--default] [-o OUT.bin] MODEL PROFILE SETTINGS.tsv\n"                  \
    "       crnn-model default [-o OUT.bin] MODEL PROFILE\n"                                         \
    "       crnn-model strip [-o OUT.bin] MODEL\n"                                                   \
    "       crnn-model average [-o OUT.bin] MODEL OTHER...\n"                                        \
    "       crnn-model calibrate [--tolerance RMS] [-j N] [-o OUT.bin] MODEL [STREAM...]\n"          \
    "       crnn-model exact [-o OUT.bin] MODEL"

static bool takes_option(const ModelAction *action, const char *name) {
    for (const char *const *own = action->options; *own; own++)
        if (strcmp(*own, name) == 0)
            return true;
    return false;
}

static bool choose_action(const Command *command, const ModelAction **action, Error *err) {
    if (command->operand_count == 0)
        return FAIL(err, "no action is given");
    const char *name = command->operands[0];
    *action = model_action_find(name);
    if (!*action)
        return FAIL(err, "unknown action %s", name);
    int count = (*action)->operand_count;
    const int given = command->operand_count - 1;
    if ((*action)->takes_more ? given < count : given != count)
        return FAIL(err, "%s takes %d argument%s", name, count, count == 1 ? "" : "s");
    if (command_has(command, "classes") && command_has(command, "class-file"))
        return FAIL(err, "give --classes or --class-file, not both");
    int end = (*action)->use == IMPORTS ? first_import_option(command) : MAX_OPTIONS;
    for (int i = 0; i < end; i++)
        if (command->given[i] && !takes_option(*action, command->options[i].name))
            return FAIL(err, "%s does not take --%s", name, command->options[i].name);
    return true;
}

static bool split_classes(const char *list, Names *classes, Error *err) {
    for (const char *next = list; next; next = *next ? next + 1 : NULL) {
        next += strspn(next, " ");
        int length = (int)strcspn(next, ","), count = classes->count;
        char *name = format_text(err, "%.*s", length, next);
        bool ok = name && names_add(classes, name, err) >= 0;
        free(name);
        if (!ok)
            return false;
        if (length == 0 || classes->count == count)
            return FAIL(err, "--classes: name %d is empty or repeated", count + 1);
        next += length;
    }
    return true;
}

static bool choose_output(ModelJob *job, const ModelAction *action, Error *err) {
    if (action->use == EDITS && !job->output) {
        job->output = job->operands[0]; // a model that is looked up, such as a shipped one, is kept
        if (access(job->output, F_OK) != 0 && strcmp(job->output, "-") != 0)
            return FAIL(err, "%s: no such file to change; -o names a new one", job->output);
    } else if (action->use != READS && action->use != EDITS) {
        job->output = job->operands[action->operand_count - 1];
    }
    if (job->output && strcmp(job->output, "-") == 0 && isatty(STDOUT_FILENO))
        return FAIL(err, "will not write binary data to a terminal; name a file");
    return true;
}

// Only an action that edits may write over the model that it read.
static bool reserve_files(const ModelJob *job, const ModelAction *action, Error *err) {
    const char *source = action->use == MAKES ? NULL : job->operands[0];
    const char *table = action->operand_count == 3 ? job->operands[2] : NULL;
    if (!input_note(source, err) || !input_note(table, err) || !input_note(job->class_file, err))
        return false;
    if (action->takes_more && !inputs_note(job->operands + 1, job->operand_count - 1, err))
        return false;
    bool in_place = action->use == EDITS && strcmp(job->output, job->operands[0]) == 0;
    return output_reserve(job->output, in_place ? FILE_UPDATED : FILE_DERIVED, err);
}

static bool run(ModelJob *job, const ModelAction *action, Error *err) {
    if (!choose_output(job, action, err))
        return false;
    bool loads = action->use != MAKES && action->use != IMPORTS;
    if (loads && !(job->model = model_load(job->operands[0], err)))
        return false;
    if (!reserve_files(job, action, err))
        return false;
    if (job->class_file && !class_file_read(job->class_file, &job->classes, err))
        return false;
    if (!action->run(job, err))
        return false;
    if (action->use >= IMPORTS && !model_save(job->model, job->output, err))
        return false;
    return flush_checked(stdout, "stdout", err);
}

int main(int argc, char **argv) {
    static char buffer[1 << 16]; // a summary goes out in one write, even if grep -q reads it
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    ModelJob job = {.out = stdout, .tolerance = DEFAULT_TOLERANCE, .threads = usable_cores()};
    const char *classes = NULL;
    const Option options[] = {
        OPTION_CHOICE('a', "architecture", ARCHITECTURE_CHOICES, &job.architecture,
                      "the kind of network that new makes (default: crnn)"),
        OPTION_TEXT(0, "classes", "LIST", &classes, "class names, separated by commas"),
        OPTION_TEXT(0, "class-file", "FILE", &job.class_file,
                    "class names, one per line, or AudioSet's class map"),
        OPTION_FLAG(0, "default", &job.as_default, "make the stored profile the default"),
        OPTION_FLAG(0, "json", &job.json, "print the whole description as JSON"),
        OPTION_TEXT('o', "output", "OUT.bin", &job.output, "write here, and leave MODEL as it is"),
        OPTION_CHOICE('p', "preset", PRESET_CHOICES, &job.preset,
                      "the network's front end (default for new: dcase)"),
        OPTION_REAL(0, "tolerance", "RMS", &job.tolerance, 0, 1,
                    "the error in scores that calibrate accepts (default: 0.005)"),
        OPTION_THREADS(&job.threads),
        IMPORT_OPTIONS(&job.request),
        {0}};
    Command command = {.name = "crnn-model",
                       .synopsis = SYNOPSIS,
                       .summary = "Describe, convert and edit models.",
                       .options = options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;

    Error err;
    const ModelAction *action;
    int status = EXIT_SUCCESS;
    job.command = &command;
    job.operands = command.operands + 1;
    job.operand_count = command.operand_count - 1;
    if (!choose_action(&command, &action, &err) || !split_classes(classes, &job.classes, &err))
        status = report_usage("%s", err.text);
    else if (!run(&job, action, &err))
        status = report_failure(&err);
    model_free(job.model);
    names_free(&job.classes);
    return status;
}
