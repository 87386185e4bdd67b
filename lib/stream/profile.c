#include "stream/profile.h"

#include "base/memory.h"
#include "stream/settings.h"

const Field SMOOTHING_FIELDS[] = {
    {"method", FIELD_CHOICE, offsetof(Smoothing, method), 0, 0, SMOOTH_CHOICES},
    {"length", FIELD_REAL, offsetof(Smoothing, length), 0, MAX_SMOOTHING_SECONDS, NULL},
    {"box_difference", FIELD_REAL, offsetof(Smoothing, box_difference), 0, MAX_SCORE, NULL},
    {"box_ratio", FIELD_REAL, offsetof(Smoothing, box_ratio), 0, MAX_SCORE, NULL},
    {"tag_gate", FIELD_REAL, offsetof(Smoothing, tag_gate), 0, 1, NULL},
    {0},
};

const Field DECISION_FIELDS[] = {
    {"threshold", FIELD_REAL, offsetof(Decision, threshold), -MAX_SCORE, MAX_SCORE, NULL},
    {"release", FIELD_REAL, offsetof(Decision, release), -MAX_SCORE, MAX_SCORE, NULL},
    {"merge_gap", FIELD_REAL, offsetof(Decision, merge_gap), 0, MAX_SMOOTHING_SECONDS, NULL},
    {"min_duration", FIELD_REAL, offsetof(Decision, min_duration), 0, MAX_SMOOTHING_SECONDS, NULL},
    {0},
};

_Static_assert(COUNT_OF(SMOOTHING_FIELDS) + COUNT_OF(DECISION_FIELDS) - 2 == CLASS_FIELD_COUNT,
               "CLASS_FIELD_COUNT counts both tables");

Field class_field(int index) {
    int smoothing_count = fields_count(SMOOTHING_FIELDS);
    bool decides = index >= smoothing_count;
    Field field = decides ? DECISION_FIELDS[index - smoothing_count] : SMOOTHING_FIELDS[index];
    field.offset +=
        decides ? offsetof(ClassSettings, decision) : offsetof(ClassSettings, smoothing);
    return field;
}

ClassSettings class_settings_default(void) {
    return (ClassSettings){.decision = {.threshold = 0.5, .release = 0.5}};
}

bool decision_check(const Decision *decision, Error *err) {
    return decision->release <= decision->threshold ||
           FAIL(err, "release: %g is above the threshold, %g", decision->release,
                decision->threshold);
}

const Profile *profiles_find(const Profiles *profiles, const char *name) {
    for (int p = 0; p < profiles->count; p++)
        if (strcmp(profiles->items[p].name, name) == 0)
            return &profiles->items[p];
    return NULL;
}

static Profile *append_profile(Profiles *profiles, const char *name, Error *err) {
    if (profiles->count == MAX_PROFILES) {
        error_set(err, "more than the limit of %d profiles", MAX_PROFILES);
        return NULL;
    }
    if (!profiles->items && !(profiles->items = allocate(MAX_PROFILES, sizeof(Profile), err)))
        return NULL;
    Profile *profile = &profiles->items[profiles->count];
    if (!(profile->name = copy_text(name, err)))
        return NULL;
    profiles->count++;
    return profile;
}

bool profiles_put(Profiles *profiles, const char *name, const ClassSettings *classes,
                  int class_count, Error *err) {
    ClassSettings *copy = allocate(class_count, sizeof *copy, err);
    if (!copy)
        return false;
    memcpy(copy, classes, class_count * sizeof *copy);
    Profile *profile = (Profile *)profiles_find(profiles, name);
    if (!profile && !(profile = append_profile(profiles, name, err))) {
        free(copy);
        return false;
    }
    free(profile->classes);
    profile->classes = copy;
    return true;
}

bool profiles_default(Profiles *profiles, int class_count, double median_seconds, Error *err) {
    *profiles = (Profiles){.preferred = 1};
    ClassSettings *classes = allocate(class_count, sizeof *classes, err);
    if (!classes)
        return false;
    for (int c = 0; c < class_count; c++)
        classes[c] = class_settings_default();
    bool ok = profiles_put(profiles, RAW_PROFILE, classes, class_count, err);
    for (int c = 0; c < class_count; c++)
        classes[c].smoothing = (Smoothing){.method = SMOOTH_MEDIAN, .length = median_seconds};
    ok = ok && profiles_put(profiles, "median", classes, class_count, err);
    free(classes);
    return ok;
}

bool profiles_copy(Profiles *to, const Profiles *from, int class_count, Error *err) {
    *to = (Profiles){.preferred = from->preferred};
    for (int p = 0; p < from->count; p++)
        if (!profiles_put(to, from->items[p].name, from->items[p].classes, class_count, err))
            return false;
    return true;
}

void profiles_free(Profiles *profiles) {
    for (int p = 0; p < profiles->count; p++) {
        free(profiles->items[p].name);
        free(profiles->items[p].classes);
    }
    free(profiles->items);
    *profiles = (Profiles){0};
}
