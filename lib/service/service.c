#include "service/service.h"

#include <math.h>

#include "audio/timestamp.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/progress.h"
#include "labels/clock.h"
#include "service/mqtt.h"
#include "service/saver.h"
#include "service/session.h"
#include "service/user_command.h"
#include "stream/status.h"

// The pause before a source is opened again doubles, unless the source had lasted.
enum { FIRST_PAUSE_SECONDS = 1, MAX_PAUSE_SECONDS = 30, LASTING_SECONDS = 10 };
enum { FINISHING_SECONDS = 5, STATE_UNKNOWN = -1 };

struct Service {
    const ListenSettings *settings;
    SessionSetup setup;
    Names classes;
    FILE *out;
    UserCommand command;
    Mqtt *mqtt;   // or NULL
    Saver *saver; // or NULL
    Session session;
    int state; // STATE_*, as last told
    bool output_failed;
    Error output_failure;
};

static bool is_dead(int state) {
    return state == STATE_STALLED || state == STATE_ENDED;
}

// A stalled source is then closed by us, and a dead one is tried again and again: neither is news.
static bool is_news(Service *self, const Notice *notice) {
    int state;
    if (!parse_choice(notice_text(notice, "state"), SOURCE_STATE_CHOICES, &state, &(Error){0}))
        return true;
    if (state == self->state || (is_dead(state) && is_dead(self->state)))
        return false;
    self->state = state;
    return true;
}

static void tell(Service *self, const Notice *notice) {
    if (!is_news(self, notice))
        return;
    fprintf(self->out, "%s\n", notice->line);
    self->output_failed =
        self->output_failed || !flush_checked(self->out, "stdout", &self->output_failure);
    user_command_take(&self->command, notice);
    if (self->mqtt)
        mqtt_take(self->mqtt, notice);
    if (self->saver)
        saver_take(self->saver, notice);
}

// Takes `object` over.
static void tell_own(Service *self, int type, json_t *object) {
    char *line = json_dumps(object, JSON_COMPACT);
    if (line)
        tell(self, &(Notice){type, line, object});
    free(line);
    json_decref(object);
}

static void tell_state(Service *self, int state) {
    tell_own(self, NOTICE_SOURCE,
             json_pack("{ss ss ss ss}", "type", "source", "filename", self->settings->name, "state",
                       choice_name(SOURCE_STATE_CHOICES, state).text, "time",
                       clock_format(timestamp_now()).text));
}

static void on_saved(void *context, const char *class, const char *path) {
    Service *self = context;
    tell_own(self, NOTICE_SAVED,
             json_pack("{ss ss ss ss}", "type", "saved", "filename", self->settings->name,
                       "event_label", class, "path", path));
}

static void on_start(void *context) {
    tell_state(context, STATE_LISTENING);
}

static void on_line(void *context, char *line) {
    Notice notice = {.line = line, .object = json_loads(line, 0, NULL)};
    if (parse_choice(notice_text(&notice, "type"), NOTICE_CHOICES, &notice.type, &(Error){0}))
        tell(context, &notice);
    else
        report("cannot pass on this line: %s", line);
    json_decref(notice.object);
}

static void on_audio(void *context, const char *bytes, size_t size) {
    saver_hear(((Service *)context)->saver, bytes, size);
}

Service *service_create(const ListenSettings *settings, const char *filter_folder, FILE *out,
                        Error *err) {
    Service *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    self->settings = settings;
    self->out = out;
    self->state = STATE_UNKNOWN;
    self->setup = (SessionSetup){settings,           filter_folder,
                                 .context = self,    .on_start = on_start,
                                 .on_line = on_line, .on_audio = settings->save ? on_audio : NULL};
    if (!user_command_init(&self->command, settings, err) ||
        !listen_settings_fit_model(settings, &self->setup.rate, &self->classes, err))
        goto failed;
    if (settings->mqtt.host && !(self->mqtt = mqtt_create(settings, &self->classes, err)))
        goto failed;
    if (settings->save &&
        !(self->saver = saver_create(settings, self->setup.rate, on_saved, self, err)))
        goto failed;
    return self;
failed:
    service_free(self);
    return NULL;
}

void service_free(Service *self) {
    if (!self)
        return;
    user_command_free(&self->command);
    mqtt_free(self->mqtt);
    saver_free(self->saver);
    names_free(&self->classes);
    free(self);
}

static bool should_stop(const Service *self) {
    return interrupt_pending() || self->output_failed;
}

// Keeps commands and messages going, and waits for `fds` for at most `seconds`. A signal ends the
// wait, and one that comes just before it is seen within a second.
static void wait_for(Service *self, struct pollfd fds[SESSION_FDS + 1], double seconds) {
    seconds = fmin(fmin(seconds, 1), job_queue_step(&self->command.queue));
    if (self->mqtt)
        seconds = fmin(seconds, mqtt_step(self->mqtt, false));
    fds[SESSION_FDS] = (struct pollfd){self->mqtt ? mqtt_fd(self->mqtt) : NO_FD, POLLIN, 0};
    poll(fds, SESSION_FDS + 1, (int)ceil(1000 * fmax(seconds, 0)));
    if (fds[SESSION_FDS].revents)
        mqtt_step(self->mqtt, true);
}

static void idle(Service *self, double seconds) {
    struct pollfd fds[SESSION_FDS + 1];
    for (int i = 0; i < SESSION_FDS; i++)
        fds[i] = (struct pollfd){.fd = NO_FD};
    wait_for(self, fds, seconds);
}

// False if the recorder cannot be started at all. *is_whole: the source came to a regular end.
static bool run_session(Service *self, bool *is_whole, Error *err) {
    Session *session = &self->session;
    const bool has_opened = session_open(session, &self->setup, err);
    for (bool goes_on = has_opened; goes_on;) {
        if (should_stop(self) || (session->has_started && self->state == STATE_STALLED))
            session_stop(session);
        struct pollfd fds[SESSION_FDS + 1];
        session_prepare(session, fds);
        wait_for(self, fds, INFINITY);
        goes_on = session_step(session, fds);
    }
    *is_whole = session_close(session);
    if (self->saver)
        saver_end_session(self->saver);
    if (has_opened)
        tell_state(self, session->has_timed_out ? STATE_STALLED : STATE_ENDED);
    return has_opened;
}

static void finish(Service *self) {
    const double deadline = clock_seconds() + FINISHING_SECONDS;
    while ((self->command.queue.count || (self->mqtt && mqtt_is_busy(self->mqtt))) &&
           clock_seconds() < deadline)
        idle(self, 0.01);
}

bool service_run(Service *self, Error *err) {
    bool ok = true;
    for (double pause = 0; ok && !should_stop(self);) {
        const double opened_at = clock_seconds();
        bool is_whole;
        ok = run_session(self, &is_whole, err);
        if (ok && self->settings->once) {
            ok = is_whole || should_stop(self) ||
                 FAIL(err, "%s: the source failed", self->settings->name);
            break;
        }
        const bool has_lasted =
            self->session.has_started && clock_seconds() - opened_at >= LASTING_SECONDS;
        pause = has_lasted || pause == 0 ? FIRST_PAUSE_SECONDS : fmin(2 * pause, MAX_PAUSE_SECONDS);
        const double reopens_at = clock_seconds() + pause;
        while (ok && !should_stop(self) && clock_seconds() < reopens_at)
            idle(self, reopens_at - clock_seconds());
    }
    finish(self);
    if (self->output_failed && !interrupt_pending())
        return FAIL(err, "%s", self->output_failure.text);
    return ok;
}
