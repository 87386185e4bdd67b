// A command's options as one table, which drives parsing, range checks and --help.
#pragma once

#include <stdio.h>

#include "base/error.h"

enum { MAX_OPTIONS = 128, MAX_REPEATS = 64 };

// The values of an option that may be repeated.
typedef struct {
    const char *items[MAX_REPEATS];
    int count;
} TextList;

// Exactly one target is set; it keeps its value unless the option is given.
typedef struct {
    char letter; // 0 for none
    const char *name;
    const char *argument; // shown in the help; for a choice, "first|second|..."
    const char *help;
    bool *flag;
    const char **text;
    TextList *texts;
    int *integer;
    long long *wide;
    double *real;
    int *choice;
    double min, max;
} Option;

#define OPTION_FLAG(letter, name, target, help)                                                    \
    { letter, name, NULL, help, .flag = (target) }
#define OPTION_TEXT(letter, name, arg, target, help)                                               \
    { letter, name, arg, help, .text = (target) }
#define OPTION_TEXTS(letter, name, arg, target, help)                                              \
    { letter, name, arg, help, .texts = (target) }
#define OPTION_CHOICE(letter, name, choices, target, help)                                         \
    { letter, name, choices, help, .choice = (target) }
#define OPTION_INT(letter, name, arg, target, low, high, help)                                     \
    { letter, name, arg, help, .integer = (target), .min = (low), .max = (high) }
#define OPTION_WIDE(letter, name, arg, target, low, high, help)                                    \
    { letter, name, arg, help, .wide = (target), .min = (low), .max = (high) }
#define OPTION_REAL(letter, name, arg, target, low, high, help)                                    \
    { letter, name, arg, help, .real = (target), .min = (low), .max = (high) }
#define OPTION_THREADS(target)                                                                     \
    OPTION_INT('j', "jobs", "N", target, 1, 1024, "threads (default: the cores we may use)")

typedef struct {
    const char *name, *synopsis, *summary;
    const Option *options; // ends with {0}

    // Filled by command_parse.
    char **operands;
    int operand_count;
    bool given[MAX_OPTIONS]; // by position in `options`
    int status;
} Command;

// False when the program should exit now with command->status: after writing --help or --version
// to `help_out`, or after reporting bad usage.
bool command_parse(Command *command, int argc, char **argv, FILE *help_out);
bool command_has(const Command *command, const char *option_name);

// Stores `value` in the option's target. A flag takes NULL, or "no|yes".
bool option_set(const Option *option, const char *value, Error *err);
