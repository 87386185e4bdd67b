#include "cli/model_actions.h"

#include <inttypes.h>
#include <string.h>

#include "audio/presets.h"
#include "base/file.h"
#include "base/memory.h"
#include "import/exchange.h"
#include "kernel/variant.h"
#include "modelfile/architectures.h"
#include "modelfile/average.h"
#include "modelfile/calibration.h"
#include "modelfile/description.h"
#include "modelfile/summary.h"
#include "nn/calibrator.h"
#include "post/settings_table.h"

static bool info(ModelJob *job, Error *err) {
    char *text = job->json ? model_to_json(job->model, err) : NULL;
    if (text)
        fprintf(job->out, "%s\n", text);
    else if (job->json)
        return FAIL_IN(err, "%s", job->operands[0]);
    else
        model_summarise(job->model, job->out);
    free(text);
    return true;
}

static bool import(ModelJob *job, Error *err) {
    job->model =
        import_file(job->operands[0], &job->request, job->command, job->preset, &job->classes, err);
    return job->model;
}

static bool export(ModelJob *job, Error *err) {
    OutputFile file;
    if (!output_open(&file, job->output, err))
        return false;
    if (model_export(job->model, file.stream, err))
        return output_commit(&file, err);
    output_discard(&file);
    return FAIL_IN(err, "%s", job->operands[0]);
}

static bool create(ModelJob *job, Error *err) {
    if (job->classes.count == 0 && !name_classes(&job->classes, DESED_CLASSES, err))
        return false;
    FrontEnd front_end = frontend_preset(job->preset);
    Blueprint blueprint = {.architecture = job->architecture, .dropout = BASELINE_DROPOUT};
    job->model = model_create(&blueprint, &front_end, &job->classes, err);
    return job->model;
}

static const Profile *named_profile(const ModelJob *job, Error *err) {
    const Profile *profile = profiles_find(&job->model->profiles, job->operands[1]);
    if (!profile)
        error_set(err, "%s: it has no profile called %s", job->operands[0], job->operands[1]);
    return profile;
}

static bool prefer(ModelJob *job, Error *err) {
    const Profile *profile = named_profile(job, err);
    if (profile)
        job->model->profiles.preferred = (int)(profile - job->model->profiles.items);
    return profile;
}

static bool settings(ModelJob *job, Error *err) {
    const Profile *profile = named_profile(job, err);
    if (profile)
        settings_table_write(job->out, &job->model->classes, profile->classes);
    return profile;
}

static bool store(ModelJob *job, Error *err) {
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

static bool strip(ModelJob *job, Error *err) {
    Model *whole = job->model;
    job->model = model_for_inference(whole, err);
    model_free(whole);
    return job->model;
}

static bool average(ModelJob *job, Error *err) {
    bool ok = true;
    for (int i = 1; ok && i < job->operand_count; i++) {
        Model *other = model_load(job->operands[i], err);
        ok = other &&
             (average_add(job->model, i, other, err) || FAIL_IN(err, "%s", job->operands[i]));
        model_free(other);
    }
    return ok;
}

static void report_calibration(const ModelJob *job, const CalibrationReport *found) {
    const int withheld = job->model->calibration.without_int8.count;
    report("%s passes: on %.0f s of audio, %" PRId64
           " unsure scores differ from fp32's by %.2g RMS, and none by more than %.2g",
           job->operands[0], found->seconds, found->unsure, found->error, found->largest);
    if (!found->tried_int8)
        report("this CPU has no int8 to check, so the model will use none on any CPU");
    else if (withheld)
        report("int8 is too coarse for %d of its nodes, which will not use it", withheld);
}

static bool calibrate(ModelJob *job, Error *err) {
    char **streams = job->operands + 1;
    const int count = job->operand_count - 1;
    CalibrationReport found;
    StreamReader *reader = NULL;
    Pool *pool = NULL;
    bool ok = false;
    if (count == 0 && strcmp(job->operands[0], "-") == 0)
        return FAIL(err, "the model and the features cannot both come from standard input");
    if (!variant_from_environment(err) || !(pool = pool_create(job->threads, err)))
        goto done;
    if (!(reader = stream_open(streams, count, KIND_LOGMEL, err)))
        goto done;
    ok = calibrate_model(job->model, reader, job->tolerance, pool, &found, err);
    if (ok)
        report_calibration(job, &found);
    else
        error_prefix(err, "%s", job->operands[0]);
done:
    stream_close(reader);
    pool_free(pool);
    return ok;
}

static bool make_exact(ModelJob *job, Error *err) {
    (void)err;
    calibration_drop(job->model);
    return true;
}

static const ModelAction ACTIONS[] = {
    {"info", info, READS, 1, .options = {"json"}},
    {"import", import, IMPORTS, 2, .options = {"preset", "classes", "class-file"}},
    {"export", export, CONVERTS, 2, .options = {0}},
    {"new", create, MAKES, 1, .options = {"architecture", "preset", "classes", "class-file"}},
    {"settings", settings, READS, 2, .options = {0}},
    {"store", store, EDITS, 3, .options = {"default", "output"}},
    {"default", prefer, EDITS, 2, .options = {"output"}},
    {"strip", strip, EDITS, 1, .options = {"output"}},
    {"average", average, EDITS, 2, .options = {"output"}, .takes_more = true},
    {"calibrate", calibrate, EDITS, 1, .options = {"output", "tolerance", "jobs"},
     .takes_more = true},
    {"exact", make_exact, EDITS, 1, .options = {"output"}},
};

const ModelAction *model_action_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++)
        if (strcmp(ACTIONS[i].name, name) == 0)
            return &ACTIONS[i];
    return NULL;
}
