#include "review/class_folder.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/utf8.h"

bool is_counter_folder(const char *folder) {
    int index;
    return parse_choice(folder, COUNTER_FOLDER "|background|noise|silence", &index, &(Error){0});
}

// The byte that "%XX" stands for, or 0.
static int escaped_byte(const char *at) {
    if (at[0] != '%' || !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
        return 0;
    return (int)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
}

// Windows' rules count too, since such folders travel on memory cards.
static bool needs_escape(const char *class, const char *at) {
    if (iscntrl((unsigned char)*at) || strchr("/\\:*?\"<>|", *at) || escaped_byte(at))
        return true;
    if (at == class && (strchr(".- ", *at) || is_counter_folder(class)))
        return true;
    return !at[1] && strchr(". ", *at);
}

char *class_to_folder(const char *class, Error *err) {
    char *folder = allocate(3 * strlen(class) + 1, 1, err), *to = folder;
    for (const char *at = class; folder && *at;) {
        int length = utf8_length(at);
        if (!length || needs_escape(class, at)) {
            to += sprintf(to, "%%%02X", (unsigned char)*at++);
            continue;
        }
        while (length--)
            *to++ = *at++;
    }
    return folder;
}

char *folder_to_class(const char *folder, Error *err) {
    char *class = allocate(strlen(folder) + 1, 1, err);
    for (char *to = class; class && *folder; to++) {
        int byte = escaped_byte(folder);
        *to = (char)(byte ? byte : *folder);
        folder += byte ? 3 : 1;
    }
    return class;
}
