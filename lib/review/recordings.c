#include "review/recordings.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "audio/inputs.h"
#include "base/file.h"
#include "base/memory.h"
#include "labels/clip_name.h"
#include "labels/match.h"

enum { SEARCH_DEPTH = 2, MAX_FOLDERS = 10000, PROBES = 32 };

static bool add_operand(ReviewInputs *self, const char *operand, Error *err) {
    bool is_audio = operand[clip_stem_length(operand)];
    if (strcmp(operand, "-") != 0 && access(operand, F_OK) != 0)
        return FAIL_ERRNO(err, operand);
    if (strcmp(operand, "-") == 0 || !is_folder(operand))
        return names_add(is_audio ? &self->audio : &self->lists, operand, err) >= 0;
    Names found = {0};
    bool ok = find_audio_files(operand, false, &found, err);
    for (int i = 0; ok && i < found.count; i++)
        ok = names_add(&self->audio, found.items[i], err) >= 0;
    if (ok && !found.count)
        ok = names_add(&self->lists, operand, err) >= 0;
    names_free(&found);
    return ok;
}

bool review_inputs_read(ReviewInputs *self, char *const *operands, int operand_count,
                        const LabelOptions *options, Error *err) {
    for (int i = 0; i < operand_count; i++)
        if (!add_operand(self, operands[i], err))
            return false;
    if (!self->lists.count && isatty(STDIN_FILENO))
        return FAIL(err, "no event list: name one, or pipe one in");
    if (!self->lists.count && names_add(&self->lists, "-", err) < 0)
        return false;
    return inputs_note(self->audio.items, self->audio.count, err) &&
           event_list_read(&self->list, &self->lists, options, err);
}

static bool match_named(ReviewInputs *self, Error *err) {
    int culprit, *files = match_clips(&self->list.clips, &self->audio, &culprit, err);
    bool ok = files;
    if (ok && self->list.is_unnamed && self->list.clips.count == 1 && self->audio.count == 1 &&
        !file_names_other_recording(self->lists.items[0], self->list.clips.items[0],
                                    self->audio.items[0], NULL))
        files[0] = 0;
    for (int clip = 0; ok && clip < self->list.clips.count; clip++) {
        if (files[clip] < 0)
            continue;
        self->paths[clip] = copy_text(self->audio.items[files[clip]], err);
        ok = self->paths[clip];
    }
    free(files);
    return ok;
}

typedef struct {
    char text[4096];
} Path;

// `folder` is empty or ends in a slash. NULL if there is no such file.
static const char *file_in(const char *folder, const char *name, Path *path) {
    int length = snprintf(path->text, sizeof path->text, "%s%s", *name == '/' ? "" : folder, name);
    return length < (int)sizeof path->text && is_regular_file(path->text) ? path->text : NULL;
}

// Tries names from all over the list, but not all of them, since there may be many folders.
static int count_found(const char *folder, const Names *clips) {
    const int probes = MIN(clips->count, PROBES);
    int found = 0;
    for (int64_t i = 0; i < probes; i++)
        found += file_in(folder, clips->items[i * clips->count / probes], &(Path){0}) != NULL;
    return found;
}

static bool add_folders(Names *folders, const char *folder, int depth, Error *err) {
    if (names_add(folders, folder, err) < 0)
        return false;
    DIR *listing = depth ? opendir(*folder ? folder : ".") : NULL;
    bool ok = true;
    for (struct dirent *entry; ok && listing && (entry = readdir(listing));) {
        if (entry->d_name[0] == '.' || entry->d_type == DT_REG || folders->count >= MAX_FOLDERS)
            continue;
        char *child = format_text(err, "%s%s/", folder, entry->d_name);
        ok = child && (!is_folder(child) || add_folders(folders, child, depth - 1, err));
        free(child);
    }
    if (listing)
        closedir(listing);
    return ok;
}

static bool is_same_folder(const char *a, const char *b) {
    char *real_a = realpath(*a ? a : ".", NULL), *real_b = realpath(*b ? b : ".", NULL);
    bool same = real_a && real_b && strcmp(real_a, real_b) == 0;
    free(real_a);
    free(real_b);
    return same;
}

// The index of the folder that has most of the clips, or -1. The current folder, which comes
// first, wins a tie.
static int choose_folder(const Names *folders, const Names *clips, Error *err) {
    int best = 0, rival = 0, most = count_found(folders->items[0], clips);
    for (int i = 1; i < folders->count; i++) {
        int found = count_found(folders->items[i], clips);
        if (found > most) {
            most = found;
            best = i;
            rival = 0;
        } else if (best && found == most &&
                   !is_same_folder(folders->items[best], folders->items[i])) {
            rival = i;
        }
    }
    if (!rival)
        return best;
    error_set(err, "both %s and %s hold recordings of these names: name the right folder",
              folders->items[best], folders->items[rival]);
    return -1;
}

static bool search_folders(ReviewInputs *self, Error *err) {
    const Names *clips = &self->list.clips;
    const char *list = self->lists.items[0];
    const bool is_here = count_found("", clips) == MIN(clips->count, PROBES);
    const int beside_length = is_regular_file(list) ? (int)(path_base(list) - list) : 0;
    char *beside = format_text(err, "%.*s", beside_length, list);
    Names folders = {0};
    bool ok = beside && add_folders(&folders, "", is_here ? 0 : SEARCH_DEPTH, err);
    if (ok && !is_here && *beside && strncmp(beside, "/dev/", strlen("/dev/")) != 0)
        ok = add_folders(&folders, beside, SEARCH_DEPTH, err);
    const int chosen = ok ? choose_folder(&folders, clips, err) : -1;
    ok = chosen >= 0;
    if (chosen > 0)
        report("taking the recordings from %s", folders.items[chosen]);
    for (int clip = 0; ok && clip < clips->count; clip++) {
        Path path;
        if (!file_in(folders.items[chosen], clips->items[clip], &path))
            continue;
        self->paths[clip] = copy_text(path.text, err);
        ok = self->paths[clip] && input_note(path.text, err);
    }
    names_free(&folders);
    free(beside);
    return ok;
}

bool review_inputs_find_recordings(ReviewInputs *self, Error *err) {
    self->paths = allocate(self->list.clips.count, sizeof *self->paths, err);
    if (!self->paths || !(self->audio.count ? match_named(self, err) : search_folders(self, err)))
        return false;
    for (int clip = 0; clip < self->list.clips.count; clip++)
        self->missing += !self->paths[clip];
    return true;
}

bool review_inputs_fail_missing(const ReviewInputs *self, Error *err) {
    int clip = 0;
    while (self->paths[clip])
        clip++;
    const char *name = self->list.clips.items[clip];
    const char *hint = self->audio.count ? " among those named"
                                         : ": name the recordings' folder after the event list";
    if (self->missing == 1)
        return FAIL(err, "%s: no such recording%s", name, hint);
    return FAIL(err, "%s and %d more: no such recordings%s", name, self->missing - 1, hint);
}

void review_inputs_free(ReviewInputs *self) {
    for (int clip = 0; self->paths && clip < self->list.clips.count; clip++)
        free(self->paths[clip]);
    free(self->paths);
    names_free(&self->lists);
    names_free(&self->audio);
    event_list_free(&self->list);
}
