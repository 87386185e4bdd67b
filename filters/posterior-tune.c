// Chooses smoothing and thresholds from posteriors and references.
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/parse.h"
#include "evaluate/evaluation.h"
#include "evaluate/replay.h"
#include "post/settings_table.h"
#include "tune/tuner.h"

typedef struct {
    LabelPaths paths;
    Tuning tuning;
    const char *output_path, *scan_path;
    int threads;

    Pool *pool;
    OutputFile output, scan;
    LabelFiles labels;
    Evaluation evaluation;
    ClassSettings *settings;
} Job;

static bool reserve_outputs(const Job *job, const Command *command, Error *err) {
    return evaluation_note_inputs(&job->paths, command->operands, command->operand_count, err) &&
           output_reserve(job->output_path, FILE_EDITABLE, err) &&
           output_reserve(job->scan_path, FILE_EDITABLE, err);
}

static bool read_inputs(Job *job, const Command *command, Error *err) {
    System *system = &job->evaluation.system;
    job->pool = pool_create(job->threads, err);
    if (!job->pool || !label_files_read(&job->labels, &job->paths, err))
        return false;
    if (!system_read(system, command->operands, command->operand_count, &job->paths, job->pool,
                     err))
        return false;
    if (!system->has_scores)
        return FAIL(err, "%s: event lists cannot be tuned; give posteriors", system->lists->path);
    return testset_create(&job->evaluation.set, &job->labels, system, err);
}

static void report_figures(const Job *job, const Summary *summary) {
    const TestSet *set = &job->evaluation.set;
    ChoiceName f1 = choice_name(F1_CHOICES, job->tuning.threshold_metric);
    testset_report(set, &job->evaluation.system);
    if (job->tuning.weak)
        report("on the %d clips it was tuned on: tag_f1 %.6f",
               job->evaluation.statistics.tagged_clips, summary_value(summary, "tag_f1"));
    else
        report("on the %d clips it was tuned on: psds1 %.6f, psds2 %.6f, %s %.6f", set->clips.count,
               summary_value(summary, "psds1"), summary_value(summary, "psds2"), f1.text,
               summary_value(summary, f1.text));
}

static bool report_result(Job *job, Error *err) {
    Evaluation *e = &job->evaluation;
    const ClipLabels *weak = job->tuning.weak;
    Posteriors smooth;
    Summary summary = {0};
    e->statistics = (ClipStatistics){.references = &e->set.references, job->tuning.criteria};
    bool ok = replay_smoothing(&e->system.posteriors, 0, e->set.classes.count, job->settings,
                               &smooth, err);
    if (ok)
        ok = weak ? evaluate_event_tags(&e->statistics, &smooth, weak, err)
                  : evaluate_posteriors(&e->statistics, &smooth, NULL, job->pool, err);
    ok = ok && summarise(&e->statistics, NULL, &summary, err);
    if (ok)
        report_figures(job, &summary);
    summary_free(&summary);
    posteriors_free(&smooth);
    return ok;
}

static bool work(Job *job, const Command *command, Error *err) {
    const Evaluation *e = &job->evaluation;
    if (!reserve_outputs(job, command, err) || !read_inputs(job, command, err))
        return false;
    job->settings = allocate(e->set.classes.count, sizeof *job->settings, err);
    if (!job->settings || !output_open(&job->output, job->output_path, err))
        return false;
    if (job->scan_path && !output_open(&job->scan, job->scan_path, err))
        return false;
    job->tuning.scan = job->scan.stream;
    job->tuning.weak = job->paths.weak ? &e->set.weak : NULL;
    if (!tune(&e->system.posteriors, &e->set.references, &job->tuning, job->pool, job->settings,
              err))
        return false;
    settings_table_write(job->output.stream, &e->set.classes, job->settings);
    if (job->scan_path && !output_commit(&job->scan, err))
        return false;
    return output_commit(&job->output, err) && report_result(job, err);
}

static bool settle_metrics(Tuning *tuning, const Command *command, Error *err) {
    bool has_tags = command_has(command, "weak");
    if (has_tags && command_has(command, "references"))
        return FAIL(err, "give either -r or -w");
    if (has_tags && !command_has(command, "metric"))
        tuning->metric = METRIC_TAG;
    if (tuning->metric < METRIC_PSDS1 && !command_has(command, "threshold-metric"))
        tuning->threshold_metric = tuning->metric;
    if ((tuning->metric == METRIC_TAG) != has_tags ||
        (tuning->threshold_metric == METRIC_TAG) != has_tags)
        return FAIL(err, has_tags ? "tags (-w) can only be tuned by tag_f1" : "tag_f1 needs -w");
    return true;
}

static int run(Job *job, const Command *command) {
    Error err;
    int status =
        !work(job, command, &err) ? report_failure(&err) : job->evaluation.system.failed > 0;
    output_discard(&job->output);
    output_discard(&job->scan);
    free(job->settings);
    evaluation_free(&job->evaluation);
    label_files_free(&job->labels);
    pool_free(job->pool);
    return status;
}

int main(int argc, char **argv) {
    Job job = {
        .tuning = {SMOOTH_MEDIAN, METRIC_PSDS1, METRIC_COLLAR, .criteria = criteria_default()},
        .output_path = "-",
        .threads = usable_cores()};
    Tuning *tuning = &job.tuning;
    const Option options[] = {
        LABEL_OPTIONS(&job.paths),
        OPTION_TEXT('w', "weak", "WEAK", &job.paths.weak,
                    "tune on clip tags instead of timed references"),
        OPTION_CHOICE(0, "method", TUNABLE_CHOICES, &tuning->method,
                      "the smoothing to tune (default: median)"),
        OPTION_CHOICE(0, "metric", METRIC_CHOICES, &tuning->metric,
                      "the figure that chooses the smoothing (default: psds1; with -w, tag_f1)"),
        OPTION_CHOICE(
            0, "threshold-metric", F1_CHOICES, &tuning->threshold_metric,
            "the F1 that chooses thresholds (default: --metric if an F1, else collar_f1)"),
        OPTION_FLAG(0, "overall", &tuning->overall, "choose one setting for all classes"),
        OPTION_FLAG(0, "refine", &tuning->refine,
                    "also tune hysteresis, merge gap and minimum duration"),
        OPTION_REAL(0, "gate", "X", &tuning->tag_gate, 0, 1,
                    "tune with this tag gate (default: 0, none)"),
        CRITERIA_OPTIONS(&tuning->criteria),
        OPTION_TEXT('o', "output", "TABLE", &job.output_path,
                    "write the settings here, not to stdout"),
        OPTION_TEXT(0, "scan", "FILE", &job.scan_path, "write the score of every setting tried"),
        OPTION_FORCE,
        OPTION_THREADS(&job.threads),
        {0}};
    Command command = {.name = "posterior-tune",
                       .synopsis = "[options] [-r STRONG | -w WEAK] [-o TABLE] [POSTERIORS ...]",
                       .summary = "Choose smoothing and thresholds, and write them as a table.",
                       .options = options};
    keep_freed_memory();
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!command.operand_count && isatty(STDIN_FILENO))
        return report_usage("name the posteriors, or pipe them in");
    Error err;
    if (!label_options_check(&job.paths.reading, &err) || !settle_metrics(tuning, &command, &err))
        return report_usage("%s", err.text);
    return run(&job, &command);
}
