// A struct of settings as one table, which drives its packing, range checks and comparison.
#pragma once

#include "stream/pack.h"
#include "stream/unpack.h"

typedef enum { FIELD_INT, FIELD_REAL, FIELD_BOOL, FIELD_CHOICE } FieldType;

// A table of them ends with {0}.
typedef struct {
    const char *key;
    FieldType type;
    size_t offset;
    double min, max;
    const char *choices;
} Field;

typedef struct {
    char text[32];
} FieldText;

int fields_count(const Field *fields);
// Writes the pairs, without the head of their map.
void fields_pack(Packer *packer, const Field *fields, const void *settings);
// Unless `required`, a field whose key is absent keeps its value.
bool fields_unpack(const Value *map, const Field *fields, bool required, void *settings,
                   Error *err);
bool fields_check(const Field *fields, const void *settings, Error *err);
// Fails with the first field that differs, and both values.
bool fields_match(const Field *fields, const void *got, const void *wanted, Error *err);

// With enough digits to read back the same value.
FieldText field_text(const Field *field, const void *settings);
