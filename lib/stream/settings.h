// The msgpack form of front ends and profiles, which streams and models share.
#pragma once

#include "stream/fields.h"
#include "stream/frontend.h"
#include "stream/profile.h"

extern const Field FRONT_END_FIELDS[], FRONT_END_OPTIONAL_FIELDS[];
extern const Field SMOOTHING_FIELDS[], DECISION_FIELDS[];

// The settings of a class as one table over ClassSettings: first the smoothing's, then the
// decision's. Text tables and per-class options take their names and ranges from it.
enum { CLASS_FIELD_COUNT = 9 };
Field class_field(int index);

void pack_frontend(Packer *packer, const char *key, const FrontEnd *front_end);
bool get_frontend(const Value *map, const char *key, FrontEnd *front_end, Error *err);

void pack_profiles(Packer *packer, const char *key, const Profiles *profiles, int class_count);
// Adds to `profiles`, which the caller frees even after a failure.
bool get_profiles(const Value *map, const char *key, int class_count, Profiles *profiles,
                  Error *err);

void pack_decisions(Packer *packer, const char *key, const Decision *decisions, int class_count);
bool get_decisions(const Value *map, const char *key, int class_count, Decision *decisions,
                   Error *err);
