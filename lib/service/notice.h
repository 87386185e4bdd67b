// One of the JSON lines that the service prints: an onset, an offset, a source's state or a file.
#pragma once

#include <jansson.h>

#define NOTICE_CHOICES "onset|offset|source|saved"
enum { NOTICE_ONSET, NOTICE_OFFSET, NOTICE_SOURCE, NOTICE_SAVED, NOTICE_TYPES };

typedef struct {
    int type; // NOTICE_*
    const char *line;
    json_t *object;
} Notice;

// "" if it has no such text.
static inline const char *notice_text(const Notice *notice, const char *key) {
    const char *text = json_string_value(json_object_get(notice->object, key));
    return text ? text : "";
}

static inline double notice_number(const Notice *notice, const char *key) {
    return json_number_value(json_object_get(notice->object, key));
}
