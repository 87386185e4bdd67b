#include "labels/clip_name.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"

static const char *const EXTENSIONS[] = {
    ".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif",  ".aiff", ".aifc", ".au",
    ".snd", ".caf",  ".w64", ".bwf", ".rf64", ".sph", ".nist", ".voc",  ".wave", ".m4a",
    ".aac", ".wma",  ".mp4", ".mp2", ".webm", ".raw", ".pcm",  ".mov",  ".mkv",  ".mka",
    ".amr", ".3gp",  ".m4b", ".m4v", ".avi",  ".wv",  ".ac3",  ".mpg",  ".mts",  ".wmv"};

bool has_media_extension(const char *name) {
    const char *extension = path_extension(name);
    for (size_t i = 0; *extension && i < COUNT_OF(EXTENSIONS); i++)
        if (strcasecmp(extension, EXTENSIONS[i]) == 0)
            return true;
    return false;
}

size_t clip_stem_length(const char *name) {
    return has_media_extension(name) ? (size_t)(path_extension(name) - name) : strlen(name);
}

const char *clip_relative_name(const char *name) {
    for (const char *up = name; (up = strstr(up, "../")); up += 3)
        if (up == name || up[-1] == '/')
            name = up + 3;
    while (*name == '/' || strncmp(name, "./", 2) == 0)
        name++;
    return name;
}
