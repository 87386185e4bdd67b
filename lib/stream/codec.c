#include "stream/codec.h"

#include <limits.h>

#include "base/memory.h"
#include "stream/settings.h"

// The keys of each kind of map that we know. All others are extras.
static const char *const HEADER_KEYS[] = {
    "magic",     "type",    "version",   "kind",     "width", "hop",          "rate", "live",
    "front_end", "classes", "decisions", "profiles", "lead",  "live_implied", NULL};
static const struct {
    const char *type;
    const char *keys[11];
} RECORDS[] = {
    [RECORD_CLIP_START] = {"clip",
                           {"type", "name", "start_time", "index", "events", "tags", "domain",
                            "source_path", "source_channel", "source_rate"}},
    [RECORD_TAGS] = {"tags", {"type", "data"}},
    [RECORD_FRAMES] = {"frames", {"type", "data"}},
    [RECORD_CLIP_END] = {"clip_end", {"type", "duration", "whole"}},
    [RECORD_OTHER] = {NULL, {NULL}},
    [RECORD_END] = {"end", {"type", "failed"}},
};

// The extras point into `packer`.
static bool gather_extras(const Value *map, const char *const *known, Packer *packer,
                          Extras *extras, Error *err) {
    int count = 0;
    packer->size = 0;
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        const char *const *key = known;
        while (*key && !value_is_text(&pair->key, *key))
            key++;
        if (*key)
            continue;
        msgpack_pack_object(&packer->raw, pair->key);
        msgpack_pack_object(&packer->raw, pair->val);
        count++;
    }
    *extras = (Extras){packer->bytes, packer->size, count};
    return packer_check(packer, err);
}

void header_pack(Packer *packer, const Header *header) {
    int class_count = header->classes.count;
    pack_map(packer, NULL,
             8 + (header->lead > 0) + header->live_implied + header->has_front_end +
                 (class_count > 0) + (header->decisions != NULL) + (header->profiles.count > 0) +
                 header->extras.count);
    pack_text(packer, "magic", STREAM_MAGIC);
    pack_text(packer, "type", "header");
    pack_int(packer, "version", STREAM_VERSION);
    pack_choice(packer, "kind", KIND_CHOICES, header->kind);
    pack_int(packer, "width", header->width);
    pack_int(packer, "hop", header->hop);
    pack_int(packer, "rate", header->rate);
    if (header->lead > 0)
        pack_int(packer, "lead", header->lead);
    pack_bool(packer, "live", header->live);
    if (header->live_implied)
        pack_bool(packer, "live_implied", true);
    if (header->has_front_end)
        pack_frontend(packer, "front_end", &header->front_end);
    if (class_count)
        pack_names(packer, "classes", &header->classes);
    if (header->decisions)
        pack_decisions(packer, "decisions", header->decisions, class_count);
    if (header->profiles.count)
        pack_profiles(packer, "profiles", &header->profiles, class_count);
    pack_verbatim(packer, header->extras.bytes, header->extras.size);
}

bool is_header(const Value *map) {
    return value_is_text(map_find(map, "type"), "header") &&
           value_is_text(map_find(map, "magic"), STREAM_MAGIC);
}

static bool unpack_class_settings(const Value *map, Header *header, Error *err) {
    if ((header->kind == KIND_POSTERIOR || map_find(map, "classes")) &&
        !get_names(map, "classes", MAX_CLASSES, &header->classes, err))
        return false;
    int count = header->classes.count;
    if (header->kind == KIND_POSTERIOR && count != header->width)
        return FAIL(err, "%d classes for a width of %d", count, header->width);
    if (map_find(map, "decisions")) {
        header->decisions = allocate(count, sizeof *header->decisions, err);
        if (!header->decisions || !get_decisions(map, "decisions", count, header->decisions, err))
            return false;
    }
    return !map_find(map, "profiles") ||
           get_profiles(map, "profiles", count, &header->profiles, err);
}

bool header_unpack(const Value *map, Header *header, Error *err) {
    *header = (Header){.has_front_end = map_find(map, "front_end") != NULL};
    int version;
    if (!get_int(map, "version", 1, INT_MAX, &version, err))
        return false;
    if (version > STREAM_VERSION)
        return FAIL(err, "version %d needs a newer sedpipe", version);
    Packer extras; // the header takes over its memory
    packer_init(&extras);
    if (!gather_extras(map, HEADER_KEYS, &extras, &header->extras, err) ||
        !get_choice(map, "kind", KIND_CHOICES, &header->kind, err) ||
        !get_int(map, "width", 1, MAX_WIDTH, &header->width, err) ||
        !get_int(map, "hop", 1, MAX_HOP, &header->hop, err) ||
        !get_int(map, "rate", 1, MAX_FRAME_CLOCK, &header->rate, err) ||
        (map_find(map, "lead") && !get_int(map, "lead", 0, MAX_HOP, &header->lead, err)) ||
        (map_find(map, "live") && !get_bool(map, "live", &header->live, err)) ||
        (map_find(map, "live_implied") &&
         !get_bool(map, "live_implied", &header->live_implied, err)) ||
        (header->has_front_end && !get_frontend(map, "front_end", &header->front_end, err)))
        return false;
    return unpack_class_settings(map, header, err);
}

static bool same_post_processing(const Header *a, const Header *b) {
    Packer packed[2];
    for (int i = 0; i < 2; i++) {
        const Header *header = i ? b : a;
        int count = header->classes.count;
        packer_init(&packed[i]);
        pack_decisions(&packed[i], NULL, header->decisions, header->decisions ? count : 0);
        pack_profiles(&packed[i], NULL, &header->profiles, count);
    }
    bool same = !packed[0].failed && packed[0].size == packed[1].size &&
                memcmp(packed[0].bytes, packed[1].bytes, packed[0].size) == 0;
    packer_free(&packed[0]);
    packer_free(&packed[1]);
    return same;
}

bool header_match(const Header *got, const Header *wanted, Error *err) {
    static const Field SHAPE[] = {
        {"kind", FIELD_CHOICE, offsetof(Header, kind), 0, 0, KIND_CHOICES},
        {"width", FIELD_INT, offsetof(Header, width), 0, 0, NULL},
        {"hop", FIELD_INT, offsetof(Header, hop), 0, 0, NULL},
        {"rate", FIELD_INT, offsetof(Header, rate), 0, 0, NULL},
        {"lead", FIELD_INT, offsetof(Header, lead), 0, 0, NULL},
        {0},
    };
    if (!fields_match(SHAPE, got, wanted, err))
        return false;
    if (got->has_front_end != wanted->has_front_end)
        return FAIL(err, "only one of them names its front end");
    if (got->has_front_end && !frontend_match(&got->front_end, &wanted->front_end, err))
        return false;
    if (got->kind != KIND_POSTERIOR)
        return true;
    if (!names_equal(&got->classes, &wanted->classes))
        return FAIL(err, "the classes differ");
    return same_post_processing(got, wanted) || FAIL(err, "the thresholds or profiles differ");
}

static void pack_clip(Packer *packer, const ClipStart *clip) {
    pack_text(packer, "name", clip->name);
    if (clip->has_start_time)
        pack_real(packer, "start_time", clip->start_time);
    if (clip->has_index)
        pack_int(packer, "index", clip->index);
    if (clip->has_events)
        pack_array(packer, "events", clip->event_count);
    for (int i = 0; clip->has_events && i < clip->event_count; i++) {
        pack_map(packer, NULL, 3);
        pack_real(packer, "onset", clip->events[i].onset);
        pack_real(packer, "offset", clip->events[i].offset);
        pack_text(packer, "label", clip->events[i].label);
    }
    if (clip->has_tags)
        pack_texts(packer, "tags", clip->tags, clip->tag_count);
    if (clip->domain != DOMAIN_UNKNOWN)
        pack_choice(packer, "domain", DOMAIN_CHOICES, clip->domain);
    if (clip->source_path)
        pack_text(packer, "source_path", clip->source_path);
    if (clip->source_channel)
        pack_int(packer, "source_channel", clip->source_channel);
    if (clip->source_rate)
        pack_int(packer, "source_rate", clip->source_rate);
}

static int own_key_count(const Record *record) {
    const ClipStart *clip = &record->clip;
    if (record->type == RECORD_CLIP_START)
        return 2 + clip->has_start_time + clip->has_index + clip->has_events + clip->has_tags +
               (clip->domain != DOMAIN_UNKNOWN) + (clip->source_path != NULL) +
               (clip->source_channel != 0) + (clip->source_rate != 0);
    return record->type == RECORD_OTHER ? 0 : record->type == RECORD_CLIP_END ? 3 : 2;
}

void record_pack(Packer *packer, const Record *record, int width) {
    pack_map(packer, NULL, own_key_count(record) + record->extras.count);
    if (record->type != RECORD_OTHER)
        pack_text(packer, "type", RECORDS[record->type].type);
    pack_verbatim(packer, record->extras.bytes, record->extras.size);
    if (record->type == RECORD_CLIP_START) {
        pack_clip(packer, &record->clip);
    } else if (record->type == RECORD_CLIP_END) {
        pack_real(packer, "duration", record->duration);
        pack_bool(packer, "whole", record->whole);
    } else if (record->type == RECORD_END) {
        pack_int(packer, "failed", record->failed);
    } else if (record->type != RECORD_OTHER) {
        pack_floats(packer, "data", record->values, record_value_count(record, width));
    }
}

static bool unpack_events(Document *document, ClipStart *clip, Error *err) {
    const Value *items;
    if (!get_array(&document->root, "events", 0, MAX_VALUES, &items, &clip->event_count, err))
        return false;
    ClipEvent *events = document_allocate(document, clip->event_count, sizeof *events, err);
    for (int i = 0; events && i < clip->event_count; i++)
        if (!get_real(&items[i], "onset", 0, MAX_STREAM_SECONDS, &events[i].onset, err) ||
            !get_real(&items[i], "offset", events[i].onset, MAX_STREAM_SECONDS, &events[i].offset,
                      err) ||
            !get_text_in(document, &items[i], "label", &events[i].label, err))
            return FAIL_IN(err, "events");
    clip->events = events;
    return events;
}

static bool unpack_tags(Document *document, ClipStart *clip, Error *err) {
    const Value *items;
    if (!get_array(&document->root, "tags", 0, MAX_CLASSES, &items, &clip->tag_count, err))
        return false;
    const char **tags = document_allocate(document, clip->tag_count, sizeof *tags, err);
    for (int i = 0; tags && i < clip->tag_count; i++)
        if (!get_text_in(document, &items[i], NULL, &tags[i], err))
            return FAIL_IN(err, "tags");
    clip->tags = tags;
    return tags;
}

static bool unpack_source(Document *document, ClipStart *clip, Error *err) {
    const Value *map = &document->root;
    if (map_find(map, "source_path") &&
        !get_text_in(document, map, "source_path", &clip->source_path, err))
        return false;
    if (map_find(map, "source_channel") &&
        !get_int(map, "source_channel", 1, INT_MAX, &clip->source_channel, err))
        return false;
    return !map_find(map, "source_rate") ||
           get_int(map, "source_rate", 1, INT_MAX, &clip->source_rate, err);
}

static bool unpack_clip(Document *document, ClipStart *clip, Error *err) {
    const Value *map = &document->root;
    clip->has_start_time = map_find(map, "start_time");
    clip->has_index = map_find(map, "index");
    clip->has_events = map_find(map, "events");
    clip->has_tags = map_find(map, "tags");
    if (!get_text_in(document, map, "name", &clip->name, err))
        return false;
    if (!*clip->name)
        return FAIL(err, "name: empty");
    if (clip->has_start_time && !get_real(map, "start_time", -MAX_STREAM_SECONDS,
                                          MAX_STREAM_SECONDS, &clip->start_time, err))
        return false;
    if (clip->has_index && !get_wide(map, "index", 0, INT64_MAX, &clip->index, err))
        return false;
    if (clip->has_events && !unpack_events(document, clip, err))
        return false;
    if (clip->has_tags && !unpack_tags(document, clip, err))
        return false;
    if (map_find(map, "domain") && !get_choice(map, "domain", DOMAIN_CHOICES, &clip->domain, err))
        return false;
    return unpack_source(document, clip, err);
}

static bool unpack_values(RecordStore *store, int width, Record *record, Error *err) {
    const char *bytes;
    size_t size, frame_size = width * sizeof(float);
    if (!get_bin(&store->document.root, "data", &bytes, &size, err))
        return false;
    if (size % frame_size)
        return FAIL(err, "data: %zu bytes are not whole frames of %d float32", size, width);
    if (record->type == RECORD_FRAMES)
        record->frame_count = (int)(size / frame_size);
    if (store->skips_values)
        return true;
    size_t count = record_value_count(record, width);
    if (!RESERVE(store->values, store->capacity, count + 1, err))
        return false;
    record->values = store->values;
    return get_floats(&store->document.root, "data", store->values, count, err);
}

static bool unpack_own_keys(RecordStore *store, int width, Record *record, Error *err) {
    const Value *map = &store->document.root;
    switch (record->type) {
    case RECORD_CLIP_START:
        return unpack_clip(&store->document, &record->clip, err);
    case RECORD_TAGS:
    case RECORD_FRAMES:
        return unpack_values(store, width, record, err);
    case RECORD_CLIP_END:
        record->duration = -1;
        record->whole = true;
        return (!map_find(map, "duration") ||
                get_real(map, "duration", 0, MAX_STREAM_SECONDS, &record->duration, err)) &&
               (!map_find(map, "whole") || get_bool(map, "whole", &record->whole, err));
    case RECORD_END:
        return !map_find(map, "failed") ||
               get_wide(map, "failed", 0, INT_MAX, &record->failed, err);
    default:
        return true;
    }
}

bool record_unpack(RecordStore *store, int width, Record *record, Error *err) {
    const Value *map = &store->document.root, *type = map_find(map, "type");
    if (!type)
        return FAIL(err, "damaged: a record is not a map with a type");
    *record = (Record){.type = RECORD_OTHER};
    for (size_t i = 0; i < COUNT_OF(RECORDS); i++)
        if (RECORDS[i].type && value_is_text(type, RECORDS[i].type))
            record->type = (RecordType)i;
    if (!unpack_own_keys(store, width, record, err))
        return FAIL_IN(err, "%s record", RECORDS[record->type].type);
    return gather_extras(map, RECORDS[record->type].keys, &store->extras, &record->extras, err);
}

void record_store_init(RecordStore *store) {
    *store = (RecordStore){0};
    packer_init(&store->extras);
}

void record_store_free(RecordStore *store) {
    document_free(&store->document);
    packer_free(&store->extras);
    free(store->values);
}
