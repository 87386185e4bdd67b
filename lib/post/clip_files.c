#include "post/clip_files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

// What follows the last "..", without slashes or "./" in front.
static const char *below_folder(const char *name) {
    for (const char *up = name; (up = strstr(up, "../")); up += 3)
        if (up == name || up[-1] == '/')
            name = up + 3;
    while (*name == '/' || strncmp(name, "./", 2) == 0)
        name++;
    return name;
}

static bool make_folders(char *path, Error *err) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return FAIL_ERRNO(err, path);
        *slash = '/';
    }
    return true;
}

FILE *clip_file_open(ClipFiles *files, const char *clip, Error *err) {
    const char *name = files->flat ? path_base(clip) : below_folder(clip);
    char *path = format_text(err, "%s/%.*s%s", files->folder, (int)(path_extension(name) - name),
                             name, files->suffix);
    bool ok = path &&
              (names_find(&files->used, path) < 0 ||
               FAIL(err, "%s: clip \"%s\" would overwrite an earlier clip's file", path, clip)) &&
              names_add(&files->used, path, err) >= 0 && make_folders(path, err) &&
              output_open(&files->file, path, err);
    free(path);
    return ok ? files->file.stream : NULL;
}

bool clip_file_commit(ClipFiles *files, Error *err) {
    return output_commit(&files->file, err);
}

void clip_files_free(ClipFiles *files) {
    output_discard(&files->file);
    names_free(&files->used);
}
