// Labels as JSON: the lines of thresh-events, and Label Studio's exports.
#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "labels/clock.h"
#include "labels/reader.h"

enum { MAX_JSON_BYTES = 256 << 20 };

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool read_times(const LabelReader *reader, const json_t *object, const char *onset_key,
                       const char *offset_key, Event *event, Error *err) {
    const json_t *onset = json_object_get(object, onset_key);
    const json_t *offset = json_object_get(object, offset_key);
    if (!json_is_number(onset) || !json_is_number(offset))
        return FAIL_ROW(reader, err, "an event needs the numbers \"%s\" and \"%s\"", onset_key,
                        offset_key);
    event->onset = json_number_value(onset);
    event->offset = json_number_value(offset);
    if (event->onset < 0 || event->offset < event->onset || event->offset > MAX_LABEL_SECONDS)
        return FAIL_ROW(reader, err, "no event can last from %g to %g s", event->onset,
                        event->offset);
    if (reader->kind == LABELS_WEAK)
        event->onset = event->offset = 0;
    return true;
}

// A region is {"start": 1, "end": 3, "labels": ["Owl"]}, and the tags of a whole clip are
// {"choices": ["Owl"]}. Other results, such as a transcript or a rating, have neither.
static bool read_region(LabelReader *reader, int clip, const json_t *region, Error *err) {
    bool are_tags = reader->kind == LABELS_WEAK && !json_object_get(region, "start");
    const json_t *labels = json_object_get(region, are_tags ? "choices" : "labels");
    reader->has_choices |= json_object_get(region, "choices") != NULL;
    if (!labels)
        return true;
    Event event = {.clip = clip};
    if (!are_tags && !read_times(reader, region, "start", "end", &event, err))
        return false;
    for (size_t i = 0; i < MAX(1, json_array_size(labels)); i++) {
        const char *class = json_string_value(json_array_get(labels, i));
        EventDetails details = {.clock = NAN, .confidence = NAN};
        if (!reader_add(reader, event, class ? class : "", details, true, err))
            return false;
    }
    return true;
}

// Each item is a region, or holds one as its "value".
static bool read_regions(LabelReader *reader, int clip, const json_t *items, Error *err) {
    if (json_is_object(items))
        return read_region(reader, clip, items, err);
    int timed = 0, labelled = 0;
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i), *value = json_object_get(item, "value");
        const json_t *region = value ? value : item;
        timed += json_object_get(region, "start") && !json_object_get(region, "text") &&
                 !json_object_get(region, "choices") && !json_object_get(region, "rating");
        labelled += json_object_get(region, "labels") != NULL;
        if (!read_region(reader, clip, region, err))
            return false;
    }
    return labelled || !timed || FAIL_ROW(reader, err, "the regions have no \"labels\"");
}

bool read_studio_cell(LabelReader *reader, int clip, const char *cell, Error *err) {
    json_error_t problem;
    json_t *regions = json_loads(cell, 0, &problem);
    bool ok = regions ? read_regions(reader, clip, regions, err)
                      : FAIL_ROW(reader, err, "the regions are not JSON: %s", problem.text);
    json_decref(regions);
    return ok;
}

static void decode_percents(char *text) {
    char *to = text;
    for (; *text; text++, to++) {
        *to = *text;
        if (*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            *to = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
    }
    *to = '\0';
}

// Label Studio serves local files as /data/local-files/?d=PATH, and uploads as
// /data/upload/PROJECT/ with 8 hex digits and a dash before the name.
int reader_studio_clip(LabelReader *reader, const char *address, Error *err) {
    char *copy = copy_text(address, err);
    if (!copy)
        return -1;
    char *name = copy, *local = strstr(copy, "/?d=");
    if (local) {
        name = local + strlen("/?d=");
    } else if (strstr(copy, "/data/upload/")) {
        name = strrchr(copy, '/') + 1;
        name += strspn(name, "0123456789abcdef") == 8 && name[8] == '-' ? 9 : 0;
    }
    if (!local && strstr(copy, "://"))
        name[strcspn(name, "?")] = '\0'; // a cloud store's signature
    if (name != copy || strstr(copy, "://"))
        decode_percents(name);
    int clip = reader_clip(reader, name, err);
    free(copy);
    return clip;
}

static bool names_label_column(const LabelReader *reader, const char *key) {
    const char *named = reader->named.roles[ROLE_LABEL].heading;
    return heading_rank(key, *named ? named : known_headings(ROLE_LABEL, reader->kind)) >= 0;
}

// The full export has "data" and "annotations". JSON-MIN has the audio and the regions side by
// side.
static bool read_task(LabelReader *reader, json_t *task, Error *err) {
    json_t *data = json_object_get(task, "data"), *value;
    const char *key, *address = NULL;
    json_object_foreach(data ? data : task, key, value) {
        if (!address && json_is_string(value) &&
            heading_rank(key, known_headings(ROLE_FILENAME, reader->kind)) >= 0)
            address = json_string_value(value);
    }
    if (!address)
        return FAIL_ROW(reader, err, "JSON that is neither an event nor a task of Label Studio");
    int clip = -1;
    const json_t *annotations = json_object_get(task, "annotations");
    for (size_t i = 0; i < json_array_size(annotations); i++) {
        const json_t *annotation = json_array_get(annotations, i);
        if (json_is_true(json_object_get(annotation, "was_cancelled")))
            continue;
        clip = reader_studio_clip(reader, address, err);
        if (clip < 0 || !read_regions(reader, clip, json_object_get(annotation, "result"), err))
            return false;
    }
    if (data) // a task that nobody has annotated says nothing about its clip
        return true;
    if (!json_object_get(task, "id"))
        return FAIL_ROW(reader, err, "an event needs the numbers \"onset\" and \"offset\"");
    clip = reader_studio_clip(reader, address, err);
    json_object_foreach(task, key, value) {
        if (clip < 0 || !read_regions(reader, clip, value, err))
            return false;
        bool is_choice =
            reader->kind == LABELS_WEAK && *text_at(task, key) && names_label_column(reader, key);
        EventDetails details = {.clock = NAN, .confidence = NAN};
        if (is_choice &&
            !reader_add(reader, (Event){.clip = clip}, text_at(task, key), details, true, err))
            return false;
    }
    return true;
}

// thresh-events writes a byte of a name that is not UTF-8 as a lone surrogate, \udc80 to \udcff,
// which JSON libraries refuse. So these pass through the parser as U+F780 to U+F7FF.
static bool hide_surrogates(char *line) {
    bool any = false;
    for (char *at = line; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (strncmp(at, "\\udc", 4) == 0) {
            at[2] = 'f';
            at[3] = '7';
            any = true;
        }
    return any;
}

static void restore_bytes(char *name) {
    unsigned char *from = (unsigned char *)name, *to = from;
    while (*from) {
        bool is_hidden = from[0] == 0xef && (from[1] == 0x9e || from[1] == 0x9f);
        *to++ = is_hidden ? (unsigned char)((from[1] & 3) << 6 | (from[2] & 0x3f)) : *from;
        from += is_hidden ? 3 : 1;
    }
    *to = '\0';
}

static bool read_event(LabelReader *reader, const json_t *object, bool hides_bytes, Error *err) {
    const char *type = text_at(object, "type");
    if (strcmp(type, "onset") == 0) // a live stream repeats the onset when the event ends
        return true;
    char *name = copy_text(text_at(object, "filename"), err);
    if (!name)
        return false;
    if (hides_bytes)
        restore_bytes(name);
    Event event = {.clip = reader_clip(reader, *name ? name : NULL, err)};
    free(name);
    if (event.clip < 0 || !read_times(reader, object, "onset", "offset", &event, err))
        return false;
    const json_t *confidence = json_object_get(object, "confidence");
    EventDetails details = {
        .clock = clock_parse(text_at(object, "onset_time")),
        .confidence = json_is_number(confidence) ? (float)json_number_value(confidence) : NAN};
    const char *class = text_at(object, json_object_get(object, "label") ? "label" : "event_label");
    return reader_add(reader, event, class, details, !*type, err);
}

static bool read_item(LabelReader *reader, json_t *item, bool hides_bytes, Error *err) {
    const char *type = text_at(item, "type");
    if (strcmp(type, "source") == 0 || strcmp(type, "saved") == 0) // a live run's other lines
        return true;
    return json_object_get(item, "onset") ? read_event(reader, item, hides_bytes, err)
                                          : read_task(reader, item, err);
}

static bool read_line(LabelReader *reader, char *line, Error *err) {
    json_error_t problem;
    json_t *item = json_loads(line, 0, &problem);
    bool hides_bytes = !item && hide_surrogates(line);
    if (hides_bytes)
        item = json_loads(line, 0, &problem);
    bool ok = item ? read_item(reader, item, hides_bytes, err)
                   : FAIL_ROW(reader, err, "not a line of JSON: %s", problem.text);
    json_decref(item);
    return ok;
}

static bool read_array(LabelReader *reader, const char *text, Error *err) {
    json_error_t problem;
    json_t *items = json_loads(text, 0, &problem);
    reader->place.line = items ? 0 : problem.line;
    bool ok = items || FAIL_ROW(reader, err, "not JSON: %s", problem.text);
    for (size_t i = 0; ok && i < json_array_size(items); i++)
        ok = read_item(reader, json_array_get(items, i), false, err);
    json_decref(items);
    return ok;
}

bool read_label_json(LabelReader *reader, Lines *lines, Error *err) {
    const char *start = lines_peek(lines, err);
    bool ok = start, is_array = start && *start == '[';
    char *text = NULL, *line; // an array, gathered from its lines
    size_t size = 0, capacity = 0, length;
    while (ok) {
        ok = lines_next(lines, &line, &length, err) || reader_blame(reader, err);
        if (!ok || !line)
            break;
        reader->place.line = lines->number;
        if (!is_array)
            ok = !line[strspn(line, " \t")] || read_line(reader, line, err);
        else if (size + length > MAX_JSON_BYTES)
            ok =
                FAIL_ROW(reader, err, "more than %d MB of JSON in one array", MAX_JSON_BYTES >> 20);
        else if ((ok = RESERVE(text, capacity, size + length + 2, err)))
            size = (size_t)(stpcpy(stpcpy(text + size, line), "\n") - text);
    }
    ok = ok && (!text || read_array(reader, text, err));
    free(text);
    reader->place.line = 0;
    if (ok && reader->has_choices && has_events(reader->kind) && !reader->labels->count)
        return FAIL_ROW(reader, err,
                        "choices for whole clips, and no regions: read it as weak labels");
    return ok;
}
