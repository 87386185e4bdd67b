// A clip's tags in one cell. Class names may hold commas, as AudioSet's do, so a list is one of:
//
//     ['Chicken, rooster', 'Fox']     as Python, pandas and JSON write it
//     Chicken, rooster;Fox            with a semicolon, commas do not separate
//     Owl,Fox   Owl, Fox   owl, fox   but "Chicken, rooster" is one name: a capital, and a
//                                     small letter after the comma and a blank
#pragma once

#include "base/names.h"

// Adds the tags of `cell`. *guessed is set if letter case decided that a comma is part of a name.
bool tags_split(const char *cell, Names *tags, bool *guessed, Error *err);
// A cell that reads back as these names. The caller frees it.
char *tags_join(const char *const *names, int count, Error *err);
