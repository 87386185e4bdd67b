#include "labels/recording.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "labels/clip_name.h"

bool audio_paths_set(AudioPaths *paths, int clip, const char *path, Error *err) {
    if (!path)
        return true;
    if (!RESERVE(paths->items, paths->capacity, clip + 1, err))
        return false;
    while (paths->count <= clip)
        paths->items[paths->count++] = NULL;
    free(paths->items[clip]);
    paths->items[clip] = copy_text(path, err);
    return paths->items[clip];
}

const char *audio_paths_get(const AudioPaths *paths, int clip) {
    return paths && clip >= 0 && clip < paths->count ? paths->items[clip] : NULL;
}

void audio_paths_free(AudioPaths *paths) {
    for (int i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
    *paths = (AudioPaths){0};
}

// Whether two names are of one series: site1 and site12, or siteA and siteB.
static bool are_siblings(const char *a, const char *b) {
    if (strcasecmp(a, b) == 0)
        return false;
    size_t last = strlen(a) - 1;
    if (*a && strlen(b) == last + 1 && strncmp(a, b, last) == 0) {
        bool are_capitals = isupper((unsigned char)a[last]) && isupper((unsigned char)b[last]);
        if (are_capitals || (last && strchr("_- ", a[last - 1])))
            return true;
    }
    while (*a && *b) {
        size_t in_a = strspn(a, "0123456789"), in_b = strspn(b, "0123456789");
        if (!(in_a && in_b) && *a != *b)
            return false;
        a += MAX(in_a, 1);
        b += MAX(in_b, 1);
    }
    return !*a && !*b;
}

// By their sizes and a block from the middle, since a corpus may be large. False unless both can
// be read.
static bool files_differ(const char *a, const char *b) {
    struct stat first, second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0 || !S_ISREG(first.st_mode) ||
        !S_ISREG(second.st_mode))
        return false;
    if (first.st_size != second.st_size)
        return true;
    char blocks[2][1 << 14];
    ssize_t sizes[2] = {-1, -1};
    for (int i = 0; i < 2; i++) {
        int fd = open(i ? b : a, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return false;
        sizes[i] = pread(fd, blocks[i], sizeof blocks[i], first.st_size / 2);
        close(fd);
    }
    return sizes[0] > 0 && sizes[0] == sizes[1] &&
           memcmp(blocks[0], blocks[1], (size_t)sizes[0]) != 0;
}

// A relative name is tried from each folder above the audio.
static bool leads_to_other_audio(const char *name, const char *audio) {
    if (*name == '/')
        return files_differ(name, audio);
    const char *extension = has_media_extension(name) ? "" : audio + clip_stem_length(audio);
    for (const char *slash = audio; (slash = strchr(slash, '/')); slash++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s%s", (int)(slash - audio), audio, name, extension);
        if (files_differ(path, audio))
            return true;
    }
    return false;
}

typedef struct {
    char text[NAME_MAX + 1];
} Folder;

// The folder that lies `depth` levels above the file, or "". `round` is as for clip_key.
static Folder folder_above(const char *path, int depth, int round) {
    NormalText buffer;
    const char *key = clip_key(path, round, &buffer), *start = path_base(key), *end = start;
    for (; depth > 0 && start > key; depth--) {
        end = --start;
        while (start > key && start[-1] != '/')
            start--;
    }
    Folder folder;
    snprintf(folder.text, sizeof folder.text, "%.*s", depth ? 0 : (int)(end - start), start);
    return folder;
}

bool add_named_folders(const Names *paths, Names *folders, Error *err) {
    for (int i = 0; i < paths->count; i++) {
        for (int depth = 1; strpbrk(paths->items[i], "/\\"); depth++) {
            Folder folder = folder_above(paths->items[i], depth, NO_CASE);
            if (!*folder.text)
                break;
            if (names_add(folders, folder.text, err) < 0)
                return false;
        }
    }
    return true;
}

static bool has_folder(const char *path, const char *wanted) {
    for (int depth = 1;; depth++) {
        Folder folder = folder_above(path, depth, NO_CASE);
        if (!*folder.text || strcmp(folder.text, wanted) == 0)
            return *folder.text;
    }
}

bool path_names_other_recording(const char *name, const char *clip, const char *audio,
                                const Names *folders) {
    int depth = 1; // of the first folder that the clip's name leaves out
    while (*folder_above(clip, depth, 0).text)
        depth++;
    Folder named = folder_above(name, depth, 0), actual = folder_above(audio, depth, 0);
    if (!*named.text || !*actual.text)
        return false;
    if (leads_to_other_audio(name, audio))
        return true;
    Folder folded = folder_above(audio, depth, NO_CASE);
    if (has_folder(name, folded.text))
        return false;
    // An absolute path that leads nowhere is how labels look once their recordings have moved.
    bool is_absolute = *name == '/' || *name == '\\' || name[1] == ':';
    return names_find(folders, folded.text) >= 0 ||
           (are_siblings(named.text, actual.text) && (!is_absolute || is_regular_file(name)));
}

// Whether the folder that holds `neighbour` has a recording called `stem`.
static bool has_recording_beside(const char *neighbour, const char *stem) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s.", (int)(path_base(neighbour) - neighbour), neighbour);
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    size_t length = strlen(stem);
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));)
        found = has_media_extension(entry->d_name) && clip_stem_length(entry->d_name) == length &&
                strncmp(entry->d_name, stem, length) == 0;
    closedir(folder);
    return found;
}

bool file_names_other_recording(const char *path, const char *stem, const char *clip,
                                const char *audio) {
    if (!is_regular_file(path) || strncmp(path_base(path), stem, strlen(stem)) != 0)
        return false; // a pipe has no name
    NormalText own_buffer, buffer;
    const char *recording = audio ? audio : clip;
    const char *own = clip_key(stem, NO_EXTENSION, &own_buffer);
    const char *other = path_base(clip_key(recording, NO_EXTENSION, &buffer));
    // The clip may be stdin's, or be named after a second label file, as in ref.txt and est.txt.
    bool is_recording = audio || has_media_extension(clip) || has_recording_beside(path, other);
    if (!is_recording || strcasecmp(own, other) == 0)
        return false;
    return has_media_extension(stem) || are_siblings(own, other) ||
           has_recording_beside(path, own) || has_recording_beside(recording, own);
}
