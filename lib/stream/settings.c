#include "stream/settings.h"

#include "base/memory.h"

void pack_frontend(Packer *packer, const char *key, const FrontEnd *front_end) {
    int optional = frontend_has_options(front_end) ? fields_count(FRONT_END_OPTIONAL_FIELDS) : 0;
    pack_map(packer, key, fields_count(FRONT_END_FIELDS) + optional);
    fields_pack(packer, FRONT_END_FIELDS, front_end);
    if (optional)
        fields_pack(packer, FRONT_END_OPTIONAL_FIELDS, front_end);
}

bool get_frontend(const Value *map, const char *key, FrontEnd *front_end, Error *err) {
    if (!get_map(map, key, &map, err))
        return false;
    *front_end = (FrontEnd){0};
    return (fields_unpack(map, FRONT_END_FIELDS, true, front_end, err) &&
            fields_unpack(map, FRONT_END_OPTIONAL_FIELDS, false, front_end, err) &&
            frontend_check(front_end, err)) ||
           FAIL_IN(err, "front end");
}

static bool get_decision(const Value *map, Decision *decision, Error *err) {
    *decision = class_settings_default().decision;
    if (!fields_unpack(map, DECISION_FIELDS, false, decision, err))
        return false;
    if (!map_find(map, "release"))
        decision->release = decision->threshold;
    return decision_check(decision, err);
}

void pack_decisions(Packer *packer, const char *key, const Decision *decisions, int class_count) {
    pack_array(packer, key, class_count);
    for (int c = 0; c < class_count; c++) {
        pack_map(packer, NULL, fields_count(DECISION_FIELDS));
        fields_pack(packer, DECISION_FIELDS, &decisions[c]);
    }
}

bool get_decisions(const Value *map, const char *key, int class_count, Decision *decisions,
                   Error *err) {
    const Value *items;
    if (!get_array(map, key, class_count, class_count, &items, &class_count, err))
        return false;
    for (int c = 0; c < class_count; c++)
        if (!get_decision(&items[c], &decisions[c], err))
            return FAIL_IN(err, "decisions");
    return true;
}

void pack_profiles(Packer *packer, const char *key, const Profiles *profiles, int class_count) {
    pack_array(packer, key, profiles->count);
    for (int p = 0; p < profiles->count; p++) {
        const Profile *profile = &profiles->items[p];
        pack_map(packer, NULL, 3);
        pack_text(packer, "name", profile->name);
        pack_bool(packer, "default", p == profiles->preferred);
        pack_array(packer, "classes", class_count);
        for (int c = 0; c < class_count; c++) {
            pack_map(packer, NULL, fields_count(SMOOTHING_FIELDS) + fields_count(DECISION_FIELDS));
            fields_pack(packer, SMOOTHING_FIELDS, &profile->classes[c].smoothing);
            fields_pack(packer, DECISION_FIELDS, &profile->classes[c].decision);
        }
    }
}

static bool get_classes(const Value *profile, int class_count, ClassSettings *classes, Error *err) {
    const Value *items;
    if (!get_array(profile, "classes", class_count, class_count, &items, &class_count, err))
        return false;
    for (int c = 0; c < class_count; c++)
        if (!fields_unpack(&items[c], SMOOTHING_FIELDS, false, &classes[c].smoothing, err) ||
            !get_decision(&items[c], &classes[c].decision, err))
            return false;
    return true;
}

static bool add_profile(const Value *profile, int class_count, Profiles *profiles, Error *err) {
    char *name = NULL;
    bool preferred = false;
    ClassSettings *classes = allocate(class_count, sizeof *classes, err);
    bool ok = classes && get_text(profile, "name", &name, err) &&
              (!profiles_find(profiles, name) || FAIL(err, "\"%s\" comes twice", name)) &&
              (!map_find(profile, "default") || get_bool(profile, "default", &preferred, err)) &&
              get_classes(profile, class_count, classes, err) &&
              profiles_put(profiles, name, classes, class_count, err);
    if (ok && preferred)
        profiles->preferred = profiles->count - 1;
    free(name);
    free(classes);
    return ok;
}

bool get_profiles(const Value *map, const char *key, int class_count, Profiles *profiles,
                  Error *err) {
    const Value *items;
    int count;
    if (!get_array(map, key, 0, MAX_PROFILES, &items, &count, err))
        return false;
    for (int p = 0; p < count; p++)
        if (!add_profile(&items[p], class_count, profiles, err))
            return FAIL_IN(err, "profiles");
    return true;
}
