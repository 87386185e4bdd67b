#include "mix/kinds.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "labels/match.h"
#include "labels/table.h"

enum { MAX_WEIGHT = 1000000, SETS = 3 };
static const char *const SET_NAMES[SETS] = {"foreground", "background", "distractor"};

enum { FOLDER, WEIGHT, LABEL };
static const Column COLUMNS[] = {
    {"folder|kind|path", false}, {"weight", true}, {"label|event_label|class", true}};

static SoundSet *set_at(Bank *bank, int index) {
    SoundSet *sets[SETS] = {&bank->foreground, &bank->background, &bank->distractors};
    return sets[index];
}

// `folder` is SET/KIND.
static KindRule *find_rule(Bank *bank, const char *folder) {
    size_t length = strcspn(folder, "/\\");
    for (int i = 0; folder[length] && i < SETS; i++) {
        if (strlen(SET_NAMES[i]) != length || strncasecmp(folder, SET_NAMES[i], length) != 0)
            continue;
        int kind = class_find(&set_at(bank, i)->kinds, folder + length + 1);
        return kind < 0 ? NULL : &set_at(bank, i)->rules[kind];
    }
    return NULL;
}

// The row's label goes into `labels`, where the rule points.
static bool read_row(Bank *bank, Table *table, Names *labels, Error *err) {
    const char *folder = table_text(table, table_field(table, FOLDER));
    const char *label = table_text(table, table_field(table, LABEL));
    KindRule *rule = find_rule(bank, folder);
    if (!rule)
        return FAIL_AT(table, err, "the bank has no sounds in a folder \"%s\"", folder);
    if (rule->weight > 0)
        return FAIL_AT(table, err, "the folder \"%s\" has an earlier row", folder);
    double weight = 1;
    int field = table_field(table, WEIGHT);
    if (*table_text(table, field) && !table_number(table, field, 1, MAX_WEIGHT, &weight, err))
        return false;
    if (weight != (int)weight)
        return FAIL_AT(table, err, "the weight %g is not a whole number", weight);
    rule->weight = (int)weight;
    if (!*label)
        return true;
    if (!utf8_is_valid(label))
        return FAIL_AT(table, err, "the label is not UTF-8: save the file in that encoding");
    int index = names_add(labels, label, err);
    rule->label = index < 0 ? NULL : labels->items[index];
    return index >= 0;
}

static bool read_rows(Bank *bank, const char *path, Names *labels, Error *err) {
    if (!input_note(path, err))
        return false;
    Table *table =
        table_open(path, &(TableFormat){COLUMNS, .column_count = COUNT_OF(COLUMNS)}, err);
    bool ok = table, found = true;
    while (ok && (ok = table_next(table, &found, err)) && found)
        ok = read_row(bank, table, labels, err);
    table_close(table);
    return ok;
}

// Fills in what no row gave, and points the labels at the bank's classes.
static bool settle_rules(Bank *bank, SoundSet *set, Error *err) {
    for (int kind = 0; kind < set->kinds.count; kind++) {
        KindRule *rule = &set->rules[kind];
        rule->weight = MAX(rule->weight, 1);
        rule->total = (kind ? rule[-1].total : 0) + rule->weight;
        const char *label = rule->label;
        if (!label && set != &bank->foreground)
            continue;
        int class = label ? class_find(&bank->classes, label) : -1;
        if (class < 0)
            class = names_add(&bank->classes, label ? label : set->kinds.items[kind], err);
        if (class < 0)
            return false;
        rule->label = bank->classes.items[class];
    }
    return true;
}

bool kinds_read(Bank *bank, const char *folder, Error *err) {
    Names labels = {0};
    char *path = format_text(err, "%s/kinds.tsv", folder);
    bool ok = path;
    for (int i = 0; ok && i < SETS; i++) {
        SoundSet *set = set_at(bank, i);
        ok = (set->rules = allocate(set->kinds.count, sizeof *set->rules, err));
    }
    if (ok && access(path, F_OK) == 0)
        ok = read_rows(bank, path, &labels, err);
    for (int i = 0; ok && i < SETS; i++)
        ok = settle_rules(bank, set_at(bank, i), err);
    names_free(&labels);
    free(path);
    return ok;
}
