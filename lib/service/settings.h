// What sedpipe-listen is told, on its command line or in a source's settings file.
#pragma once

#include "base/names.h"
#include "base/options.h"

#define DEFAULT_LISTEN_MODEL "home.bin"

enum {
    MAX_SETTINGS_LINE = 1000,
    MAX_SETTINGS_LINES = 1000,
    MAX_SOURCE_NAME = 64,
    LISTEN_OPTION_COUNT = 25
};

typedef struct {
    const char *host, *user, *password, *ca_file, *topic, *discovery;
    int port; // 0 for the usual one
} MqttSettings;

typedef struct {
    const char *name, *device, *url, *url_format, *model;
    double dead_after;
    bool once;
    TextList keep, drop, threshold, merge_gap, min_duration, cooldown; // for thresh-events
    const char *command, *command_on;
    double command_timeout;
    MqttSettings mqtt;
    const char *save;
    double save_megabytes;

    Option options[LISTEN_OPTION_COUNT + 1]; // they point at the members above
    Names texts;                             // those that came from the file
} ListenSettings;

// Sets the defaults and the options. The settings must not move afterwards.
void listen_settings_init(ListenSettings *settings);
// Adds what the file at `path` says, unless that is NULL, to what `command` was given, and checks
// the whole. No message quotes a password.
bool listen_settings_complete(ListenSettings *settings, const Command *command, const char *path,
                              Error *err);
// Loads the model for its sample rate and the classes that will be reported, and checks the
// settings that name classes. The caller frees `classes`, also after a failure.
bool listen_settings_fit_model(const ListenSettings *settings, int *rate, Names *classes,
                               Error *err);
void listen_settings_free(ListenSettings *settings);
