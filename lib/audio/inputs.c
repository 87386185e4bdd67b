#include "audio/inputs.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"
#include "labels/lines.h"

// The last two rows are for ffmpeg, or for no decoder. Those count too, so that they are named.
#define AUDIO_ENDINGS                                                                              \
    ".wav|.wave|.bwf|.rf64|.w64|.flac|.ogg|.oga|.opus|.mp3|.mp2|.aif|.aiff|.aifc|.au|.snd|.caf|"   \
    ".sph|.nist|.voc|.sf|.ircam|.paf|.avr|.8svx|"                                                  \
    ".m4a|.m4b|.aac|.wma|.weba|.mka|.amr|.awb|.3ga|.ac3|.eac3|.ape|.wv|.spx|.wac|.w4v|"            \
    ".mp4|.m4v|.mov|.mkv|.webm|.3gp|.3g2|.avi|.wmv|.flv|.ogv|.mpg|.mpeg|.mts|.m2ts"
#define RAW_ENDINGS ".raw|.pcm|.s16|.s24|.s32|.f32"

static size_t length_without_slashes(const char *folder) {
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    return length;
}

// Unless `unreadable` is NULL, a subfolder that cannot be read is reported and counted there.
static bool walk(const char *folder, bool raw, Names *paths, int *unreadable, Error *err) {
    Names files = {0};
    bool ok = folder_walk_readable(folder, &files, unreadable, err);
    for (int i = 0, ending; ok && i < files.count; i++) {
        const char *file = files.items[i];
        if (!parse_choice(path_extension(file), raw ? RAW_ENDINGS : AUDIO_ENDINGS, &ending, err))
            continue;
        char *path = format_text(err, "%.*s/%s", (int)length_without_slashes(folder), folder, file);
        ok = path && names_add(paths, path, err) >= 0;
        free(path);
    }
    names_free(&files);
    return ok;
}

bool find_audio_files(const char *folder, bool raw, Names *paths, Error *err) {
    return walk(folder, raw, paths, NULL, err);
}

static bool add_file(Inputs *self, const char *path, Error *err) {
    if (names_find(&self->paths, path) < 0)
        return names_add(&self->paths, path, err) >= 0;
    report("%s: given twice, and two clips may not share a name", path);
    self->failed++;
    return true;
}

static bool add_operand(Inputs *self, const char *path, bool raw, Error *err) {
    if (strcmp(path, "-") == 0 || !is_folder(path))
        return add_file(self, path, err);
    Names found = {0};
    if (!walk(path, raw, &found, &self->failed, err) ||
        (!found.count && !FAIL(err, "%s: no audio files in this folder", path))) {
        report("%s", err->text);
        self->failed++;
    }
    bool ok = true;
    for (int i = 0; ok && i < found.count; i++)
        ok = add_file(self, found.items[i], err);
    names_free(&found);
    return ok;
}

static bool add_list(Inputs *self, const char *list, bool raw, Error *err) {
    Lines lines;
    char *line;
    size_t length;
    bool any = false, ok = lines_open(&lines, list, err);
    while (ok && (ok = lines_next(&lines, &line, &length, err)) && line) {
        // Blanks at the end are part of the name only if such a file exists.
        while (length && isblank((unsigned char)line[length - 1]) && access(line, F_OK) != 0)
            line[--length] = '\0';
        if (length) {
            ok = add_operand(self, line, raw, err);
            any = true;
        }
    }
    lines_close(&lines);
    return ok && (any || FAIL(err, "%s: names no audio files", list));
}

bool inputs_gather(Inputs *self, char *const *operands, int operand_count, const char *list,
                   bool raw, Error *err) {
    if (!operand_count && !list)
        return add_file(self, "-", err);
    if (operand_count == 1 && !list && strcmp(operands[0], "-") != 0 && is_folder(operands[0]))
        self->name_offset = length_without_slashes(operands[0]) + 1;
    for (int i = 0; i < operand_count; i++)
        if (!add_operand(self, operands[i], raw, err))
            return false;
    return !list || add_list(self, list, raw, err);
}

bool inputs_rename(Inputs *self, const char *name, Error *err) {
    int index = self->paths.count == 1 && !self->name_offset ? 0 : names_find(&self->paths, "-");
    if (!*name)
        return FAIL(err, "a clip's name cannot be empty");
    if (index < 0)
        return FAIL(err, "it names standard input or a single file, and neither is given");
    int namesake = names_find(&self->paths, name);
    if (namesake >= 0 && namesake != index)
        return FAIL(err, "%s is also an input, and two clips may not share a name", name);
    self->given_name = name;
    self->renamed = index;
    return true;
}

const char *inputs_clip_name(const Inputs *self, int index) {
    if (self->given_name && index == self->renamed)
        return self->given_name;
    return self->paths.items[index] + self->name_offset;
}

bool inputs_print(const Inputs *self, FILE *out, Error *err) {
    for (int i = 0; i < self->paths.count; i++)
        fprintf(out, "%s%c%s%c", self->paths.items[i], '\0', inputs_clip_name(self, i), '\0');
    return flush_checked(out, "stdout", err);
}

void inputs_free(Inputs *self) {
    names_free(&self->paths);
}
