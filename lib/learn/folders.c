// Examples from the folders in the clips' names, such as baby/1.wav.
#include <dirent.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "learn/examples.h"
#include "review/class_folder.h"
#include "review/cut_names.h"

// The length of the folders that all the clips share, short of any clip's own folder.
// `wav2mel examples/*/*.wav` then names the same classes as `wav2mel examples`.
static size_t shared_prefix(const Names *clips) {
    const char *first = clips->items[0];
    size_t length = SIZE_MAX;
    for (int clip = 0; clip < clips->count; clip++) {
        const char *name = clips->items[clip];
        size_t shared = 0;
        for (size_t i = 0; i < length && name[i] && name[i] == first[i]; i++)
            if (name[i] == '/' && strchr(name + i + 1, '/'))
                shared = i + 1;
        length = shared;
    }
    // The folder of counter-examples is a class's folder, whatever subfolders it has.
    for (size_t start = 0; start < length; start += strcspn(first + start, "/") + 1) {
        char folder[16];
        snprintf(folder, sizeof folder, "%.*s", (int)strcspn(first + start, "/"), first + start);
        if (is_counter_folder(folder))
            return start;
    }
    return length;
}

static bool is_working_folder(const char *path) {
    struct stat given, here;
    return stat(path, &given) == 0 && stat(".", &here) == 0 && given.st_dev == here.st_dev &&
           given.st_ino == here.st_ino;
}

// A file from events-cut says where its event lies, of which recording, and for which class.
static bool read_cut_name(const Examples *examples, Example *example, Error *err) {
    const char *name = path_base(examples->clips->names.items[example->clip]), *suffix = NULL;
    CutPlace place;
    for (const char *at = name; !suffix && (at = strchr(at, '_')); at++)
        suffix = cut_name_read(at, &place);
    if (!suffix || !(place.offset > place.onset))
        return true;
    char *folder =
        format_text(err, "%.*s", (int)(strlen(suffix) - strlen(path_extension(suffix))), suffix);
    char *class = folder ? folder_to_class(folder, err) : NULL;
    free(folder);
    if (!class)
        return false;
    const int detected = names_find(&examples->classes, class);
    free(class);
    const bool is_old = detected >= 0 && detected < examples->old_count;
    example->rejects = is_old && !example_has(example, detected) ? detected : REJECTS_NONE;
    const double length = fmin(place.offset - place.onset, example->offset);
    example->onset = fmin(place.onset, (example->offset - length) / 2);
    example->offset = example->onset + length;
    example->timed = true;
    example->recording = (uint64_t)1 << 32 | place.recording;
    return true;
}

static bool add_clip(Examples *examples, int clip, const char *folder, Error *err) {
    Example example = example_of_clip(examples->clips, clip);
    if (!is_counter_folder(folder)) {
        char *name = folder_to_class(folder, err);
        const int class = name ? examples_name_class(examples, name, err) : -1;
        free(name);
        if (class < 0)
            return false;
        example.labels[example.label_count++] = class;
        example.rejects = class < examples->old_count ? REJECTS_NONE : REJECTS_ANY;
    }
    return read_cut_name(examples, &example, err) && examples_add(examples, &example, err);
}

static bool is_empty_folder(const char *path) {
    Names files = {0};
    const bool empty = is_folder(path) && folder_walk(path, &files, &(Error){0}) && !files.count;
    names_free(&files);
    return empty;
}

static bool take_empty_folder(Examples *examples, const char *root, const char *folder,
                              Error *err) {
    char *path = format_text(err, "%s%s", root, folder), *name = folder_to_class(folder, err);
    bool ok = path && name;
    const int class = ok ? names_find(&examples->classes, name) : -1;
    // After `wav2mel baby knock`, the folders beside those may be anything.
    if (ok && (class >= 0 || !is_working_folder(root)) && is_empty_folder(path)) {
        if (class >= 0)
            examples->taught[class] = true;
        else
            ok = FAIL(err, "%s: the folder is empty; put examples in it, or remove it", path);
    }
    free(name);
    free(path);
    return ok;
}

// The stream cannot show an empty folder, so look beside the clips. One of an old class is what
// remains when all its detections were rejected, and still names that class.
static bool find_empty_folders(Examples *examples, int clip, Error *err) {
    const char *source = audio_paths_get(&examples->clips->audio, clip);
    const char *name = examples->clips->names.items[clip];
    if (!source || strlen(source) <= strlen(name))
        return true;
    const size_t length = strlen(source) - strlen(name);
    if (strcmp(source + length, name) != 0 || source[length - 1] != '/')
        return true;
    char *root = format_text(err, "%.*s", (int)length, source);
    if (!root)
        return false;
    struct dirent **entries = NULL;
    const int count = scandir(root, &entries, NULL, alphasort);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        const char *folder = entries[i]->d_name;
        if (ok && folder[0] != '.' && !is_counter_folder(folder))
            ok = take_empty_folder(examples, root, folder, err);
        free(entries[i]);
    }
    free(entries);
    free(root);
    return ok;
}

bool examples_from_folders(Examples *examples, Error *err) {
    const Names *clips = &examples->clips->names;
    const size_t prefix = shared_prefix(clips);
    for (int clip = 0; clip < clips->count; clip++) {
        const char *name = clips->items[clip] + prefix, *end = strchr(name, '/');
        if (!end || end == name || strncmp(name, "./", 2) == 0 || strncmp(name, "../", 3) == 0)
            return FAIL(err,
                        "%s: the clip is in no class's folder; give wav2mel the folder that holds "
                        "a folder per class",
                        clips->items[clip]);
        char *folder = format_text(err, "%.*s", (int)(end - name), name);
        const bool ok = folder && add_clip(examples, clip, folder, err);
        free(folder);
        if (!ok)
            return false;
    }
    return prefix > 0 || find_empty_folders(examples, 0, err);
}
