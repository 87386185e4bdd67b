#include "service/mqtt.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/progress.h"
#include "service/topics.h"
#include "stream/status.h"

enum { MAX_WAITING_EVENTS = 1000, PUBLISH_SECONDS = 20, MAX_PAUSE_SECONDS = 16 };

struct Mqtt {
    const ListenSettings *settings;
    const Names *classes;
    bool *active;     // per class
    ChoiceName state; // of the source; empty until it is known
    char *folder, *link, *credentials;
    JobQueue queue;
    pid_t holder; // of the last will
    LineReader holder_lines;
    bool is_connected;
    double pause, restarts_at;
    Error complaint; // the holder's, since it was last connected
};

// mosquitto_pub reads a password from its command line, or from $XDG_CONFIG_HOME/mosquitto_pub.
// That file is made a link to a pipe, so that no disk holds the password either.
static bool prepare_credentials(Mqtt *self, Error *err) {
    const MqttSettings *mqtt = &self->settings->mqtt;
    const char *parent = getenv("XDG_RUNTIME_DIR");
    if (!parent || access(parent, W_OK) != 0)
        parent = getenv("TMPDIR");
    if (!(self->folder = format_text(err, "%s/sedpipe-XXXXXX", parent ? parent : "/tmp")))
        return false;
    if (!mkdtemp(self->folder))
        return FAIL_ERRNO(err, self->folder);
    if (!(self->link = format_text(err, "%s/mosquitto_pub", self->folder)))
        return false;
    if (symlink("/dev/fd/3", self->link) != 0)
        return FAIL_ERRNO(err, self->link);
    self->credentials =
        mqtt->password ? format_text(err, "-P %s\n", mqtt->password) : copy_text("", err);
    return self->credentials;
}

static void add_client(const Mqtt *self, Program *program) {
    const MqttSettings *mqtt = &self->settings->mqtt;
    WORDS_ADD_ALL(&program->arguments, "mosquitto_pub", "-h", mqtt->host, "-p");
    words_add(&program->arguments, "%d", mqtt->port ? mqtt->port : mqtt->ca_file ? 8883 : 1883);
    if (mqtt->user)
        WORDS_ADD_ALL(&program->arguments, "-u", mqtt->user);
    if (mqtt->ca_file)
        WORDS_ADD_ALL(&program->arguments, "--cafile", mqtt->ca_file);
    words_add(&program->variables, "XDG_CONFIG_HOME=%s", self->folder);
    program->secret = self->credentials;
    program->outlasts_stop = true;
}

static void publish(Mqtt *self, const char *topic, const char *message, bool retains) {
    Job job = {.is_replaceable = retains};
    add_client(self, &job.program);
    WORDS_ADD_ALL(&job.program.arguments, "-q", "1", "-t", topic, "-m", message);
    if (retains)
        words_add(&job.program.arguments, "-r");
    job_queue_add(&self->queue, job);
}

static void publish_class(Mqtt *self, int class) {
    publish(self, topic_of_class(self->settings, self->classes->items[class]).text,
            self->active[class] ? "ON" : "OFF", true);
}

static void publish_state(Mqtt *self) {
    if (*self->state.text)
        publish(self, topic_of_source(self->settings, "source").text, self->state.text, true);
}

static void publish_discovery(Mqtt *self, const char *class) {
    Error err;
    Topic topic;
    char *message = discovery_message(self->settings, class, &topic, &err);
    if (message)
        publish(self, topic.text, message, true);
    else
        report("MQTT: %s", err.text);
    free(message);
}

// The broker may have forgotten everything. Changes that it missed are past, and only the present
// states go out, before "online" so that no stale one is believed.
static void announce(Mqtt *self) {
    job_queue_drop_replaceable(&self->queue);
    const bool discovers = strcmp(self->settings->mqtt.discovery, "none") != 0;
    for (int c = 0; c < self->classes->count; c++) {
        if (discovers)
            publish_discovery(self, self->classes->items[c]);
        publish_class(self, c);
    }
    if (discovers)
        publish_discovery(self, NULL);
    publish_state(self);
    publish(self, topic_of_source(self->settings, "availability").text, "online", true);
}

// Its debugging lines tell of connections. stdbuf makes it write them as they happen.
static bool start_holder(Mqtt *self, Error *err) {
    const Topic availability = topic_of_source(self->settings, "availability");
    Program program = {0};
    WORDS_ADD_ALL(&program.arguments, "stdbuf", "-oL");
    add_client(self, &program);
    WORDS_ADD_ALL(&program.arguments, "-d", "-l", "-k", "30", "-i", source_id(self->settings).text,
                  "-t", availability.text, "--will-topic", availability.text, "--will-payload",
                  "offline", "--will-qos", "1", "--will-retain");
    int ends[2] = {NO_FD, NO_FD};
    if (pipe_open(ends, err))
        self->holder = child_start(&program, NO_FD, ends[1], ends[1], err);
    program_free(&program);
    close_fd(&ends[1]);
    if (!self->holder)
        close_fd(&ends[0]);
    self->holder_lines = (LineReader){.fd = ends[0]};
    return self->holder;
}

static bool check_installed(Error *err) {
    Program program = {0};
    WORDS_ADD_ALL(&program.arguments, "mosquitto_pub", "--help");
    pid_t child = child_start(&program, NO_FD, NO_FD, NO_FD, err);
    program_free(&program);
    if (!child)
        return FAIL(err, "%s; on Debian: apt-get install mosquitto-clients", err->text);
    child_wait(&child);
    return true;
}

Mqtt *mqtt_create(const ListenSettings *settings, const Names *classes, Error *err) {
    Mqtt *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    self->settings = settings;
    self->classes = classes;
    self->queue = (JobQueue){"MQTT messages", MAX_WAITING_EVENTS + 2 * (size_t)classes->count,
                             PUBLISH_SECONDS, .retries = true};
    self->holder_lines.fd = NO_FD;
    self->active = allocate(classes->count, sizeof *self->active, err);
    if (self->active && check_installed(err) && prepare_credentials(self, err))
        return self;
    mqtt_free(self);
    return NULL;
}

static void set_active(Mqtt *self, int class, bool active) {
    if (class < 0 || self->active[class] == active)
        return;
    self->active[class] = active;
    publish_class(self, class);
}

void mqtt_take(Mqtt *self, const Notice *notice) {
    int state;
    if (notice->type == NOTICE_ONSET || notice->type == NOTICE_OFFSET) {
        set_active(self, names_find(self->classes, notice_text(notice, "event_label")),
                   notice->type == NOTICE_ONSET);
    } else if (parse_choice(notice_text(notice, "state"), SOURCE_STATE_CHOICES, &state,
                            &(Error){0})) {
        for (int c = 0; state == STATE_ENDED && c < self->classes->count; c++)
            set_active(self, c, false); // a filter that was killed sends no offsets
        self->state = choice_name(SOURCE_STATE_CHOICES, state);
        publish_state(self);
    }
    publish(self, topic_of_source(self->settings, "events").text, notice->line, false);
}

int mqtt_fd(const Mqtt *self) {
    return self->holder_lines.fd;
}

// Each cause is told once, however often we try.
static void complain(Mqtt *self, const char *cause) {
    if (strstr(self->complaint.text, cause))
        return;
    report("MQTT: %s: %s", self->settings->mqtt.host, cause);
    error_set(&self->complaint, "%s\n%s", cause, self->complaint.text);
}

static void take_holder_line(void *context, char *line) {
    Mqtt *self = context;
    if (strstr(line, " received CONNACK (0)")) {
        report("MQTT: connected to %s", self->settings->mqtt.host);
        self->is_connected = true;
        self->pause = 0;
        self->complaint = (Error){""};
        announce(self);
    } else if (*line && strncmp(line, "Client ", strlen("Client ")) != 0) {
        complain(self, line);
    }
}

static void end_holder(Mqtt *self) {
    child_kill(self->holder);
    child_wait(&self->holder);
    close_fd(&self->holder_lines.fd);
    self->is_connected = false;
    self->pause = fmin(fmax(2 * self->pause, 1), MAX_PAUSE_SECONDS);
    self->restarts_at = clock_seconds() + self->pause;
}

double mqtt_step(Mqtt *self, bool is_readable) {
    Error err;
    if (is_readable)
        line_reader_read(&self->holder_lines, take_holder_line, self);
    if (self->holder && self->holder_lines.fd == NO_FD)
        end_holder(self);
    if (!self->holder && clock_seconds() >= self->restarts_at && !start_holder(self, &err)) {
        complain(self, err.text);
        end_holder(self);
    }
    return self->is_connected || self->queue.child ? job_queue_step(&self->queue) : INFINITY;
}

bool mqtt_is_busy(const Mqtt *self) {
    const bool is_connecting = self->holder && !*self->complaint.text;
    return self->queue.count && !self->queue.is_failing && (self->is_connected || is_connecting);
}

void mqtt_free(Mqtt *self) {
    if (!self)
        return;
    job_queue_free(&self->queue);
    end_holder(self);
    if (self->link) {
        unlink(self->link);
        rmdir(self->folder);
    }
    free(self->link);
    free(self->folder);
    free(self->credentials);
    free(self->active);
    free(self);
}
