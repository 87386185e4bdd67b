#include "base/names.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

static int *slot_of(const Names *names, const char *name) {
    uint64_t hash = 0xcbf29ce484222325; // FNV-1a
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        hash = (hash ^ *c) * 0x100000001b3;
    for (size_t at = hash ^ hash >> 32;; at++) {
        int *slot = &names->slots[at & (names->slot_count - 1)];
        if (!*slot || strcmp(names->items[*slot - 1], name) == 0)
            return slot;
    }
}

int names_find(const Names *names, const char *name) {
    return names->count ? *slot_of(names, name) - 1 : -1;
}

static bool rehash(Names *names, Error *err) {
    size_t slot_count = MAX(16, 2 * names->slot_count);
    int *slots = allocate(slot_count, sizeof *slots, err);
    if (!slots)
        return false;
    free(names->slots);
    names->slots = slots;
    names->slot_count = slot_count;
    for (int i = 0; i < names->count; i++)
        *slot_of(names, names->items[i]) = i + 1;
    return true;
}

int names_add(Names *names, const char *name, Error *err) {
    if (2 * (size_t)names->count >= names->slot_count && !rehash(names, err))
        return -1;
    int *slot = slot_of(names, name);
    if (!*slot) {
        if (!RESERVE(names->items, names->capacity, names->count + 1, err) ||
            !(names->items[names->count] = copy_text(name, err)))
            return -1;
        *slot = ++names->count;
    }
    return *slot - 1;
}

bool names_copy(Names *to, const Names *from, Error *err) {
    *to = (Names){0};
    for (int i = 0; i < from->count; i++)
        if (names_add(to, from->items[i], err) < 0)
            return false;
    return true;
}

bool names_equal(const Names *a, const Names *b) {
    bool equal = a->count == b->count;
    for (int i = 0; equal && i < a->count; i++)
        equal = strcmp(a->items[i], b->items[i]) == 0;
    return equal;
}

void names_free(Names *names) {
    for (int i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    free(names->slots);
    *names = (Names){0};
}
