#include "labels/columns.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/parse.h"

#define CLASS_NAMES                                                                                \
    "event_label|label|class|event|annotation|common_name|species|category|class_name|"            \
    "event_class|event_type|sound_event|call_type|sound_type|species_code|top1match|scientific_name|tag|prediction"

static const char *const KNOWN[ROLES] = {
    [ROLE_ONSET] = ONSET_NAMES,
    [ROLE_OFFSET] = OFFSET_NAMES,
    [ROLE_DURATION] = "duration|length|delta_time",
    [ROLE_CONFIDENCE] = "confidence|confidence_score|probability|prob|conf|soft_label|score",
    [ROLE_PRESENCE] = "presence|present|is_present",
    [ROLE_CLOCK] = "onset_time",
    [ROLE_SELECTION] = "selection",
    [ROLE_FILE_OFFSET] = "file_offset",
    [ROLE_FOLDER] = "folder",
};

const char *known_headings(int role, LabelKind kind) {
    if (role == ROLE_FILENAME) // UrbanSound8K's and AudioSet's, whose times are not in the clip
        return FILENAME_NAMES "|slice_file_name|ytid|url|audio_url";
    if (role == ROLE_LABEL && kind == LABELS_WEAK)
        return "event_labels|labels|tags|positive_labels|classes|" CLASS_NAMES;
    if (role == ROLE_LABEL)
        return CLASS_NAMES "|labels|event_labels|tags";
    if (role == ROLE_DURATION && kind == LABELS_DURATIONS)
        return "duration|length|seconds";
    return KNOWN[role];
}

const char *standard_heading(int role, LabelKind kind) {
    static const char *const STANDARD[NAMED_ROLES] = {
        "filename", "onset", "offset", "duration", "event_label", "confidence", "presence"};
    return role == ROLE_LABEL && kind == LABELS_WEAK ? "event_labels" : STANDARD[role];
}

static bool parse_role(const char *text, int *role, Error *err) {
    for (*role = 0; *role < NAMED_ROLES; ++*role)
        if (heading_rank(text, standard_heading(*role, LABELS_STRONG)) >= 0 ||
            heading_rank(text, standard_heading(*role, LABELS_WEAK)) >= 0)
            return true;
    return parse_choice(text, ROLE_CHOICES, role, err);
}

static bool parse_item(NamedColumns *named, char *item, Error *err) {
    enum { MAX_POSITION = 10000 };
    char *value = strchr(item, '=');
    if (!value || !value[1])
        return FAIL(err, "\"%s\" is not like onset=HEADING or onset=2", item);
    *value++ = '\0';
    int role;
    if (!parse_role(item + strspn(item, " "), &role, err))
        return false;
    struct NamedColumn *column = &named->roles[role];
    *column = (struct NamedColumn){.unit = heading_unit(value)};
    char *rest;
    long position = strtol(value, &rest, 10);
    rest += strspn(rest, " ");
    if (isdigit((unsigned char)*value) && (!*rest || *rest == '(')) {
        if (position < 1 || position > MAX_POSITION)
            return FAIL(err, "%s: columns are numbered from 1 to %d", value, MAX_POSITION);
        column->position = (int)position;
        named->has_positions = true;
    } else if (strcasecmp(value, "none") == 0) {
        column->is_ignored = true;
    } else {
        snprintf(column->heading, sizeof column->heading, "%s", value);
    }
    return true;
}

bool named_columns_parse(NamedColumns *named, const char *text, Error *err) {
    for (;; text++) {
        char item[MAX_NAMED_HEADING];
        size_t length = strcspn(text, ",");
        if (length >= sizeof item)
            return FAIL(err, "an item is longer than %zu bytes", sizeof item - 1);
        snprintf(item, sizeof item, "%.*s", (int)length, text);
        if (!parse_item(named, item, err))
            return false;
        text += length;
        if (!*text)
            return true;
    }
}
