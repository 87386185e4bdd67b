// Merges, renames, keeps and drops classes. A class map is a table with a row per new class:
//
//     class   sources
//     Dog     Dog|Bark
//     Dishes  Dishes, pots, and pans|Cutlery, silverware
//     *                                   (keeps the classes that no row lists)
#pragma once

#include "base/names.h"
#include "base/options.h"

// A source class feeds a new one. It may feed several, and a new one may have several sources.
typedef struct {
    int source, label;
} ClassLink;

// Zero-initialise it. Free it even after a failure.
typedef struct {
    char *path; // of the table, if it is from one
    Names sources, classes;
    ClassLink *links;
    size_t link_count, link_capacity;
    bool keeps_others;
} ClassMap;

bool class_map_read(ClassMap *map, const char *path, Error *err);
// Fills `resolved`, whose sources are `columns` in their order. With a NULL `map` every column is
// its own class. A source that is not among the columns is an error.
bool class_map_resolve(const ClassMap *map, const Names *columns, ClassMap *resolved, Error *err);
// Removes the links of the classes that `drop` lists, and if `keep` has items, of those that it
// does not list. An item is a name, or names with commas or bars between them.
bool class_map_select(ClassMap *map, const TextList *keep, const TextList *drop, Error *err);
void class_map_free(ClassMap *map);
