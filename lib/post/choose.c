#include "post/choose.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

static const Decision UNDECIDED = {.threshold = MAX_SCORE, .release = MAX_SCORE};

static Decision present_decision(const Header *header, int c) {
    return header->decisions ? header->decisions[c] : class_settings_default().decision;
}

ClassSettings *settings_as_they_are(const Header *header, Error *err) {
    ClassSettings *settings = allocate(header->width, sizeof *settings, err);
    for (int c = 0; settings && c < header->width; c++)
        settings[c].decision = present_decision(header, c);
    return settings;
}

ClassSettings *settings_undecided(const Header *header, Error *err) {
    ClassSettings *settings = allocate(header->width, sizeof *settings, err);
    for (int c = 0; settings && c < header->width; c++)
        settings[c].decision = UNDECIDED;
    return settings;
}

ClassSettings *settings_of_profile(const Header *header, const char *name, Error *err) {
    const Profiles *profiles = &header->profiles;
    if (!profiles->count) {
        error_set(err, "the stream carries no profiles: say how to smooth, as with --median 0.448");
        return NULL;
    }
    name = name ? name : profiles->items[profiles->preferred].name;
    const Profile *profile = profiles_find(profiles, name);
    if (!profile) {
        error_set(err, "profile \"%s\" is not among", name);
        for (int p = 0; p < profiles->count; p++)
            error_set(err, "%s%s %s", err->text, p ? "," : "", profiles->items[p].name);
        return NULL;
    }
    ClassSettings *settings = allocate(header->width, sizeof *settings, err);
    return settings ? memcpy(settings, profile->classes, header->width * sizeof *settings) : NULL;
}

static Decision suitable_decision(const Header *header, int c, const Smoothing *smoothing) {
    Decision best = smoothing->method == SMOOTH_WHOLE ? class_settings_default().decision
                                                      : present_decision(header, c);
    double least = INFINITY;
    for (int p = 0; smoothing->method != SMOOTH_NONE && p < header->profiles.count; p++) {
        const ClassSettings *offer = &header->profiles.items[p].classes[c];
        double distance = fabs(offer->smoothing.length - smoothing->length) +
                          fabs(offer->smoothing.tag_gate - smoothing->tag_gate);
        if (offer->smoothing.method == smoothing->method &&
            (distance < least || (distance == least && p == header->profiles.preferred))) {
            least = distance;
            best = offer->decision;
        }
    }
    return best;
}

void settle_decisions(const Header *header, ClassSettings *settings) {
    for (int c = 0; c < header->width; c++)
        if (settings[c].decision.threshold == UNDECIDED.threshold)
            settings[c].decision = suitable_decision(header, c, &settings[c].smoothing);
}
