// thresh-events: posteriors to event lists.
#include <stdlib.h>

#include "base/file_roles.h"
#include "base/memory.h"
#include "post/choose.h"
#include "post/class_option.h"
#include "post/event_format.h"
#include "post/event_stream.h"
#include "post/settings_table.h"

static void without_hysteresis(ClassSettings *settings) {
    settings->decision.release = settings->decision.threshold;
}

enum { THRESHOLD, RELEASE, MERGE_GAP, MIN_DURATION };
static ClassOption per_class[] = {
    CLASS_SETTING("threshold", decision.threshold, without_hysteresis),
    CLASS_SETTING("release", decision.release, NULL),
    CLASS_SETTING("merge-gap", decision.merge_gap, NULL),
    CLASS_SETTING("min-duration", decision.min_duration, NULL),
    {0},
};
static EventOutput output;
static const char *table, *map_path;
static TextList keep, drop, cooldown;

static const Option options[] = {
    OPTION_TEXTS('t', "threshold", "SCORE", &per_class[THRESHOLD].given,
                 "an event needs a score above this"),
    OPTION_TEXTS(0, "release", "SCORE", &per_class[RELEASE].given,
                 "hysteresis: an event extends while its score is above this"),
    OPTION_TEXTS(0, "merge-gap", "SECONDS", &per_class[MERGE_GAP].given,
                 "join events across gaps up to this long"),
    OPTION_TEXTS(0, "min-duration", "SECONDS", &per_class[MIN_DURATION].given,
                 "drop events shorter than this"),
    OPTION_TEXTS(0, "cooldown", "SECONDS", &cooldown,
                 "after an onset, a class's next event starts no sooner than this"),
    OPTION_TEXT('s', "settings", "TABLE", &table, "per-class settings, as from posterior-tune"),
    OPTION_TEXTS('k', "keep", "CLASSES", &keep, "print only these classes, as in Dog,Cat"),
    OPTION_TEXTS(0, "drop", "CLASSES", &drop, "print all classes but these"),
    OPTION_TEXT(0, "class-map", "TABLE", &map_path, "merge and rename classes as the table says"),
    OPTION_CHOICE('f', "format", FORMAT_CHOICES, &output.format, "output format (default: tsv)"),
    OPTION_FLAG('c', "confidence", &output.confidence, "add each event's mean score"),
    OPTION_FLAG(0, "clock", &output.clock, "add clock times even if the first clip has none"),
    OPTION_TEXT('o', "output", "FOLDER", &output.folder, "write a file per clip"),
    OPTION_FORCE,
    {0},
};

// What the table and the options leave alone stays at these values, which no setting can have.
static const Decision UNSET = {
    .threshold = 2 * MAX_SCORE, .release = -2 * MAX_SCORE, .merge_gap = -1, .min_duration = -1};

static Decision overridden(Decision decision, const Decision *given) {
    if (given->threshold != UNSET.threshold)
        decision.threshold = given->threshold;
    if (given->release != UNSET.release)
        decision.release = given->release;
    if (given->merge_gap != UNSET.merge_gap)
        decision.merge_gap = given->merge_gap;
    if (given->min_duration != UNSET.min_duration)
        decision.min_duration = given->min_duration;
    return decision;
}

// Fills in a decision per link, and returns the exit status. The stream's settings are those of the
// map's sources, while the table and the options speak of its classes.
static int decide(const Header *header, const ClassMap *map, Decision *decisions) {
    Error err;
    int status = 0;
    ClassSettings *in_stream = settings_as_they_are(header, &err);
    ClassSettings *given = in_stream ? allocate(map->classes.count, sizeof *given, &err) : NULL;
    for (int c = 0; given && c < map->classes.count; c++)
        given[c].decision = UNSET;
    if (!given || (table && !settings_table_read(table, &map->classes, given, &err))) {
        status = report_failure(&err);
        goto done;
    }
    if (!class_options_apply(per_class, &map->classes, given, &err))
        status = report_usage("%s", err.text);
    for (size_t i = 0; !status && i < map->link_count; i++) {
        ClassLink link = map->links[i];
        decisions[i] = overridden(in_stream[link.source].decision, &given[link.label].decision);
        if (!decision_check(&decisions[i], &err))
            status = report_usage("%s: %s", map->classes.items[link.label], err.text);
    }
done:
    free(in_stream);
    free(given);
    return status;
}

static int run(StreamReader *reader, const ClassMap *table_map, ClassMap *map) {
    Error err;
    if (!class_map_resolve(table_map, &stream_header(reader)->classes, map, &err))
        return report_failure(&err);
    if (!class_map_select(map, &keep, &drop, &err))
        return report_usage("%s", err.text);
    Decision *decisions = allocate(map->link_count, sizeof *decisions, &err);
    double *cooldowns = decisions ? allocate(map->classes.count, sizeof *cooldowns, &err) : NULL;
    int status = cooldowns ? decide(stream_header(reader), map, decisions) : report_failure(&err);
    if (!status &&
        !class_numbers_read(&cooldown, MAX_COOLDOWN_SECONDS, &map->classes, cooldowns, &err))
        status = report_usage("--cooldown: %s", err.text);
    output.cooldowns = cooldowns;
    if (!status && !write_events(reader, map, decisions, &output, stdout, &err))
        status = report_failure(&err);
    free(cooldowns);
    free(decisions);
    return status;
}

int main(int argc, char **argv) {
    Command command = {.name = "thresh-events",
                       .synopsis = "[-t threshold] [-f format] [option ...] [file ...]",
                       .summary =
                           "Turn posteriors into events. Settings default to those in the stream.\n"
                           "Each number may be per class: 0.5,Dog=0.3 or one for each, in order.",
                       .options = options};
    Error err;
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!class_options_apply(per_class, NULL, NULL, &err))
        return report_usage("%s", err.text);

    ClassMap table_map = {0}, map = {0};
    StreamReader *reader = NULL;
    if (inputs_note(command.operands, command.operand_count, &err) &&
        (!map_path || class_map_read(&table_map, map_path, &err)))
        reader = stream_open(command.operands, command.operand_count, KIND_POSTERIOR, &err);
    int status = reader ? run(reader, map_path ? &table_map : NULL, &map) : report_failure(&err);
    stream_close(reader);
    class_map_free(&table_map);
    class_map_free(&map);
    return status;
}
