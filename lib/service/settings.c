#include "service/settings.h"

#include <ctype.h>
#include <string.h>

#include "audio/monitor.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "labels/class_map.h"
#include "labels/lines.h"
#include "modelfile/model.h"
#include "post/class_option.h"
#include "post/detector.h"

void listen_settings_init(ListenSettings *s) {
    *s = (ListenSettings){
        .model = DEFAULT_LISTEN_MODEL,
        .dead_after = DEFAULT_DEAD_SECONDS,
        .command_on = "onset",
        .command_timeout = 30,
        .mqtt = {.topic = "sedpipe", .discovery = "homeassistant"},
        .save_megabytes = 200,
    };
    const Option options[] = {
        OPTION_TEXT('n', "name", "NAME", &s->name,
                    "the source's name (default: the settings file's, or microphone)"),
        OPTION_TEXT('D', "device", "DEVICE", &s->device,
                    "an ALSA device, as in plughw:1 (default: default)"),
        OPTION_TEXT('i', "url", "URL", &s->url,
                    "instead, anything that ffmpeg opens, such as an RTSP camera"),
        OPTION_TEXT(0, "url-format", "FORMAT", &s->url_format,
                    "ffmpeg's input format, as in pulse (default: detected)"),
        OPTION_REAL(0, "dead-after", "SECONDS", &s->dead_after, 1, MAX_DEAD_SECONDS,
                    "report a source that stalls or is digitally silent this long (default: 5)"),
        OPTION_FLAG(0, "once", &s->once,
                    "exit when the source ends or stalls, instead of opening it again"),
        OPTION_TEXT('m', "model", "MODEL", &s->model,
                    "the model (default: " DEFAULT_LISTEN_MODEL ")"),
        OPTION_TEXTS('k', "keep", "CLASSES", &s->keep, "report only these classes, as in Dog,Cat"),
        OPTION_TEXTS(0, "drop", "CLASSES", &s->drop, "report all classes but these"),
        OPTION_TEXTS('t', "threshold", "SCORE", &s->threshold,
                     "an event needs a score above this (default: the model's)"),
        OPTION_TEXTS(0, "merge-gap", "SECONDS", &s->merge_gap,
                     "join events across gaps up to this long (default: the model's)"),
        OPTION_TEXTS(0, "min-duration", "SECONDS", &s->min_duration,
                     "drop events shorter than this (default: the model's)"),
        OPTION_TEXTS(0, "cooldown", "SECONDS", &s->cooldown,
                     "after an onset, a class's next event starts no sooner (default: 0)"),
        OPTION_TEXT(0, "command", "WORDS", &s->command,
                    "a program and its arguments, to run for each event"),
        OPTION_TEXT(0, "command-on", "TYPES", &s->command_on,
                    "run it for any of onset,offset,source,saved (default: onset)"),
        OPTION_REAL(0, "command-timeout", "SECONDS", &s->command_timeout, 0.1, 86400,
                    "kill a command that takes longer (default: 30)"),
        OPTION_TEXT(0, "mqtt-host", "HOST", &s->mqtt.host, "publish to this MQTT broker"),
        OPTION_INT(0, "mqtt-port", "PORT", &s->mqtt.port, 1, 65535,
                   "the broker's port (default: 1883, or 8883 with TLS)"),
        OPTION_TEXT(0, "mqtt-user", "NAME", &s->mqtt.user, "the user name at the broker"),
        OPTION_TEXT(0, "mqtt-password", "TEXT", &s->mqtt.password,
                    "that user's password; only in a settings file"),
        OPTION_TEXT(0, "mqtt-ca-file", "FILE", &s->mqtt.ca_file,
                    "use TLS, and trust the certificates in this file"),
        OPTION_TEXT(0, "mqtt-topic", "PREFIX", &s->mqtt.topic,
                    "what the source's topics start with (default: sedpipe)"),
        OPTION_TEXT(0, "mqtt-discovery", "PREFIX", &s->mqtt.discovery,
                    "Home Assistant's discovery prefix, or none (default: homeassistant)"),
        OPTION_TEXT('o', "save", "FOLDER", &s->save,
                    "keep the audio of each event there, as events-cut does"),
        OPTION_REAL(0, "save-limit", "MB", &s->save_megabytes, 0.1, 1e6,
                    "delete the oldest saved audio beyond this size (default: 200)"),
    };
    _Static_assert(COUNT_OF(options) == LISTEN_OPTION_COUNT, "the table's size");
    memcpy(s->options, options, sizeof options);
}

void listen_settings_free(ListenSettings *settings) {
    names_free(&settings->texts);
}

// Text that is copied from a web page may have no-break spaces.
static size_t blank_length(const char *text) {
    return isspace((unsigned char)*text) ? 1 : strncmp(text, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

static char *trimmed(char *text) {
    while (blank_length(text))
        text += blank_length(text);
    char *end = text;
    for (char *at = text; *at;)
        if (blank_length(at))
            at += blank_length(at);
        else
            end = ++at;
    *end = '\0';
    return text;
}

static char *unquoted(char *value) {
    const size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || strchr(value + 1, *value) != value + length - 1)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

// A password or a command may hold anything, so no comment can follow those.
static char *bare_value(const char *key, char *value) {
    if (strcmp(key, "command") == 0)
        return trimmed(value);
    for (char *at = value; strcmp(key, "mqtt-password") != 0 && *at; at++)
        if (isblank((unsigned char)at[0]) && at[1] == '#')
            at[1] = '\0';
    return unquoted(trimmed(value));
}

// The option that `key` names, in any letter case and with _ for -; or -1.
static int find_option(const ListenSettings *self, char *key, Error *err) {
    bool is_word = *key;
    for (char *at = key; *at; at++) {
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
        is_word &= *at == '-' || islower((unsigned char)*at);
    }
    for (int i = 0; i < LISTEN_OPTION_COUNT; i++)
        if (strcmp(self->options[i].name, key) == 0)
            return i;
    if (is_word)
        error_set(err, "there is no setting \"%s\"", key);
    else
        error_set(err, "not of the form NAME = VALUE");
    return -1;
}

static bool is_overridden(const Command *command, const char *key) {
    const bool is_source =
        !strcmp(key, "device") || !strcmp(key, "url") || !strcmp(key, "url-format");
    return command_has(command, key) ||
           (is_source && (command_has(command, "device") || command_has(command, "url")));
}

static bool take_line(ListenSettings *self, const Command *command, char *line, bool *seen,
                      Error *err) {
    line = trimmed(line);
    if (!*line || *line == '#' || *line == ';')
        return true;
    char *equals = strchr(line, '=');
    if (!equals)
        return FAIL(err, "not of the form NAME = VALUE");
    *equals = '\0';
    const int index = find_option(self, trimmed(line), err);
    if (index < 0)
        return false;
    const Option *option = &self->options[index];
    const char *value = bare_value(option->name, equals + 1);
    if (!*value || is_overridden(command, option->name))
        return true;
    if (seen[index] && !option->texts)
        return FAIL(err, "%s is set twice", option->name);
    seen[index] = true;
    const int kept = names_add(&self->texts, value, err);
    if (kept < 0)
        return false;
    return option_set(option, self->texts.items[kept], err) || FAIL_IN(err, "%s", option->name);
}

static bool read_file(ListenSettings *self, const Command *command, const char *path, Error *err) {
    Lines lines;
    bool seen[LISTEN_OPTION_COUNT] = {0};
    bool ok = lines_open(&lines, path, err);
    for (char *line; ok;) {
        size_t length;
        if (!(ok = lines_next(&lines, &line, &length, err)) || !line)
            break;
        if (length > MAX_SETTINGS_LINE || lines.number > MAX_SETTINGS_LINES)
            ok = FAIL(err, "settings may have %d lines of %d bytes", MAX_SETTINGS_LINES,
                      MAX_SETTINGS_LINE);
        else
            ok = take_line(self, command, line, seen, err);
        if (!ok)
            error_prefix(err, "line %d", lines.number);
    }
    lines_close(&lines);
    return ok || FAIL_IN(err, "%s", path);
}

static bool name_source(ListenSettings *self, const char *path, Error *err) {
    if (!self->name && path) {
        char stem[MAX_SETTINGS_LINE];
        const char *base = path_base(path);
        snprintf(stem, sizeof stem, "%.*s", (int)(strlen(base) - strlen(path_extension(base))),
                 base);
        const int kept = names_add(&self->texts, stem, err);
        if (kept < 0)
            return false;
        self->name = self->texts.items[kept];
    }
    self->name = self->name ? self->name : "microphone";
    return (*self->name && strlen(self->name) <= MAX_SOURCE_NAME && utf8_is_valid(self->name)) ||
           FAIL(err, "name: it needs 1 to %d bytes of UTF-8", MAX_SOURCE_NAME);
}

static bool check_mqtt(const MqttSettings *mqtt, Error *err) {
    if (!mqtt->host && (mqtt->user || mqtt->password || mqtt->port || mqtt->ca_file))
        return FAIL(err, "the other MQTT settings need mqtt-host");
    if (mqtt->host && strpbrk(mqtt->host, "@/"))
        return FAIL(err, "mqtt-host is a host's name or address alone, not a URL");
    if (mqtt->password && !mqtt->user)
        return FAIL(err, "mqtt-password needs mqtt-user");
    if (strpbrk(mqtt->topic, "+#") || strpbrk(mqtt->discovery, "+#"))
        return FAIL(err, "an MQTT prefix may hold neither + nor #");
    return true;
}

bool listen_settings_complete(ListenSettings *self, const Command *command, const char *path,
                              Error *err) {
    const char *address = self->url ? strstr(self->url, "://") : NULL;
    const bool has_user =
        address && strchr(address + strlen("://") + (address[3] == '@'), '@'); // not udp://@:5000
    if (self->mqtt.password || has_user)
        return FAIL(err, "anyone can read a command line: put the password in a settings file");
    if (self->url && strlen(self->url) > MAX_SETTINGS_LINE)
        return FAIL(err, "url: more than %d bytes", MAX_SETTINGS_LINE);
    if (path && !read_file(self, command, path, err))
        return false;
    bool ok = name_source(self, path, err) && check_mqtt(&self->mqtt, err);
    if (ok && self->device && self->url)
        ok = FAIL(err, "give either device or url");
    else if (ok && self->device && strstr(self->device, "://"))
        ok = FAIL(err, "device is an ALSA device; an address goes in url");
    else if (ok && self->url_format && (!self->url || strstr(self->url, "://")))
        ok = FAIL(err, "url-format needs a url that is a device or a file, not an address");
    return ok || (path && FAIL_IN(err, "%s", path));
}

static bool check_class_numbers(const ListenSettings *self, const Names *classes, Error *err) {
    const ClassOption options[] = {
        {"threshold", offsetof(ClassSettings, decision.threshold), .given = self->threshold},
        {"merge-gap", offsetof(ClassSettings, decision.merge_gap), .given = self->merge_gap},
        {"min-duration", offsetof(ClassSettings, decision.min_duration),
         .given = self->min_duration},
        {0},
    };
    ClassSettings *settings = allocate(classes->count, sizeof *settings, err);
    double *cooldowns = allocate(classes->count, sizeof *cooldowns, err);
    bool ok = settings && cooldowns && class_options_apply(options, classes, settings, err);
    if (ok && !class_numbers_read(&self->cooldown, MAX_COOLDOWN_SECONDS, classes, cooldowns, err))
        ok = FAIL_IN(err, "--cooldown");
    free(settings);
    free(cooldowns);
    return ok;
}

bool listen_settings_fit_model(const ListenSettings *self, int *rate, Names *classes, Error *err) {
    ClassMap map = {0};
    bool ok = false;
    Model *model = model_load(self->model, err);
    if (!model || !class_map_resolve(NULL, &model->classes, &map, err))
        goto done;
    if (!class_map_select(&map, &self->keep, &self->drop, err) ||
        !check_class_numbers(self, &map.classes, err))
        goto done;
    *rate = model->front_end.rate;
    ok = true;
    for (size_t i = 0; ok && i < map.link_count; i++)
        ok = names_add(classes, map.classes.items[map.links[i].label], err) >= 0;
done:
    class_map_free(&map);
    model_free(model);
    return ok;
}
