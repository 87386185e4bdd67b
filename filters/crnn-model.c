// Describes, converts and edits model files.
#include <string.h>
#include <unistd.h>

#include "audio/presets.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/parse.h"
#include "import/exchange.h"
#include "import/request.h"
#include "modelfile/architectures.h"
#include "modelfile/description.h"
#include "modelfile/summary.h"
#include "post/settings_table.h"

#define SYNOPSIS                                                                                     \
    "info [--json] MODEL\n"                                                                          \
    "       crnn-model import [--classes LIST] [--prefix TEXT] IN.safetensors OUT.bin\n"             \
    "       crnn-model import -p PRESET [--class-file FILE] [OPTION...] IN.onnx|IN.tflite OUT.bin\n" \
    "       crnn-model export MODEL OUT.safetensors\n"                                               \
    "       crnn-model new [-a NAME] [-p PRESET] [--classes LIST] OUT.bin\n"                         \
    "       crnn-model settings MODEL PROFILE\n"                                                     \
    "       crnn-model store [--default] [-o OUT.bin] MODEL PROFILE SETTINGS.tsv\n"                  \
    "       crnn-model default [-o OUT.bin] MODEL PROFILE\n"                                         \
    "       crnn-model strip [-o OUT.bin] MODEL"

typedef struct {
    bool json, as_default;
    const char *output, *class_file;
    int architecture, preset;
    Names classes;
    ImportRequest request;
    const Command *command;
    char **operands; // after the action's name
    Model *model;
} Job;

static bool info(Job *job, Error *err) {
    char *text = job->json ? model_to_json(job->model, err) : NULL;
    if (text)
        puts(text);
    else if (job->json)
        return FAIL_IN(err, "%s", job->operands[0]);
    else
        model_summarise(job->model, stdout);
    free(text);
    return true;
}

static bool import(Job *job, Error *err) {
    job->model =
        import_file(job->operands[0], &job->request, job->command, job->preset, &job->classes, err);
    return job->model;
}

static bool export(Job *job, Error *err) {
    OutputFile file;
    if (!output_open(&file, job->output, err))
        return false;
    if (model_export(job->model, file.stream, err))
        return output_commit(&file, err);
    output_discard(&file);
    return FAIL_IN(err, "%s", job->operands[0]);
}

static bool create(Job *job, Error *err) {
    if (job->classes.count == 0 && !name_classes(&job->classes, DESED_CLASSES, err))
        return false;
    FrontEnd front_end = frontend_preset(job->preset);
    Blueprint blueprint = {.architecture = job->architecture, .dropout = BASELINE_DROPOUT};
    job->model = model_create(&blueprint, &front_end, &job->classes, err);
    return job->model;
}

static const Profile *named_profile(const Job *job, Error *err) {
    const Profile *profile = profiles_find(&job->model->profiles, job->operands[1]);
    if (!profile)
        error_set(err, "%s: it has no profile called %s", job->operands[0], job->operands[1]);
    return profile;
}

static bool prefer(Job *job, Error *err) {
    const Profile *profile = named_profile(job, err);
    if (profile)
        job->model->profiles.preferred = (int)(profile - job->model->profiles.items);
    return profile;
}

static bool settings(Job *job, Error *err) {
    const Profile *profile = named_profile(job, err);
    if (profile)
        settings_table_write(stdout, &job->model->classes, profile->classes);
    return profile;
}

static bool store(Job *job, Error *err) {
    Model *model = job->model;
    const char *name = job->operands[1], *path = job->operands[2];
    int count = model->classes.count;
    if (!*name || name[strcspn(name, "\t\r\n")])
        return FAIL(err, "a profile's name may not be empty or hold a tab or line break");
    ClassSettings *classes = allocate(count, sizeof *classes, err);
    const Profile *old = profiles_find(&model->profiles, name);
    for (int c = 0; classes && c < count; c++)
        classes[c] = old ? old->classes[c] : class_settings_default();
    bool ok = classes && settings_table_read(path, &model->classes, classes, err);
    for (int c = 0; ok && c < count && strcmp(name, RAW_PROFILE) == 0; c++)
        if (classes[c].smoothing.method != SMOOTH_NONE || classes[c].smoothing.tag_gate > 0)
            ok = FAIL(err, "%s: it smooths or gates, which the raw profile may not", path);
    ok = ok && profiles_put(&model->profiles, name, classes, count, err);
    free(classes);
    return ok && (!job->as_default || prefer(job, err));
}

static bool strip(Job *job, Error *err) {
    Model *whole = job->model;
    job->model = model_for_inference(whole, err);
    model_free(whole);
    return job->model;
}

// What an action does with models. The first operand is the one read, the last the file made.
typedef enum { READS, CONVERTS, MAKES, EDITS } Use;

typedef struct {
    const char *name;
    bool (*run)(Job *job, Error *err);
    Use use;
    int operand_count;
    const char *options[5];
} Action;

static const Action ACTIONS[] = {
    {"info", info, READS, 1, {"json"}},
    {"import", import, MAKES, 2, {"preset", "classes", "class-file"}},
    {"export", export, CONVERTS, 2, {0}},
    {"new", create, MAKES, 1, {"architecture", "preset", "classes", "class-file"}},
    {"settings", settings, READS, 2, {0}},
    {"store", store, EDITS, 3, {"default", "output"}},
    {"default", prefer, EDITS, 2, {"output"}},
    {"strip", strip, EDITS, 1, {"output"}},
};

static bool takes_option(const Action *action, const char *name) {
    for (const char *const *own = action->options; *own; own++)
        if (strcmp(*own, name) == 0)
            return true;
    return false;
}

static bool choose_action(const Command *command, const Action **action, Error *err) {
    if (command->operand_count == 0)
        return FAIL(err, "no action is given");
    const char *name = command->operands[0];
    for (*action = ACTIONS; strcmp((*action)->name, name) != 0;)
        if (++*action == ACTIONS + COUNT_OF(ACTIONS))
            return FAIL(err, "unknown action %s", name);
    int count = (*action)->operand_count;
    if (command->operand_count - 1 != count)
        return FAIL(err, "%s takes %d argument%s", name, count, count == 1 ? "" : "s");
    if (command_has(command, "classes") && command_has(command, "class-file"))
        return FAIL(err, "give --classes or --class-file, not both");
    int end = (*action)->run == import ? first_import_option(command) : MAX_OPTIONS;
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

static bool choose_output(Job *job, const Action *action, Error *err) {
    if (action->use == EDITS && !job->output) {
        job->output = job->operands[0]; // a model that is looked up, such as a shipped one, is kept
        if (access(job->output, F_OK) != 0 && strcmp(job->output, "-") != 0)
            return FAIL(err, "%s: no such file to change; -o names a new one", job->output);
    } else if (action->use == MAKES || action->use == CONVERTS) {
        job->output = job->operands[action->operand_count - 1];
    }
    if (job->output && strcmp(job->output, "-") == 0 && isatty(STDOUT_FILENO))
        return FAIL(err, "will not write binary data to a terminal; name a file");
    return true;
}

// Only an action that edits may write over the model that it read.
static bool reserve_files(const Job *job, const Action *action, Error *err) {
    const char *source = action->run == create ? NULL : job->operands[0];
    const char *table = action->run == store ? job->operands[2] : NULL;
    if (!input_note(source, err) || !input_note(table, err) || !input_note(job->class_file, err))
        return false;
    bool in_place = action->use == EDITS && strcmp(job->output, job->operands[0]) == 0;
    return output_reserve(job->output, in_place ? FILE_UPDATED : FILE_GENERATED, err);
}

static bool run(Job *job, const Action *action, Error *err) {
    if (!choose_output(job, action, err))
        return false;
    if (action->use != MAKES && !(job->model = model_load(job->operands[0], err)))
        return false;
    if (!reserve_files(job, action, err))
        return false;
    if (job->class_file && !class_file_read(job->class_file, &job->classes, err))
        return false;
    if (!action->run(job, err))
        return false;
    if (action->use >= MAKES && !model_save(job->model, job->output, err))
        return false;
    return flush_checked(stdout, "stdout", err);
}

int main(int argc, char **argv) {
    Job job = {0};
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
        IMPORT_OPTIONS(&job.request),
        {0}};
    Command command = {.name = "crnn-model",
                       .synopsis = SYNOPSIS,
                       .summary = "Describe, convert and edit models.",
                       .options = options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;

    Error err;
    const Action *action;
    int status = EXIT_SUCCESS;
    job.command = &command;
    job.operands = command.operands + 1;
    if (!choose_action(&command, &action, &err) || !split_classes(classes, &job.classes, &err))
        status = report_usage("%s", err.text);
    else if (!run(&job, action, &err))
        status = report_failure(&err);
    model_free(job.model);
    names_free(&job.classes);
    return status;
}
