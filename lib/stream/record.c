#include "stream/record.h"

#include <string.h>

#include "base/memory.h"

static void *duplicate(const void *from, size_t size, Error *err) {
    void *to = allocate(size, 1, err);
    return to && size ? memcpy(to, from, size) : to;
}

bool header_copy(Header *to, const Header *from, Error *err) {
    *to = *from;
    to->classes = (Names){0};
    to->profiles = (Profiles){0};
    to->decisions = NULL;
    to->extras.bytes = duplicate(from->extras.bytes, from->extras.size, err);
    if (from->decisions)
        to->decisions = duplicate(from->decisions, from->classes.count * sizeof(Decision), err);
    if (to->extras.bytes && (to->decisions || !from->decisions) &&
        names_copy(&to->classes, &from->classes, err) &&
        profiles_copy(&to->profiles, &from->profiles, from->classes.count, err))
        return true;
    header_free(to);
    return false;
}

void header_free(Header *header) {
    names_free(&header->classes);
    profiles_free(&header->profiles);
    free(header->decisions);
    free((void *)header->extras.bytes);
    *header = (Header){0};
}

// Lays copies out one after another. Without a base it only measures.
typedef struct {
    char *base;
    size_t size;
} Arena;

static void *place(Arena *arena, const void *from, size_t size) {
    char *to = arena->base && size ? memcpy(arena->base + arena->size, from, size) : NULL;
    arena->size += ROUND_UP(size, sizeof(double));
    return to;
}

static const char *place_text(Arena *arena, const char *text) {
    return place(arena, text, strlen(text) + 1);
}

static ClipStart place_clip(Arena *arena, const ClipStart *from) {
    ClipStart clip = *from;
    clip.name = place_text(arena, from->name);
    if (from->source_path)
        clip.source_path = place_text(arena, from->source_path);
    ClipEvent *events = place(arena, from->events, from->event_count * sizeof *events);
    const char **tags = place(arena, from->tags, from->tag_count * sizeof *tags);
    for (int i = 0; i < from->event_count; i++) {
        const char *label = place_text(arena, from->events[i].label);
        if (events)
            events[i].label = label;
    }
    for (int i = 0; i < from->tag_count; i++) {
        const char *tag = place_text(arena, from->tags[i]);
        if (tags)
            tags[i] = tag;
    }
    clip.events = events;
    clip.tags = tags;
    return clip;
}

static void place_record(Arena *arena, const Record *from, int width) {
    Record record = *from, *to = place(arena, from, sizeof *from);
    record.values = place(arena, from->values, record_value_count(from, width) * sizeof(float));
    record.extras.bytes = place(arena, from->extras.bytes, from->extras.size);
    if (from->type == RECORD_CLIP_START)
        record.clip = place_clip(arena, &from->clip);
    if (to)
        *to = record;
}

Record *record_clone(const Record *record, int width, Error *err) {
    Arena measured = {0};
    place_record(&measured, record, width);
    Arena arena = {.base = allocate(measured.size, 1, err)};
    if (arena.base)
        place_record(&arena, record, width);
    return (Record *)arena.base;
}
