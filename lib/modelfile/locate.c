// From a model's name to its file.
#include <limits.h>
#include <string.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "base/file.h"
#include "base/memory.h"
#include "modelfile/model.h"

// From the executable's folder: PREFIX/bin, or a checkout's build/bin or build/NAME/bin.
static const char *const SHIPPED[] = {"../share/sedpipe/models", "../../models", "../../../models"};

static bool executable_path(char path[PATH_MAX]) {
#ifdef __APPLE__
    char link[PATH_MAX];
    return _NSGetExecutablePath(link, &(uint32_t){sizeof link}) == 0 && realpath(link, path);
#else
    return realpath("/proc/self/exe", path);
#endif
}

static bool found_at(char path[PATH_MAX], const char *start, size_t start_length,
                     const char *folder, const char *name) {
    int length = snprintf(path, PATH_MAX, "%.*s%s/%s", (int)start_length, start, folder, name);
    return length < PATH_MAX && access(path, F_OK) == 0 && !is_folder(path);
}

static bool search(char path[PATH_MAX], const char *name) {
    for (const char *list = getenv("SEDPIPE_MODELS"); list && *list;) {
        size_t length = strcspn(list, ":");
        if (length && found_at(path, list, length, "", name))
            return true;
        list += length + (list[length] == ':');
    }
    char self[PATH_MAX];
    if (!executable_path(self))
        return false;
    for (size_t i = 0; i < COUNT_OF(SHIPPED); i++)
        if (found_at(path, self, path_base(self) - self, SHIPPED[i], name))
            return true;
    return false;
}

char *model_locate(const char *name, Error *err) {
    char path[PATH_MAX];
    if (strcmp(name, "-") == 0 || access(name, F_OK) == 0)
        return copy_text(name, err);
    if (name[0] != '/' && search(path, name))
        return copy_text(path, err);
    error_set(err, "%s: no such model file%s", name,
              strchr(name, '/') ? "" : " here, in $SEDPIPE_MODELS or among the shipped models");
    return NULL;
}
