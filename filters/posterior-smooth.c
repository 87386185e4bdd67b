// posterior-smooth: posteriors to smoother posteriors.
#include <stdlib.h>
#include <unistd.h>

#include "post/boxes.h"
#include "post/choose.h"
#include "post/class_medians.h"
#include "post/class_option.h"
#include "post/settings_table.h"
#include "post/smooth_stream.h"
#include "stream/writer.h"

static void use_median(ClassSettings *settings) {
    settings->smoothing.method = SMOOTH_MEDIAN;
}

static void use_boxes(ClassSettings *settings);

enum { MEDIAN, BOXES, BOX_DIFFERENCE, BOX_RATIO, TAG_GATE };
static ClassOption per_class[] = {
    CLASS_SETTING("median", smoothing.length, use_median),
    CLASS_SETTING("boxes", smoothing.length, use_boxes),
    CLASS_SETTING("box-difference", smoothing.box_difference, NULL),
    CLASS_SETTING("box-ratio", smoothing.box_ratio, NULL),
    CLASS_SETTING("tag-gate", smoothing.tag_gate, NULL),
    {0},
};
static const char *profile, *table, *labels_path;
static double median_share = DEFAULT_MEDIAN_SHARE;
static bool whole;
static LabelOptions label_options;

static const Option options[] = {
    OPTION_TEXT(0, "profile", "NAME", &profile, "apply one of the model's profiles"),
    OPTION_TEXT('s', "settings", "TABLE", &table, "per-class settings, as from posterior-tune"),
    OPTION_TEXTS(0, "median", "SECONDS", &per_class[MEDIAN].given,
                 "median filter, to the nearest frame"),
    OPTION_TEXT(0, "median-from", "LABELS", &labels_path,
                "medians from each class's mean event duration"),
    OPTION_REAL(0, "median-share", "SHARE", &median_share, 0, 10,
                "--median-from takes this share of the mean duration (default: a third)"),
    OPTION_TEXTS(0, "boxes", "SECONDS", &per_class[BOXES].given,
                 "bounding boxes, with a step filter of this length"),
    OPTION_TEXTS(0, "box-difference", "SCORE", &per_class[BOX_DIFFERENCE].given,
                 "join boxes only across dips less deep than this"),
    OPTION_TEXTS(0, "box-ratio", "RATIO", &per_class[BOX_RATIO].given,
                 "join boxes only if peaks are less than this times the dip (default: 3)"),
    OPTION_FLAG(0, "whole", &whole, "every frame scores its window's tag"),
    OPTION_TEXTS(0, "tag-gate", "SCORE", &per_class[TAG_GATE].given,
                 "zero a class where its tag is below this"),
    LABEL_READ_OPTIONS(&label_options),
    {0},
};

static void use_boxes(ClassSettings *settings) {
    Smoothing *smoothing = &settings->smoothing;
    if (smoothing->method != SMOOTH_BOXES && !per_class[BOX_DIFFERENCE].given.count)
        smoothing->box_ratio = DEFAULT_BOX_RATIO;
    smoothing->method = SMOOTH_BOXES;
}

static bool check_usage(const Command *command, Error *err) {
    bool may_have_boxes = profile || table || command_has(command, "boxes");
    if (!may_have_boxes &&
        (command_has(command, "box-difference") || command_has(command, "box-ratio")))
        return FAIL(err, "--box-difference and --box-ratio need --boxes");
    if (!labels_path && command_has(command, "median-share"))
        return FAIL(err, "--median-share needs --median-from");
    if (labels_path && whole)
        return FAIL(err, "give either --median-from or --whole");
    const LabelOptions *o = &label_options;
    if (!labels_path && (o->columns || o->min_confidence || o->default_label || o->label_map))
        return FAIL(err, "the options for label files need --median-from");
    return label_options_check(o, err) && class_options_apply(per_class, NULL, NULL, err);
}

static bool read_medians(const Header *header, ClassSettings *settings, Error *err) {
    Labels labels;
    bool ok =
        labels_read(&labels, labels_path, LABELS_STRONG, &label_options, err) &&
        class_medians(&labels, &header->classes, median_share, frame_period(header), settings, err);
    labels_free(&labels);
    return ok;
}

// A default profile is tuned for whole recordings, and would only make live events late.
static ClassSettings *first_settings(const Header *header, bool bare, Error *err) {
    if (bare && header_asks_live(header))
        return settings_as_they_are(header, err);
    return bare || profile ? settings_of_profile(header, profile, err)
                           : settings_undecided(header, err);
}

static int run(StreamReader *reader, ClassSettings *settings) {
    const Header *header = stream_header(reader);
    Error err;
    if ((table && !settings_table_read(table, &header->classes, settings, &err)) ||
        (labels_path && !read_medians(header, settings, &err)))
        return report_failure(&err);
    for (int c = 0; whole && c < header->width; c++)
        settings[c].smoothing.method = SMOOTH_WHOLE;
    if (!class_options_apply(per_class, &header->classes, settings, &err))
        return report_usage("%s", err.text);
    settle_decisions(header, settings);
    return smooth_stream(reader, settings, STDOUT_FILENO, &err) ? 0 : report_failure(&err);
}

int main(int argc, char **argv) {
    Command command = {
        .name = "posterior-smooth",
        .synopsis = "[--profile name] [--median seconds] [option ...] [file ...]",
        .summary = "Smooth posteriors; without options, by the model's default profile.\n"
                   "Each number may be per class: 0.448,Dog=0.192 or one for each, in order.",
        .options = options};
    Error err;
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!check_usage(&command, &err))
        return report_usage("%s", err.text);
    bool bare = true;
    for (int i = 0; options[i].name; i++)
        bare &= !command.given[i];

    StreamReader *reader =
        stream_check_output(STDOUT_FILENO, &err)
            ? stream_open(command.operands, command.operand_count, KIND_POSTERIOR, &err)
            : NULL;
    if (!reader)
        return report_failure(&err);
    ClassSettings *settings = first_settings(stream_header(reader), bare, &err);
    int status = settings ? run(reader, settings) : report_failure(&err);
    free(settings);
    stream_close(reader);
    return status;
}
