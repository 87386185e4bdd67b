// A bank's kinds.tsv, which says how often each folder is drawn, and how it is labelled:
//
//     folder                 weight  label
//     foreground/Speech      3
//     foreground/radio       1       Speech
//     background/songs       5       Music
#pragma once

#include "mix/bank.h"

// Sets the rules of the bank's sets, and its classes. A folder that has no row, as all are without
// the table, has weight 1, and in the foreground its own name as its label.
bool kinds_read(Bank *bank, const char *folder, Error *err);
