// Scores posteriors or event lists against references.
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/options.h"
#include "evaluate/evaluation.h"
#include "plot/roc.h"
#include "score/print.h"

typedef struct {
    LabelPaths paths;
    ScoreOptions options;
    Bootstrap bootstrap;
    TextList versus;
    const char *roc;
    bool json, per_class;
    int threads;
    Evaluation evaluations[2];
    Summary summary;
} Job;

static bool score(Job *job, const Command *command, Error *err) {
    Evaluation *first = &job->evaluations[0], *second = &job->evaluations[1];
    char *const *versus = (char *const *)job->versus.items;
    if (!evaluation_note_inputs(&job->paths, command->operands, command->operand_count, err) ||
        !inputs_note(versus, job->versus.count, err) ||
        !output_reserve(job->roc, FILE_DERIVED, err))
        return false;
    job->options.pool = pool_create(job->threads, err);
    if (!job->options.pool || !label_files_read(&job->options.labels, &job->paths, err))
        return false;
    if (!evaluation_run(first, &job->options, command->operands, command->operand_count, err))
        return false;
    if (job->versus.count && !evaluation_run(second, &job->options, versus, job->versus.count, err))
        return false;
    if (!job->bootstrap.resamples)
        return summarise(&first->statistics, NULL, &job->summary, err);
    ScoredSystem both[] = {{&first->set, &first->statistics}, {&second->set, &second->statistics}};
    return bootstrap_summarise(&both[0], job->versus.count ? &both[1] : NULL, job->bootstrap,
                               job->options.pool, &job->summary, err);
}

static bool save_roc(const Job *job, Error *err) {
    const Evaluation *evaluations = job->evaluations;
    OutputFile file;
    if (!evaluations[0].statistics.rocs)
        return FAIL(err, "--roc needs references and durations");
    if (!output_open(&file, job->roc, err))
        return false;
    if (plot_rocs(file.stream, &evaluations[0].statistics, &evaluations[0].set.classes,
                  job->versus.count ? &evaluations[1].statistics : NULL, err))
        return output_commit(&file, err);
    output_discard(&file);
    return false;
}

static bool print(Job *job, Error *err) {
    const Evaluation *evaluation = &job->evaluations[0];
    const Names *classes = &evaluation->set.classes;
    if (job->roc && !save_roc(job, err))
        return false;
    testset_report(&evaluation->set, &evaluation->system);
    if (evaluation->set.has_references && !evaluation->statistics.rocs)
        report("PSDS and false alarms per hour need the clips' durations: give -d");
    if (!summary_add_method(&job->summary, &evaluation->set, &evaluation->statistics,
                            job->bootstrap, err))
        return false;
    bool ok = job->json ? summary_print_json(stdout, &job->summary, classes, err)
                        : summary_print(stdout, &job->summary, classes, job->per_class, err);
    return ok && flush_checked(stdout, "stdout", err);
}

static int run(Job *job, const Command *command) {
    Error err;
    int status = EXIT_SUCCESS;
    if (!score(job, command, &err) || !print(job, &err))
        status = report_failure(&err);
    for (size_t i = 0; i < COUNT_OF(job->evaluations); i++) {
        status = job->evaluations[i].system.failed ? EXIT_FAILURE : status;
        evaluation_free(&job->evaluations[i]);
    }
    summary_free(&job->summary);
    label_files_free(&job->options.labels);
    pool_free(job->options.pool);
    return status;
}

static void add_custom_psds(Criteria *criteria, PsdsSetting custom, const Command *command) {
    static const char *const options[] = {"dtc", "gtc", "cttc", "alpha-ct", "alpha-st", "max-efpr"};
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (command_has(command, options[i])) {
            criteria->psds[criteria->psds_count++] = custom;
            return;
        }
    }
}

int main(int argc, char **argv) {
    Job job = {.options = {.criteria = criteria_default(), .threshold = NAN},
               .bootstrap = {.confidence = 0.95},
               .threads = usable_cores()};
    Criteria *criteria = &job.options.criteria;
    PsdsSetting custom = PSDS1;
    custom.name = "psds";
    custom.cttc = PSDS2.cttc;
    const Option options[] = {
        LABEL_OPTIONS(&job.paths),
        OPTION_TEXT('w', "weak", "WEAK", &job.paths.weak, "weak labels, to score the clip tags"),
        OPTION_REAL('t', "threshold", "X", &job.options.threshold, -MAX_SCORE, MAX_SCORE,
                    "take the F1 scores at this threshold (default: the stream's settings)"),
        OPTION_INT(0, "thresholds", "N", &criteria->thresholds, 0, 1000,
                   "PSDS over N even thresholds (default: 0, all)"),
        OPTION_REAL(0, "dtc", "X", &custom.dtc, 0, 1,
                    "custom PSDS: detection tolerance (default: 0.7)"),
        OPTION_REAL(0, "gtc", "X", &custom.gtc, 0, 1,
                    "custom PSDS: ground-truth coverage (default: 0.7)"),
        OPTION_REAL(0, "cttc", "X", &custom.cttc, 0, 1,
                    "custom PSDS: cross-trigger tolerance (default: 0.3)"),
        OPTION_REAL(0, "alpha-ct", "X", &custom.alpha_ct, 0, 100,
                    "custom PSDS: cost of cross-triggers (default: 0)"),
        OPTION_REAL(0, "alpha-st", "X", &custom.alpha_st, 0, 100,
                    "custom PSDS: cost of uneven classes (default: 1)"),
        OPTION_REAL(0, "max-efpr", "X", &custom.max_efpr, 1e-6, 1e9,
                    "custom PSDS: the most false positives per hour (default: 100)"),
        CRITERIA_OPTIONS(criteria),
        OPTION_REAL(0, "tag-threshold", "X", &criteria->tag_threshold, 0, 1,
                    "a tag above this counts as found (default: 0.5)"),
        OPTION_INT('b', "bootstrap", "N", &job.bootstrap.resamples, 0, 100000,
                   "add confidence intervals from N resamples"),
        OPTION_REAL(0, "confidence", "X", &job.bootstrap.confidence, 0.5, 0.999,
                    "the confidence level of the intervals (default: 0.95)"),
        OPTION_WIDE(0, "seed", "N", &job.bootstrap.seed, 0, 1e18,
                    "the seed of the resamples (default: 0)"),
        OPTION_TEXTS(0, "versus", "INPUT", &job.versus,
                     "compare with a second system (implies -b 1000)"),
        OPTION_FLAG('c', "per-class", &job.per_class, "add each class's figures"),
        OPTION_FLAG(0, "json", &job.json, "print all figures as JSON"),
        OPTION_TEXT(0, "roc", "OUT.svg", &job.roc, "draw the PSD-ROC curves"),
        OPTION_THREADS(&job.threads),
        {0}};
    Command command = {.name = "psds-score",
                       .synopsis = "[options] [-r STRONG] [-d FILE] [-w WEAK] [INPUT ...]",
                       .summary = "Score posteriors or event lists: PSDS, F1 and error rates.",
                       .options = options};
    keep_freed_memory();
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!command.operand_count && isatty(STDIN_FILENO))
        return report_usage("name the scores or event lists, or pipe them in");
    Error err;
    if (!label_options_check(&job.paths.reading, &err))
        return report_usage("%s", err.text);
    if (job.roc && strcmp(job.roc, "-") == 0)
        return report_usage("--roc needs a file: the scores go to stdout");
    add_custom_psds(criteria, custom, &command);
    if (job.versus.count && !job.bootstrap.resamples)
        job.bootstrap.resamples = 1000;
    criteria->for_resampling = job.bootstrap.resamples > 0;
    return run(&job, &command);
}
