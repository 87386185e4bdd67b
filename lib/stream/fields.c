#include "stream/fields.h"

#include <stdio.h>

#include "base/parse.h"

static double number_of(const Field *field, const void *settings) {
    const void *at = (const char *)settings + field->offset;
    if (field->type == FIELD_REAL)
        return *(const double *)at;
    return field->type == FIELD_BOOL ? *(const bool *)at : *(const int *)at;
}

int fields_count(const Field *fields) {
    int count = 0;
    while (fields[count].key)
        count++;
    return count;
}

void fields_pack(Packer *packer, const Field *fields, const void *settings) {
    for (const Field *field = fields; field->key; field++) {
        double number = number_of(field, settings);
        if (field->type == FIELD_REAL)
            pack_real(packer, field->key, number);
        else if (field->type == FIELD_INT)
            pack_int(packer, field->key, (int)number);
        else if (field->type == FIELD_BOOL)
            pack_bool(packer, field->key, number != 0);
        else
            pack_choice(packer, field->key, field->choices, (int)number);
    }
}

static bool field_unpack(const Value *map, const Field *field, void *at, Error *err) {
    if (field->type == FIELD_REAL)
        return get_real(map, field->key, field->min, field->max, at, err);
    if (field->type == FIELD_INT)
        return get_int(map, field->key, (int)field->min, (int)field->max, at, err);
    if (field->type == FIELD_BOOL)
        return get_bool(map, field->key, at, err);
    return get_choice(map, field->key, field->choices, at, err);
}

bool fields_unpack(const Value *map, const Field *fields, bool required, void *settings,
                   Error *err) {
    if (!get_map(map, NULL, &map, err))
        return false;
    for (const Field *field = fields; field->key; field++)
        if ((required || map_find(map, field->key)) &&
            !field_unpack(map, field, (char *)settings + field->offset, err))
            return false;
    return true;
}

bool fields_check(const Field *fields, const void *settings, Error *err) {
    for (const Field *field = fields; field->key; field++) {
        double number = number_of(field, settings);
        bool ranged = field->type == FIELD_INT || field->type == FIELD_REAL;
        if (ranged && !(number >= field->min && number <= field->max))
            return FAIL(err, "%s: %g is not within %g to %g", field->key, number, field->min,
                        field->max);
    }
    return true;
}

bool fields_match(const Field *fields, const void *got, const void *wanted, Error *err) {
    for (const Field *field = fields; field->key; field++)
        if (number_of(field, got) != number_of(field, wanted))
            return FAIL(err, "%s is %s, not %s", field->key, field_text(field, got).text,
                        field_text(field, wanted).text);
    return true;
}

FieldText field_text(const Field *field, const void *settings) {
    FieldText result;
    double number = number_of(field, settings);
    if (field->type == FIELD_BOOL || field->type == FIELD_CHOICE) {
        const char *choices = field->type == FIELD_BOOL ? "no|yes" : field->choices;
        snprintf(result.text, sizeof result.text, "%s", choice_name(choices, (int)number).text);
        return result;
    }
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, number);
        if (strtod(result.text, NULL) == number)
            break;
    }
    return result;
}
