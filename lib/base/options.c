#include "base/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"

// getopt's code for an option without a letter is FIRST_CODE + its position.
enum { CODE_HELP = 256, CODE_VERSION, FIRST_CODE, HELP_COLUMN = 30 };

bool option_set(const Option *option, const char *value, Error *err) {
    if (option->flag) {
        int yes = 1;
        if (value && !parse_choice(value, "no|yes", &yes, err))
            return false;
        *option->flag = yes;
    } else if (option->text) {
        *option->text = value;
    } else if (option->texts) {
        if (option->texts->count == MAX_REPEATS)
            return FAIL(err, "given more than %d times", MAX_REPEATS);
        option->texts->items[option->texts->count++] = value;
    } else if (option->choice) {
        return parse_choice(value, option->argument, option->choice, err);
    } else if (option->real) {
        return parse_real(value, option->min, option->max, option->real, err);
    } else {
        long long number;
        if (!parse_integer(value, option->min, option->max, &number, err))
            return false;
        if (option->wide)
            *option->wide = number;
        else
            *option->integer = (int)number;
    }
    return true;
}

static void print_option(FILE *out, const Option *option) {
    int width = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    width += fprintf(out, "--%s %s", option->name, option->argument ? option->argument : "");
    if (width >= HELP_COLUMN) {
        fputc('\n', out);
        width = 0;
    }
    fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void print_help(FILE *out, const Command *command) {
    fprintf(out, "usage: %s %s\n%s\n\n", command->name, command->synopsis, command->summary);
    for (const Option *option = command->options; option->name; option++)
        print_option(out, option);
    print_option(out, &(Option){.name = "help", .help = "show this help"});
    print_option(out, &(Option){.name = "version", .help = "show the version"});
}

static bool stop(Command *command, int status) {
    command->status = status;
    return false;
}

bool command_parse(Command *command, int argc, char **argv, FILE *help_out) {
    struct option table[MAX_OPTIONS + 3] = {{"help", no_argument, NULL, CODE_HELP},
                                            {"version", no_argument, NULL, CODE_VERSION}};
    char letters[2 * MAX_OPTIONS + 2] = ":", *next_letter = letters + 1;
    for (int i = 0; i < MAX_OPTIONS && command->options[i].name; i++) {
        const Option *option = &command->options[i];
        table[i + 2] = (struct option){option->name, option->flag ? no_argument : required_argument,
                                       NULL, option->letter ? option->letter : FIRST_CODE + i};
        if (option->letter)
            next_letter += sprintf(next_letter, "%c%s", option->letter, option->flag ? "" : ":");
    }

    report_as(command->name);
    for (int code; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        if (code == CODE_HELP || code == CODE_VERSION) {
            if (code == CODE_HELP)
                print_help(help_out, command);
            else
                fprintf(help_out, "%s (sedpipe) %s\n", command->name, SEDPIPE_VERSION);
            return stop(command, fflush(help_out) ? EXIT_FAILURE : EXIT_SUCCESS);
        }
        if (code == ':')
            return stop(command, report_usage("%s needs a value", argv[optind - 1]));
        if (code == '?' && optopt > 0 && optopt < CODE_HELP && !strchr(letters, optopt))
            return stop(command, report_usage("unknown option -%c", optopt));
        if (code == '?')
            return stop(command, report_usage("unknown option %s", argv[optind - 1]));

        int i = 0;
        while (table[i + 2].val != code)
            i++;
        Error err;
        if (!option_set(&command->options[i], optarg, &err))
            return stop(command, report_usage("--%s: %s", command->options[i].name, err.text));
        command->given[i] = true;
    }
    command->operands = argv + optind;
    command->operand_count = argc - optind;
    return true;
}

bool command_has(const Command *command, const char *option_name) {
    for (int i = 0; command->options[i].name; i++)
        if (strcmp(command->options[i].name, option_name) == 0)
            return command->given[i];
    return false;
}
