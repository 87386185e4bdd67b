#include "post/clip_files.h"

#include <string.h>

#include "base/file_roles.h"
#include "base/memory.h"
#include "labels/clip_name.h"

static bool open_path(ClipFiles *files, char *path, const char *clip, Error *err) {
    if (names_find(&files->used, path) >= 0)
        return FAIL(err, "%s: clip \"%s\" would overwrite an earlier clip's file", path, clip);
    if (names_add(&files->used, path, err) < 0 || !make_parents(path, err))
        return false;
    return output_reserve(path, FILE_EDITABLE, err) && output_open(&files->file, path, err);
}

FILE *clip_file_open(ClipFiles *files, const char *clip, Error *err) {
    const char *name = files->flat ? path_base(clip) : clip_relative_name(clip);
    char *path = format_text(err, "%s/%.*s%s", files->folder, (int)clip_stem_length(name), name,
                             files->suffix);
    bool ok = path && open_path(files, path, clip, err);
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
