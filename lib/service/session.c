#include "service/session.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "base/progress.h"
#include "service/recorder.h"

enum { OPENING_SECONDS = 10, FINISHING_SECONDS = 10, MESSAGES_PER_MINUTE = 10 };
enum { AUDIO, MESSAGES, EVENTS };

bool session_open(Session *self, const SessionSetup *setup, Error *err) {
    *self = (Session){.setup = *setup,
                      .audio = NO_FD,
                      .relay = NO_FD,
                      .messages.fd = NO_FD,
                      .events.fd = NO_FD,
                      .deadline = clock_seconds() + OPENING_SECONDS + setup->settings->dead_after};
    int audio[2] = {NO_FD, NO_FD}, messages[2] = {NO_FD, NO_FD};
    if (pipe_open(audio, err) && pipe_open(messages, err))
        self->recorder = recorder_start(setup->settings, setup->rate, audio[1], messages[1], err);
    self->audio = audio[0];
    self->messages.fd = messages[0];
    close_fd(&audio[1]);
    close_fd(&messages[1]);
    return self->recorder;
}

static void add_each(Words *arguments, const char *option, const TextList *values) {
    for (int i = 0; i < values->count; i++)
        WORDS_ADD_ALL(arguments, option, values->items[i]);
}

static void describe_stages(const SessionSetup *setup, Program programs[SESSION_STAGES]) {
    const ListenSettings *settings = setup->settings;
    Words *arguments = &programs[0].arguments;
    words_add(arguments, "%swav2mel", setup->filter_folder);
    WORDS_ADD_ALL(arguments, "-j1", "--live", "--start-time=now", "--raw=s16", "-m",
                  settings->model, "--name", settings->name);
    words_add(arguments, "--rate=%d", setup->rate);
    words_add(arguments, "--dead-after=%g", settings->dead_after);

    arguments = &programs[1].arguments;
    words_add(arguments, "%scrnn-fwd", setup->filter_folder);
    WORDS_ADD_ALL(arguments, "-j1", "--live", "-m", settings->model);

    arguments = &programs[2].arguments;
    words_add(arguments, "%sthresh-events", setup->filter_folder);
    WORDS_ADD_ALL(arguments, "--format=jsonl", "--confidence");
    add_each(arguments, "--keep", &settings->keep);
    add_each(arguments, "--drop", &settings->drop);
    add_each(arguments, "--threshold", &settings->threshold);
    add_each(arguments, "--merge-gap", &settings->merge_gap);
    add_each(arguments, "--min-duration", &settings->min_duration);
    add_each(arguments, "--cooldown", &settings->cooldown);
}

// Takes `input` over.
static bool start_stages(Session *self, int input, Error *err) {
    Program programs[SESSION_STAGES] = {0};
    describe_stages(&self->setup, programs);
    bool ok = true;
    for (int i = 0; i < SESSION_STAGES; i++) {
        int ends[2] = {NO_FD, NO_FD};
        ok = ok && pipe_open(ends, err);
        if (ok)
            ok = (self->stages[i] = child_start(&programs[i], input, ends[1], STDERR_FILENO, err));
        program_free(&programs[i]);
        close_fd(&ends[1]);
        close_fd(&input);
        input = ends[0];
    }
    self->events.fd = input;
    return ok;
}

static bool start_filters(Session *self, Error *err) {
    int ends[2] = {self->audio, NO_FD};
    if (!self->setup.on_audio)
        self->audio = NO_FD;
    else if (pipe_open(ends, err))
        fcntl(ends[1], F_SETFL, O_NONBLOCK);
    else
        return false;
    self->relay = ends[1];
    return start_stages(self, ends[0], err);
}

static void take_first_audio(Session *self) {
    Error err;
    if (!start_filters(self, &err)) {
        report("%s", err.text);
        self->has_failed = true;
        return;
    }
    self->has_started = true;
    self->deadline = self->is_stopping ? self->deadline : INFINITY;
    self->setup.on_start(self->setup.context);
}

static void relay_audio(Session *self) {
    if (!self->held_size) {
        const ssize_t got = read(self->audio, self->held, sizeof self->held);
        self->held_size = got > 0 ? (size_t)got : 0;
        self->setup.on_audio(self->setup.context, self->held, self->held_size);
    }
    const ssize_t sent = self->held_size ? write(self->relay, self->held, self->held_size) : 0;
    if (sent < 0 && errno == EAGAIN)
        return;
    self->held_size = 0;
    if (sent <= 0) {
        close_fd(&self->audio);
        close_fd(&self->relay);
    }
}

// A camera with a bad connection can complain about every packet.
static void take_message(void *context, char *line) {
    Session *self = context;
    if (clock_seconds() - self->messages_since > 60) {
        self->messages_since = clock_seconds();
        self->message_count = 0;
    }
    const ListenSettings *settings = self->setup.settings;
    if (self->message_count < MESSAGES_PER_MINUTE) {
        self->message_count++;
        report("%s: %s", settings->name, recorder_message(line, settings->url).text);
    }
}

void session_prepare(const Session *self, struct pollfd fds[SESSION_FDS]) {
    fds[AUDIO] = self->held_size ? (struct pollfd){self->relay, POLLOUT, 0}
                                 : (struct pollfd){self->audio, POLLIN, 0};
    fds[MESSAGES] = (struct pollfd){self->messages.fd, POLLIN, 0};
    fds[EVENTS] = (struct pollfd){self->events.fd, POLLIN, 0};
}

bool session_step(Session *self, const struct pollfd fds[SESSION_FDS]) {
    if (fds[MESSAGES].revents)
        line_reader_read(&self->messages, take_message, self);
    if (fds[EVENTS].revents)
        line_reader_read(&self->events, self->setup.on_line, self->setup.context);
    if (fds[AUDIO].revents && self->has_started)
        relay_audio(self);
    else if (fds[AUDIO].revents & POLLIN)
        take_first_audio(self);
    else if (fds[AUDIO].revents)
        close_fd(&self->audio);
    self->has_timed_out = clock_seconds() > self->deadline;
    if (self->has_timed_out || self->has_failed)
        return false;
    return self->has_started ? self->events.fd != NO_FD : self->audio != NO_FD;
}

void session_stop(Session *self) {
    if (self->is_stopping)
        return;
    self->is_stopping = true;
    self->deadline = clock_seconds() + FINISHING_SECONDS;
    child_kill(self->recorder);
}

// A recorder closes its output before it says why and exits.
static void take_last_messages(Session *self) {
    const double deadline = clock_seconds() + 1;
    while (self->messages.fd != NO_FD && clock_seconds() < deadline)
        if (poll(&(struct pollfd){self->messages.fd, POLLIN, 0}, 1, 100) > 0)
            line_reader_read(&self->messages, take_message, self);
}

bool session_close(Session *self) {
    const bool has_finished = self->has_started && self->events.fd == NO_FD;
    close_fd(&self->audio);
    close_fd(&self->relay);
    close_fd(&self->events.fd);
    take_last_messages(self);
    close_fd(&self->messages.fd);
    child_kill(self->recorder);
    bool ok = child_wait(&self->recorder) && has_finished;
    for (int i = SESSION_STAGES - 1; i >= 0; i--) {
        if (!ok)
            child_kill(self->stages[i]);
        ok &= child_wait(&self->stages[i]);
    }
    return ok;
}
