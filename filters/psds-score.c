// Scores posteriors or event lists against references.
#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/options.h"
#include "plot/roc.h"
#include "score/print.h"
#include "tune/assess.h"

typedef struct {
    LabelPaths paths;
    Jury jury;
    Bootstrap bootstrap;
    TextList versus;
    const char *roc;
    bool json, per_class;
    int threads;
    Trial trials[2];
    Summary summary;
} Job;

static bool score(Job *job, const Command *command, Error *err) {
    Trial *first = &job->trials[0], *second = &job->trials[1];
    if (!(job->jury.pool = pool_create(job->threads, err)) ||
        !label_files_read(&job->jury.labels, &job->paths, err) ||
        !trial_run(first, &job->jury, command->operands, command->operand_count, err) ||
        (job->versus.count &&
         !trial_run(second, &job->jury, (char *const *)job->versus.items, job->versus.count, err)))
        return false;
    if (!job->bootstrap.resamples)
        return summarise(&first->evidence, NULL, &job->summary, err);
    Contestant both[] = {{&first->set, &first->evidence}, {&second->set, &second->evidence}};
    return bootstrap_summarise(&both[0], job->versus.count ? &both[1] : NULL, job->bootstrap,
                               job->jury.pool, &job->summary, err);
}

static bool save_roc(const Job *job, Error *err) {
    const Trial *trials = job->trials;
    OutputFile file;
    if (!trials[0].evidence.rocs)
        return FAIL(err, "--roc needs references and durations");
    if (!output_open(&file, job->roc, err))
        return false;
    if (plot_rocs(file.stream, &trials[0].evidence, &trials[0].set.classes,
                  job->versus.count ? &trials[1].evidence : NULL, err))
        return output_commit(&file, err);
    output_discard(&file);
    return false;
}

static bool print(Job *job, Error *err) {
    const Trial *trial = &job->trials[0];
    const Names *classes = &trial->set.classes;
    if (job->roc && !save_roc(job, err))
        return false;
    testset_report(&trial->set, &trial->system);
    if (trial->set.has_references && !trial->evidence.rocs)
        report("PSDS and false alarms per hour need the clips' durations: give -d");
    return summary_add_method(&job->summary, &trial->set, &trial->evidence, job->bootstrap, err) &&
           (job->json ? summary_print_json(stdout, &job->summary, classes, err)
                      : summary_print(stdout, &job->summary, classes, job->per_class, err)) &&
           flush_checked(stdout, "stdout", err);
}

static int run(Job *job, const Command *command) {
    Error err;
    int status = EXIT_SUCCESS;
    if (!score(job, command, &err) || !print(job, &err))
        status = report_failure(&err);
    for (size_t i = 0; i < COUNT_OF(job->trials); i++) {
        status = job->trials[i].system.failed ? EXIT_FAILURE : status;
        trial_free(&job->trials[i]);
    }
    summary_free(&job->summary);
    label_files_free(&job->jury.labels);
    pool_free(job->jury.pool);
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
    Job job = {.jury = {.criteria = criteria_default(), .threshold = NAN},
               .bootstrap = {.confidence = 0.95},
               .threads = usable_cores()};
    Criteria *criteria = &job.jury.criteria;
    PsdsSetting custom = PSDS1;
    custom.name = "psds";
    custom.cttc = PSDS2.cttc;
    const Option options[] = {
        LABEL_OPTIONS(&job.paths),
        OPTION_TEXT('w', "weak", "WEAK", &job.paths.weak, "weak labels, to score the clip tags"),
        OPTION_REAL('t', "threshold", "X", &job.jury.threshold, -MAX_SCORE, MAX_SCORE,
                    "for the F1 scores (default: the stream's settings)"),
        OPTION_INT(0, "thresholds", "N", &criteria->thresholds, 0, 1000,
                   "PSDS over N even thresholds (default: 0, all)"),
        OPTION_REAL(0, "dtc", "X", &custom.dtc, 0, 1, "custom PSDS: detection tolerance (0.7)"),
        OPTION_REAL(0, "gtc", "X", &custom.gtc, 0, 1, "custom PSDS: ground-truth coverage (0.7)"),
        OPTION_REAL(0, "cttc", "X", &custom.cttc, 0, 1,
                    "custom PSDS: cross-trigger tolerance (0.3)"),
        OPTION_REAL(0, "alpha-ct", "X", &custom.alpha_ct, 0, 100,
                    "custom PSDS: cost of cross-triggers (0)"),
        OPTION_REAL(0, "alpha-st", "X", &custom.alpha_st, 0, 100,
                    "custom PSDS: cost of uneven classes (1)"),
        OPTION_REAL(0, "max-efpr", "X", &custom.max_efpr, 1e-6, 1e9,
                    "custom PSDS: false positives per hour (100)"),
        CRITERIA_OPTIONS(criteria),
        OPTION_REAL(0, "tag-threshold", "X", &criteria->tag_threshold, 0, 1,
                    "for the tag F1 (default: 0.5)"),
        OPTION_INT('b', "bootstrap", "N", &job.bootstrap.resamples, 0, 100000,
                   "add confidence intervals from N resamples"),
        OPTION_REAL(0, "confidence", "X", &job.bootstrap.confidence, 0.5, 0.999,
                    "of the intervals (default: 0.95)"),
        OPTION_WIDE(0, "seed", "N", &job.bootstrap.seed, 0, 1e18, "of the resamples (default: 0)"),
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
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!command.operand_count && isatty(STDIN_FILENO))
        return report_usage("name the scores or event lists, or pipe them in");
    add_custom_psds(criteria, custom, &command);
    if (job.versus.count && !job.bootstrap.resamples)
        job.bootstrap.resamples = 1000;
    criteria->for_resampling = job.bootstrap.resamples > 0;
    return run(&job, &command);
}
