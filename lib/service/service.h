// sedpipe-listen's work: keeps a source open, and tells of what is heard.
#pragma once

#include <stdio.h>

#include "service/settings.h"

typedef struct Service Service;

// Fails if the settings cannot work, with this model or on this machine. `filter_folder` is as in
// SessionSetup. The arguments are borrowed.
Service *service_create(const ListenSettings *settings, const char *filter_folder, FILE *out,
                        Error *err);
// Writes JSON lines to `out` until interrupt_pending(), or until the source ends with
// settings->once. Then it closes open events and gives commands and messages a moment to finish.
bool service_run(Service *service, Error *err);
void service_free(Service *service);
