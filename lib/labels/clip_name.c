#include "labels/clip_name.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"
#include "labels/fields.h"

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

const char *clip_key(const char *name, int round, NormalText *key) {
    NormalText buffer;
    const char *from = utf8_normalize(name, round & NO_CASE, &buffer);
    if (2 * strlen(from) >= sizeof key->text)
        return name;
    char *to = key->text;
    for (; *from; from++) {
        const char *escape = line_escape(*from); // as Audacity's and Raven's files hold it
        char c = (char)(escape || *from == '\\' ? '/' : *from);
        bool follows_slash = to > key->text && to[-1] == '/';
        bool is_dot_folder = follows_slash && c == '.' && (from[1] == '/' || from[1] == '\\');
        if (!is_dot_folder && !(follows_slash && c == '/'))
            *to++ = c;
        if (escape)
            *to++ = escape[1];
    }
    *to = '\0';
    if (round & NO_EXTENSION)
        key->text[clip_stem_length(key->text)] = '\0';
    return clip_relative_name(key->text);
}
