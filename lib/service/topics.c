#include "service/topics.h"

#include <ctype.h>
#include <string.h>

#include "stream/json.h"

// Home Assistant allows only letters, digits, _ and - in an id.
static void append_id(Topic *topic, const char *before, const char *name) {
    char *end = topic->text + strlen(topic->text), *const limit = topic->text + sizeof topic->text;
    snprintf(end, (size_t)(limit - end), "%s", before);
    end += strlen(end);
    for (const unsigned char *c = (const unsigned char *)name; *c && limit - end > 3; c++)
        if (isalnum(*c) || strchr("_- ", *c))
            end += snprintf(end, (size_t)(limit - end), "%c", *c == ' ' ? '_' : *c);
        else
            end += snprintf(end, (size_t)(limit - end), "-%02x", *c);
}

Topic topic_of_source(const ListenSettings *settings, const char *leaf) {
    Topic topic = {""};
    append_id(&topic, settings->mqtt.topic, "");
    append_id(&topic, "/", settings->name);
    append_id(&topic, "/", leaf);
    return topic;
}

Topic topic_of_class(const ListenSettings *settings, const char *class) {
    Topic topic = topic_of_source(settings, "class");
    append_id(&topic, "/", class);
    return topic;
}

Topic source_id(const ListenSettings *settings) {
    Topic id = {""};
    append_id(&id, "", settings->mqtt.topic);
    append_id(&id, "_", settings->name);
    return id;
}

// A class's sensor is unavailable, not off, while the source delivers nothing.
static json_t *class_sensor(const ListenSettings *settings, const char *class) {
    Error name;
    error_set(&name, "%s", class);
    for (char *at = name.text; (at = strchr(at, '_'));)
        *at = ' ';
    return json_pack("{ss ss ss ss s[{ss} {ss ss}]}", "name", name.text, "device_class", "sound",
                     "state_topic", topic_of_class(settings, class).text, "availability_mode",
                     "all", "availability", "topic", topic_of_source(settings, "availability").text,
                     "topic", topic_of_source(settings, "source").text, "value_template",
                     "{{ 'online' if value in ('listening', 'silent') else 'offline' }}");
}

static json_t *source_sensor(const ListenSettings *settings) {
    return json_pack("{ss ss ss ss}", "name", "Source", "entity_category", "diagnostic",
                     "state_topic", topic_of_source(settings, "source").text, "availability_topic",
                     topic_of_source(settings, "availability").text);
}

char *discovery_message(const ListenSettings *settings, const char *class, Topic *topic,
                        Error *err) {
    const Topic device_id = source_id(settings);
    Topic id = device_id;
    append_id(&id, "_", class ? class : "source");
    *topic = (Topic){""};
    append_id(topic, settings->mqtt.discovery, "");
    append_id(topic, class ? "/binary_sensor/" : "/sensor/", device_id.text);
    append_id(topic, "/", class ? class : "source");
    append_id(topic, "/", "config");

    json_t *sensor = class ? class_sensor(settings, class) : source_sensor(settings);
    json_t *common =
        json_pack("{ss s{s[s] ss ss ss ss}}", "unique_id", id.text, "device", "identifiers",
                  device_id.text, "name", settings->name, "manufacturer", "sedpipe", "model",
                  "sedpipe-listen", "sw_version", SEDPIPE_VERSION);
    char *message = NULL;
    if (json_object_update(sensor, common) == 0)
        message = json_line(sensor, err);
    else
        error_set(err, "a topic or a class name is not UTF-8");
    json_decref(sensor);
    json_decref(common);
    return message;
}
