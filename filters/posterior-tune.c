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

static bool prepare(Job *job, const Command *command, Error *err) {
    System *system = &job->evaluation.system;
    return (job->pool = pool_create(job->threads, err)) &&
           label_files_read(&job->labels, &job->paths, err) &&
           system_read(system, command->operands, command->operand_count, job->pool, err) &&
           (system->has_scores ||
            FAIL(err, "%s: event lists cannot be tuned; give posteriors", system->lists->path)) &&
           testset_create(&job->evaluation.set, &job->labels, system, err) &&
           (job->settings =
                allocate(job->evaluation.set.classes.count, sizeof *job->settings, err)) &&
           output_open(&job->output, job->output_path, err) &&
           (!job->scan_path || output_open(&job->scan, job->scan_path, err));
}

static bool report_result(Job *job, Error *err) {
    Evaluation *t = &job->evaluation;
    Posteriors smooth;
    Summary summary = {0};
    t->statistics = (ClipStatistics){.references = &t->set.references, job->tuning.criteria};
    bool ok = replay_smoothing(&t->system.posteriors, 0, t->set.classes.count, job->settings,
                               &smooth, err) &&
              evaluate_posteriors(&t->statistics, &smooth, NULL, job->pool, err) &&
              summarise(&t->statistics, NULL, &summary, err);
    if (ok) {
        ChoiceName f1 = choice_name(F1_CHOICES, job->tuning.threshold_metric);
        testset_report(&t->set, &t->system);
        report("on the %d clips it was tuned on: psds1 %.6f, psds2 %.6f, %s %.6f",
               t->set.clips.count, summary_value(&summary, "psds1"),
               summary_value(&summary, "psds2"), f1.text, summary_value(&summary, f1.text));
    }
    summary_free(&summary);
    posteriors_free(&smooth);
    return ok;
}

static bool work(Job *job, const Command *command, Error *err) {
    const Evaluation *t = &job->evaluation;
    if (!prepare(job, command, err))
        return false;
    job->tuning.scan = job->scan.stream;
    if (!tune(&t->system.posteriors, &t->set.references, &job->tuning, job->pool, job->settings,
              err))
        return false;
    settings_table_write(job->output.stream, &t->set.classes, job->settings);
    return (!job->scan_path || output_commit(&job->scan, err)) &&
           output_commit(&job->output, err) && report_result(job, err);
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
        OPTION_CHOICE(0, "method", SMOOTH_CHOICES, &tuning->method,
                      "the smoothing to tune (default: median)"),
        OPTION_CHOICE(0, "metric", METRIC_CHOICES, &tuning->metric,
                      "chooses the smoothing (default: psds1)"),
        OPTION_CHOICE(0, "threshold-metric", F1_CHOICES, &tuning->threshold_metric,
                      "chooses thresholds (default: that F1, or collar_f1)"),
        OPTION_FLAG(0, "overall", &tuning->overall, "one setting for all classes"),
        OPTION_FLAG(0, "refine", &tuning->refine,
                    "also hysteresis, merge gap and minimum duration"),
        OPTION_REAL(0, "gate", "X", &tuning->tag_gate, 0, 1,
                    "tune with this tag gate (default: 0, none)"),
        CRITERIA_OPTIONS(&tuning->criteria),
        OPTION_TEXT('o', "output", "TABLE", &job.output_path,
                    "write the settings here, not to stdout"),
        OPTION_TEXT(0, "scan", "FILE", &job.scan_path, "write the score of every setting tried"),
        OPTION_THREADS(&job.threads),
        {0}};
    Command command = {.name = "posterior-tune",
                       .synopsis = "[options] [-r STRONG] [-o TABLE] [POSTERIORS ...]",
                       .summary = "Choose smoothing and thresholds, and write them as a table.",
                       .options = options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!command.operand_count && isatty(STDIN_FILENO))
        return report_usage("name the posteriors, or pipe them in");
    if (tuning->metric < METRIC_PSDS1 && !command_has(&command, "threshold-metric"))
        tuning->threshold_metric = tuning->metric;
    return run(&job, &command);
}
