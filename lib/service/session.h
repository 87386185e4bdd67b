// One opening of a source: its recorder and, once audio comes, the filters that find its events.
//
//     recorder | wav2mel | crnn-fwd | thresh-events
#pragma once

#include <poll.h>

#include "service/child.h"
#include "service/settings.h"

enum { SESSION_STAGES = 3, SESSION_FDS = 3 };

typedef struct {
    const ListenSettings *settings;
    const char *filter_folder; // ends with a slash, or is empty for a search of PATH
    int rate;
    void *context;
    void (*on_start)(void *context);            // the first audio has come
    void (*on_line)(void *context, char *line); // from thresh-events
    // NULL, or shown all audio as 16-bit little-endian samples, which may be cut anywhere.
    void (*on_audio)(void *context, const char *bytes, size_t size);
} SessionSetup;

typedef struct {
    SessionSetup setup;
    pid_t recorder, stages[SESSION_STAGES];
    int audio, relay; // from the recorder; and to wav2mel, if the audio passes through us
    LineReader messages, events;
    bool has_started, has_timed_out, has_failed, is_stopping;
    double deadline; // for the first audio, or for the filters' end
    double messages_since;
    int message_count;
    size_t held_size;
    char held[4096]; // audio that the relay had no room for; a pipe takes so much whole or not at
                     // all
} Session;

// Close it even after a failure.
bool session_open(Session *session, const SessionSetup *setup, Error *err);
// What to wait for. Then pass the same `fds` on to session_step, at least once a second.
void session_prepare(const Session *session, struct pollfd fds[SESSION_FDS]);
// False once the session is over.
bool session_step(Session *session, const struct pollfd fds[SESSION_FDS]);
// Ends the recorder. The filters then finish what they have heard.
void session_stop(Session *session);
// True if there was audio and every program succeeded.
bool session_close(Session *session);
