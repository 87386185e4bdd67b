#include "labels/reader.h"

#include <math.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/utf8.h"
#include "labels/clip_name.h"
#include "labels/match.h"
#include "labels/store.h"

static bool parse_options(LabelReader *reader, const LabelOptions *options, Error *err) {
    if (options->columns && !named_columns_parse(&reader->named, options->columns, err))
        return FAIL_IN(err, "--columns");
    if (options->min_confidence &&
        !parse_real(options->min_confidence, 0, 1, &reader->min_confidence, err))
        return FAIL_IN(err, "--min-confidence");
    reader->has_min_confidence = options->min_confidence;
    reader->default_label = options->default_label;
    return true;
}

bool label_options_check(const LabelOptions *options, Error *err) {
    LabelReader reader = {0};
    return parse_options(&reader, options, err);
}

bool reader_start(LabelReader *reader, Labels *labels, const char *path, LabelKind kind,
                  const LabelOptions *options, Error *err) {
    *labels = (Labels){.path = copy_text(strcmp(path, "-") == 0 ? "stdin" : path, err)};
    labels->are_detections = kind == LABELS_DETECTIONS;
    *reader = (LabelReader){.labels = labels, .kind = kind};
    if (kind == LABELS_STRONG || kind == LABELS_WEAK)
        reader->min_confidence = SOFT_LABEL_CUT;
    if (!labels->path || !options)
        return labels->path;
    if (!parse_options(reader, options, err))
        return false;
    return !options->label_map || class_map_read(&reader->map, options->label_map, err);
}

void reader_report_left_out(const LabelReader *reader) {
    const char *path = reader->labels->path;
    if (reader->labels->faint_count)
        report("%s: labels left out for a confidence below %g (see --min-confidence): %zu", path,
               reader->min_confidence, reader->labels->faint_count);
    if (reader->unmapped)
        report("%s: labels left out because %s does not list their class: %d", path,
               reader->map.path, reader->unmapped);
}

void reader_free(LabelReader *reader) {
    class_map_free(&reader->map);
    names_free(&reader->clip_keys);
    names_free(&reader->stems.names);
    free(reader->stems.places);
}

bool reader_blame(const LabelReader *reader, Error *err) {
    return labels_blame_place(reader->labels, reader->place, err);
}

// Two files for one clip, as from two runs in different formats, would count its events twice.
static bool claim_for_file(LabelReader *reader, const char *clip, Error *err) {
    char *stem = format_text(err, "%.*s", (int)clip_stem_length(clip), clip);
    int index = stem ? mentions_add(&reader->stems, stem, reader->place, err) : -1;
    free(stem);
    if (index < 0)
        return false;
    Place first = reader->stems.places[index];
    if (first.file == reader->place.file || reader->is_one_of_many)
        return true;
    return FAIL_ROW(reader, err, "a second label file for %s, after %s", clip,
                    labels_file(reader->labels, first));
}

static int add_clip(LabelReader *reader, const char *name, Error *err) {
    Mentions *clips = &reader->labels->clips;
    if (reader->last_clip >= 0 && strcmp(clips->names.items[reader->last_clip], name) == 0)
        return reader->last_clip;
    NormalText buffer;
    const char *key = utf8_normalize(name, false, &buffer);
    if (reader->labels->files.count && !claim_for_file(reader, key, err))
        return -1;
    int clip = names_add(&reader->clip_keys, key, err);
    if (clip == clips->names.count)
        clip = mentions_add(clips, name, reader->place, err);
    reader->last_clip = clip;
    return clip;
}

int reader_clip(LabelReader *reader, const char *name, Error *err) {
    if (!name)
        return add_clip(reader, reader->own_clip, err);
    if (!*name) {
        (void)FAIL_ROW(reader, err, "the file name is empty");
        return -1;
    }
    reader->names_a_clip = true;
    if (!reader->folder_length || strpbrk(name, "/\\"))
        return add_clip(reader, name, err);
    // siteA/rec.csv and siteB/rec.csv may both speak of rec.wav, and mean two recordings.
    char *path = format_text(err, "%.*s%s", reader->folder_length, reader->own_clip, name);
    int clip = path ? add_clip(reader, path, err) : -1;
    free(path);
    return clip;
}

// A class that already has one of the map's new names keeps it.
static bool add_mapped(LabelReader *reader, Event event, const char *class, EventDetails details,
                       Error *err) {
    const ClassMap *map = &reader->map;
    int source = class_find(&map->sources, class);
    if (source < 0 && (map->keeps_others || class_find(&map->classes, class) >= 0))
        return labels_append(reader->labels, event, class, details, err);
    reader->unmapped += source < 0;
    for (size_t i = 0; i < map->link_count; i++) {
        const char *mapped = map->classes.items[map->links[i].label];
        if (map->links[i].source == source &&
            !labels_append(reader->labels, event, mapped, details, err))
            return false;
    }
    return true;
}

bool reader_add(LabelReader *reader, Event event, const char *class, EventDetails details,
                bool is_soft, Error *err) {
    bool is_denied = details.presence == PRESENCE_ABSENT || details.presence == PRESENCE_UNSURE;
    if (is_denied && reader->kind != LABELS_VERDICTS)
        return true;
    if (!isnan(details.confidence)) {
        double numbers[] = {event.clip, event.onset, event.offset, details.confidence};
        reader->labels->digest += XXH64(class, strlen(class), XXH64(numbers, sizeof numbers, 0));
    }
    if ((is_soft || reader->has_min_confidence) && details.presence == PRESENCE_UNSTATED &&
        details.confidence < (float)reader->min_confidence) {
        reader->labels->faint_count++;
        return true;
    }
    if (!*class && reader->default_label)
        class = reader->default_label;
    if (!*class && event.onset == event.offset) // a mere marker
        return true;
    if (!*class)
        return FAIL_ROW(reader, err, "the event has no label; --default-label gives it one");
    if (!utf8_is_valid(class))
        return FAIL_ROW(reader, err, "the label is not UTF-8: save the file in that encoding");
    NormalText buffer;
    class = utf8_normalize(class, false, &buffer);
    details.place = reader->place;
    return reader->map.path ? add_mapped(reader, event, class, details, err)
                            : labels_append(reader->labels, event, class, details, err);
}
