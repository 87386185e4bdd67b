// The user's program, run for each notice of the types that they chose. No shell reads the values.
#pragma once

#include "service/job_queue.h"
#include "service/notice.h"
#include "service/settings.h"

// Zero-initialise it, and it runs nothing.
typedef struct {
    Words words; // in which "{key}" stands for a notice's value
    bool runs_on[NOTICE_TYPES];
    JobQueue queue;
} UserCommand;

// Blanks separate the words of settings->command, except between single or double quotes.
bool user_command_init(UserCommand *command, const ListenSettings *settings, Error *err);
void user_command_take(UserCommand *command, const Notice *notice);
void user_command_free(UserCommand *command);
