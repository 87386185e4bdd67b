#include "review/cut_names.h"

#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/memory.h"
#include "labels/clip_name.h"
#include "review/class_folder.h"

enum { PIECES = 4, PIECE_BYTES = 4096, MAX_PART_BYTES = 90 };

bool recording_id(const char *path, uint32_t *id, Error *err) {
    int fd = input_open(path, err);
    if (fd < 0)
        return false;
    const off_t size = lseek(fd, 0, SEEK_END);
    uint64_t hash = XXH64(path_base(path), strlen(path_base(path)), (uint64_t)size);
    for (int i = 0; i < PIECES; i++) {
        char piece[PIECE_BYTES];
        ssize_t got = pread(fd, piece, sizeof piece, size / PIECES * i);
        hash = XXH64(piece, (size_t)MAX(got, 0), hash);
    }
    close(fd);
    *id = (uint32_t)hash;
    return true;
}

// As much of the text as a file's name has room for, in whole characters.
static int part_length(const char *text) {
    int length = (int)strnlen(text, MAX_PART_BYTES);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

char *cut_name(const char *recording_path, CutPlace place, const char *class_folder, Error *err) {
    const char *base = path_base(recording_path);
    char *stem = format_text(err, "%.*s", (int)clip_stem_length(base), base);
    char *safe = stem ? class_to_folder(stem, err) : NULL;
    char *name = safe ? format_text(err, "%.*s_%08.3f-%08.3f_%08x_%.*s.wav", part_length(safe),
                                    safe, place.onset, place.offset, place.recording,
                                    part_length(class_folder), class_folder)
                      : NULL;
    free(stem);
    free(safe);
    return name;
}

const char *cut_name_read(const char *at, CutPlace *place) {
    char onset[16], offset[16], id[9];
    int length = 0;
    if (sscanf(at, "_%15[0-9.]-%15[0-9.]_%8[0-9a-f]_%n", onset, offset, id, &length) != 3 ||
        !length)
        return NULL;
    *place = (CutPlace){(uint32_t)strtoul(id, NULL, 16), strtod(onset, NULL), strtod(offset, NULL)};
    return at + length;
}

bool cut_name_has_class(const char *rest, const char *class_folder) {
    const size_t part = part_length(class_folder);
    return strncmp(rest, class_folder, part) == 0 && rest + part == path_extension(rest);
}

// Adds each reading of the name, as its recording's or class's part may look like a place too.
static bool add_cut(EarlierCuts *cuts, const char *file, Error *err) {
    for (const char *at = path_base(file); (at = strchr(at, '_')); at++) {
        CutPlace place;
        const char *class = cut_name_read(at, &place);
        if (!class)
            continue;
        if (!RESERVE(cuts->items, cuts->capacity, cuts->count + 1, err))
            return false;
        cuts->items[cuts->count++] = (struct EarlierCut){place, file, class};
    }
    return true;
}

static int compare_cuts(const void *left, const void *right) {
    const CutPlace *a = left, *b = right;
    if (a->recording != b->recording)
        return a->recording < b->recording ? -1 : 1;
    return (a->onset > b->onset) - (a->onset < b->onset);
}

bool earlier_cuts_read(EarlierCuts *cuts, const char *folder, Error *err) {
    if (is_folder(folder) && !folder_walk(folder, &cuts->files, err))
        return false;
    for (int i = 0; i < cuts->files.count; i++)
        if (!add_cut(cuts, cuts->files.items[i], err))
            return false;
    if (cuts->count)
        qsort(cuts->items, cuts->count, sizeof *cuts->items, compare_cuts);
    return true;
}

static bool is_of_class(const struct EarlierCut *cut, const char *class_folder) {
    const size_t whole = strlen(class_folder);
    if (strncmp(cut->file, class_folder, whole) == 0 && cut->file[whole] == '/')
        return true;
    return cut_name_has_class(cut->class, class_folder);
}

const char *earlier_cuts_find(const EarlierCuts *cuts, CutPlace place, const char *class_folder) {
    const double rounding = 0.0011;
    const CutPlace latest = {place.recording, place.offset + rounding, 0};
    size_t end = 0;
    for (size_t high = cuts->count; end < high;) {
        size_t middle = (end + high) / 2;
        if (compare_cuts(&cuts->items[middle], &latest) <= 0)
            end = middle + 1;
        else
            high = middle;
    }
    const char *closest = NULL;
    double least = INFINITY;
    while (end && cuts->items[--end].place.recording == place.recording) {
        const CutPlace *cut = &cuts->items[end].place;
        double overlap = MIN(cut->offset, place.offset) - MAX(cut->onset, place.onset);
        double shorter = MIN(cut->offset - cut->onset, place.offset - place.onset);
        if (overlap + rounding < shorter / 2 || !is_of_class(&cuts->items[end], class_folder))
            continue;
        double distance = fabs(cut->onset - place.onset) + fabs(cut->offset - place.offset);
        if (distance < least) {
            least = distance;
            closest = cuts->items[end].file;
        }
    }
    return closest;
}

void earlier_cuts_free(EarlierCuts *cuts) {
    names_free(&cuts->files);
    free(cuts->items);
}
