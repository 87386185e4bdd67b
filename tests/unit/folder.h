// For tests that work in an empty folder of their own.
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "unit.h"

static inline int enter_new_folder(void **state) {
    char *folder = *state = strdup("/tmp/sedpipe-test-XXXXXX");
    return !folder || !mkdtemp(folder) || chdir(folder) != 0;
}

static inline int remove_entry(const char *path, const struct stat *info, int type,
                               struct FTW *place) {
    (void)info, (void)type, (void)place;
    return remove(path);
}

static inline int remove_new_folder(void **state) {
    int status = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return status;
}

static inline void put_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}
