#include "service/saver.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "audio/bytes.h"
#include "base/file.h"
#include "base/memory.h"
#include "labels/clock.h"
#include "review/class_folder.h"
#include "review/cut_file.h"
#include "review/cut_names.h"

// In seconds. An event's offset may be told up to PATIENCE after the last of it that is saved.
enum { CONTEXT = 1, MAX_LENGTH = 10, PATIENCE = 10, HISTORY = 40, SAMPLE_BYTES = 2 };

typedef struct {
    char *class;
    double onset, offset; // the offset is no more than MAX_LENGTH after the onset
    double time;          // of the onset, on the clock
    bool is_open;
} Pending;

struct Saver {
    const ListenSettings *settings;
    int rate;
    SavedSink *sink;
    void *context;
    char prefix[MAX_SOURCE_NAME + 2]; // of this source's files
    uint8_t *ring;                    // the last HISTORY seconds
    int64_t ring_bytes, heard_bytes;
    Pending *pending;
    size_t count, capacity;
    int64_t stored_bytes; // at most; files that the user has moved still count until the next look
};

typedef struct {
    char *path;
    struct timespec written;
    int64_t size;
} StoredFile;

// Whether `file`, from the folder on, is one of ours that still lies where it was written. One that
// has been moved is a person's verdict, and is neither counted nor deleted.
static bool is_unreviewed(const Saver *self, const char *file) {
    const char *name = path_base(file);
    const size_t prefix = strlen(self->prefix), time = strlen("20240501T063000");
    if (name == file || strncmp(name, self->prefix, prefix) != 0 ||
        strspn(name + prefix, "0123456789T") != time)
        return false;
    CutPlace place;
    const char *class = cut_name_read(name + prefix + time, &place);
    char folder[NAME_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s", (int)(name - 1 - file), file);
    return class && cut_name_has_class(class, folder);
}

static int compare_ages(const void *left, const void *right) {
    const struct timespec a = ((const StoredFile *)left)->written,
                          b = ((const StoredFile *)right)->written;
    return a.tv_sec != b.tv_sec ? (a.tv_sec > b.tv_sec) - (a.tv_sec < b.tv_sec)
                                : (int)(a.tv_nsec - b.tv_nsec);
}

// Counts the stored bytes. If they are more than `limit`, deletes the oldest files, and a twentieth
// more so that the next few need no look at the folder.
static bool prune(Saver *self, int64_t limit, Error *err) {
    Names names = {0};
    bool ok = folder_walk(self->settings->save, &names, err);
    StoredFile *files = ok ? allocate(names.count, sizeof *files, err) : NULL;
    size_t count = 0;
    int64_t total = 0;
    for (int i = 0; files && i < names.count; i++) {
        struct stat status;
        char *path = is_unreviewed(self, names.items[i])
                         ? format_text(err, "%s/%s", self->settings->save, names.items[i])
                         : NULL;
        if (path && stat(path, &status) == 0) {
            files[count++] = (StoredFile){path, status.st_mtim, status.st_size};
            total += status.st_size;
        } else {
            free(path);
        }
    }
    if (count)
        qsort(files, count, sizeof *files, compare_ages);
    const int64_t target = total > limit ? limit - limit / 20 : limit;
    for (size_t i = 0; i < count; i++) {
        if (total > target && unlink(files[i].path) == 0)
            total -= files[i].size;
        free(files[i].path);
    }
    ok = files &&
         (total <= limit || FAIL(err, "%s: no room within save-limit", self->settings->save));
    self->stored_bytes = ok ? total : INT64_MAX / 2;
    free(files);
    names_free(&names);
    return ok;
}

static bool make_room(Saver *self, int64_t size, Error *err) {
    const int64_t limit = (int64_t)(self->settings->save_megabytes * 1e6) - size;
    if (limit < 0)
        return FAIL(err, "an event's audio is larger than save-limit");
    if (self->stored_bytes > limit && !prune(self, limit, err))
        return false;
    self->stored_bytes += size;
    return true;
}

static char *path_of(const Saver *self, const Pending *event, Error *err) {
    const time_t seconds = (time_t)event->time;
    struct tm parts;
    char stem[MAX_SOURCE_NAME + 32] = "", time[20] = "";
    if (gmtime_r(&seconds, &parts))
        strftime(time, sizeof time, "%Y%m%dT%H%M%S", &parts);
    snprintf(stem, sizeof stem, "%s%s.wav", self->prefix, time);
    // crnn-learn validates on whole recordings, so each ten minutes of a source count as one.
    const uint32_t id =
        (uint32_t)XXH64(self->prefix, strlen(self->prefix), (uint64_t)seconds / 600);
    char *folder = class_to_folder(event->class, err);
    char *name =
        folder ? cut_name(stem, (CutPlace){id, event->onset, event->offset}, folder, err) : NULL;
    char *path = name ? format_text(err, "%s/%s/%s", self->settings->save, folder, name) : NULL;
    free(folder);
    free(name);
    return path;
}

// crnn-learn takes the event to be in the middle, so both sides get the same context.
static bool save(Saver *self, const Pending *event, Error *err) {
    enum { WAVE_HEADER_BYTES = 44 };
    const int64_t heard = self->heard_bytes / SAMPLE_BYTES;
    const int64_t end = MIN(llround((event->offset + CONTEXT) * self->rate), heard);
    const int64_t context = MAX(end - llround(event->offset * self->rate), 0);
    const int64_t first = MAX(llround(event->onset * self->rate) - context, 0);
    if (first * SAMPLE_BYTES < self->heard_bytes - self->ring_bytes)
        return FAIL(err, "an event was found too late to save its audio");
    if (end <= first)
        return true;
    const int count = (int)(end - first);
    float *samples = allocate_floats((size_t)count, err);
    for (int i = 0; samples && i < count; i++)
        samples[i] =
            (int16_t)read_number(self->ring + (first + i) * SAMPLE_BYTES % self->ring_bytes,
                                 SAMPLE_BYTES, false) *
            0x1p-15f;
    char *path = samples ? path_of(self, event, err) : NULL;
    bool ok = path && make_room(self, WAVE_HEADER_BYTES + (int64_t)count * SAMPLE_BYTES, err) &&
              cut_file_write(
                  path, &(Excerpt){.samples = samples, .count = count, .rate = self->rate}, err);
    file_roles_clear(); // which would otherwise remember every file, for months
    if (ok)
        self->sink(self->context, event->class, path);
    free(path);
    free(samples);
    return ok;
}

static void save_due(Saver *self, double heard_seconds) {
    for (size_t i = 0; i < self->count;) {
        const Pending event = self->pending[i];
        if (heard_seconds < event.offset + (event.is_open ? PATIENCE : CONTEXT)) {
            i++;
            continue;
        }
        memmove(self->pending + i, self->pending + i + 1, (--self->count - i) * sizeof event);
        Error err;
        if (!save(self, &event, &err))
            report("%s", err.text);
        free(event.class);
    }
}

static double heard_seconds(const Saver *self) {
    return (double)self->heard_bytes / SAMPLE_BYTES / self->rate;
}

void saver_hear(Saver *self, const char *bytes, size_t size) {
    while (size) {
        const size_t at = (size_t)(self->heard_bytes % self->ring_bytes);
        const size_t part = MIN(size, (size_t)self->ring_bytes - at);
        memcpy(self->ring + at, bytes, part);
        self->heard_bytes += (int64_t)part;
        bytes += part;
        size -= part;
    }
    save_due(self, heard_seconds(self));
}

void saver_take(Saver *self, const Notice *notice) {
    Error err;
    const char *class = notice_text(notice, "event_label");
    const double onset = notice_number(notice, "onset");
    if (notice->type == NOTICE_ONSET) {
        Pending event = {copy_text(class, &err), onset, onset + MAX_LENGTH,
                         clock_parse(notice_text(notice, "onset_time")), true};
        if (event.class && RESERVE(self->pending, self->capacity, self->count + 1, &err)) {
            self->pending[self->count++] = event;
        } else {
            report("%s", err.text);
            free(event.class);
        }
    } else if (notice->type == NOTICE_OFFSET) {
        for (size_t i = 0; i < self->count; i++) {
            Pending *event = &self->pending[i];
            if (event->onset != onset || strcmp(event->class, class) != 0)
                continue;
            event->offset = fmin(event->offset, notice_number(notice, "offset"));
            event->is_open = false;
        }
    }
}

void saver_end_session(Saver *self) {
    for (size_t i = 0; i < self->count; i++)
        self->pending[i].offset = fmin(self->pending[i].offset, heard_seconds(self));
    save_due(self, INFINITY);
    self->heard_bytes = 0;
}

Saver *saver_create(const ListenSettings *settings, int rate, SavedSink *sink, void *context,
                    Error *err) {
    Saver *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (Saver){settings,
                    rate,
                    sink,
                    context,
                    .ring_bytes = (int64_t)HISTORY * rate * SAMPLE_BYTES,
                    .stored_bytes = INT64_MAX / 2};
    self->ring = allocate((size_t)self->ring_bytes, 1, err);
    // Characters that cut_name would escape could make the name too long for it.
    snprintf(self->prefix, sizeof self->prefix, "%s_", settings->name);
    for (char *at = self->prefix; *at; at++)
        if (!(*at & 0x80) && !isalnum((unsigned char)*at) && (*at != '-' || at == self->prefix))
            *at = '_';
    char *counter_folder = format_text(err, "%s/" COUNTER_FOLDER "/", settings->save);
    bool ok = self->ring && counter_folder && make_parents(counter_folder, err);
    if (ok && access(settings->save, W_OK) != 0)
        ok = FAIL_ERRNO(err, settings->save);
    free(counter_folder);
    if (ok)
        return self;
    saver_free(self);
    return NULL;
}

void saver_free(Saver *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->count; i++)
        free(self->pending[i].class);
    free(self->pending);
    free(self->ring);
    free(self);
}
