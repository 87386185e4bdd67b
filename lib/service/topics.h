// A source's MQTT topics, and the messages by which Home Assistant discovers them.
#pragma once

#include "service/settings.h"

typedef struct {
    char text[2 * MAX_SETTINGS_LINE];
} Topic;

// PREFIX/SOURCE/LEAF
Topic topic_of_source(const ListenSettings *settings, const char *leaf);
// PREFIX/SOURCE/class/CLASS
Topic topic_of_class(const ListenSettings *settings, const char *class);
// What the broker and Home Assistant know the source by.
Topic source_id(const ListenSettings *settings);

// The message for a class's binary sensor or, with a NULL class, for the sensor of the source's
// state. The caller frees it.
char *discovery_message(const ListenSettings *settings, const char *class, Topic *topic,
                        Error *err);
