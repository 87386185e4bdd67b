#include "mix/series.h"

#include <errno.h>
#include <sndfile.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/ordered_queue.h"
#include "base/progress.h"
#include "labels/fields.h"
#include "labels/tags.h"
#include "mix/scene_table.h"
#include "stream/writer.h"

enum { STRONG, WEAK, DURATIONS, TABLE_COUNT };

typedef struct {
    Scene scene;
    char *name;
    bool ok;
    Error failure;
} Job;

typedef struct {
    const Series *series;
    const Bank *bank;
    const MixSettings *settings;
    Composer **composers; // per thread
    Job *jobs;
    StreamWriter *writer;
    SceneTable tables[TABLE_COUNT]; // open if they have a stream
} Run;

static bool encode_wave(int fd, const Scene *scene, int rate, const char *path, Error *err) {
    SF_INFO info = {.samplerate = rate, .channels = 1, .format = SF_FORMAT_WAV | SF_FORMAT_PCM_16};
    SNDFILE *file = sf_open_fd(fd, SFM_WRITE, &info, false);
    bool ok = file;
    short block[16384];
    for (int done = 0, count; ok && done < scene->length; done += count) {
        count = MIN(scene->length - done, (int)COUNT_OF(block));
        for (int i = 0; i < count; i++)
            block[i] = (short)(scene->samples[done + i] * 0x1p15f);
        ok = sf_write_short(file, block, count) == count;
    }
    if (!ok)
        error_set(err, "%s: %s", path, sf_strerror(file));
    return (!file || sf_close(file) == 0 || FAIL_ERRNO(err, path)) && ok;
}

static bool write_wave(const Run *run, const Job *job, Error *err) {
    OutputFile file;
    char *path = format_text(err, "%s/%s", run->series->folder, job->name);
    bool ok = path && output_open(&file, path, err);
    if (ok && !(ok = encode_wave(fileno(file.stream), &job->scene, run->settings->rate, path, err)))
        output_discard(&file);
    free(path);
    return ok && output_commit(&file, err);
}

static bool write_clip(const Run *run, const Job *job, Error *err) {
    const Scene *scene = &job->scene;
    Record start = {.type = RECORD_CLIP_START,
                    .clip = {.name = job->name,
                             .has_index = run->series->count == 0,
                             .index = scene->index,
                             .has_events = true,
                             .events = scene->events,
                             .event_count = scene->event_count,
                             .domain = run->series->domain}};
    Record end = {.type = RECORD_CLIP_END,
                  .duration = (double)scene->length / run->settings->rate,
                  .whole = true};
    return stream_write(run->writer, &start, err) &&
           stream_write_frames(run->writer, scene->samples, scene->length, err) &&
           stream_write(run->writer, &end, err);
}

static void put_strong_rows(FILE *out, const Job *job) {
    for (int i = 0; i < MAX(job->scene.event_count, 1); i++) {
        tsv_put(out, job->name);
        if (job->scene.event_count) {
            fprintf(out, "\t%.3f\t%.3f\t", job->scene.events[i].onset, job->scene.events[i].offset);
            tsv_put(out, job->scene.events[i].label);
        } else {
            fputs("\t\t\t", out);
        }
        fputc('\n', out);
    }
}

static bool put_weak_row(FILE *out, const Job *job, Error *err) {
    Names classes = {0};
    bool ok = true;
    for (int i = 0; ok && i < job->scene.event_count; i++)
        ok = names_add(&classes, job->scene.events[i].label, err) >= 0;
    char *tags = ok ? tags_join((const char *const *)classes.items, classes.count, err) : NULL;
    names_free(&classes);
    if (!tags)
        return false;
    tsv_put(out, job->name);
    fputc('\t', out);
    tsv_put(out, tags);
    fputc('\n', out);
    free(tags);
    return true;
}

static void work(void *context, int slot, int thread) {
    Run *run = context;
    Job *job = &run->jobs[slot];
    Composer **composer = &run->composers[thread];
    Error *err = &job->failure;
    free(job->name);
    job->name = series_name(run->series, job->scene.index, err);
    job->ok = job->name &&
              (*composer || (*composer = composer_create(run->bank, run->settings, err))) &&
              compose(*composer, &job->scene, err);
}

static bool deliver(void *context, int slot, Error *err) {
    const Run *run = context;
    const Job *job = &run->jobs[slot];
    if (!job->ok)
        return FAIL(err, "%s", job->failure.text);
    if (run->tables[STRONG].stream)
        put_strong_rows(run->tables[STRONG].stream, job);
    if (run->writer)
        return write_clip(run, job, err);
    progress_show("soundscape-mix: scene %lld of %lld", job->scene.index - run->series->start + 1,
                  run->series->count);
    tsv_put(run->tables[DURATIONS].stream, job->name);
    fprintf(run->tables[DURATIONS].stream, "\t%.6f\n",
            (double)job->scene.length / run->settings->rate);
    return put_weak_row(run->tables[WEAK].stream, job, err) && write_wave(run, job, err);
}

static bool open_tables(Run *run, Error *err) {
    static const char *const names[] = {"strong.tsv", "weak.tsv", "durations.tsv"};
    static const char *const headings[] = {"filename\tonset\toffset\tevent_label",
                                           "filename\tevent_labels", "filename\tduration"};
    const Series *series = run->series;
    for (int i = 0; i < TABLE_COUNT; i++) {
        bool named = i == STRONG && series->strong_path;
        if (!named && !series->folder)
            continue;
        char *path = named ? copy_text(series->strong_path, err)
                           : format_text(err, "%s/%s", series->folder, names[i]);
        bool ok = path && scene_table_open(&run->tables[i], path, headings[i], series, err);
        free(path);
        if (!ok)
            return false;
    }
    return true;
}

// A scene's file may not replace a sound of the bank.
static bool note_bank(const Bank *bank, Error *err) {
    const Names lists[] = {bank->foreground.paths, bank->background.paths, bank->distractors.paths};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (!inputs_note(lists[i].items, lists[i].count, err))
            return false;
    return true;
}

static bool open_outputs(Run *run, Error *err) {
    const char *folder = run->series->folder;
    Header header = {.kind = KIND_AUDIO,
                     .width = 1,
                     .hop = 1,
                     .rate = run->settings->rate,
                     .classes = run->bank->classes};
    if (folder && mkdir(folder, 0777) && errno != EEXIST)
        return FAIL_ERRNO(err, folder);
    if (!folder && !output_reserve("-", FILE_GENERATED, err))
        return false;
    if ((folder || run->series->strong_path) && !note_bank(run->bank, err))
        return false;
    return open_tables(run, err) &&
           (folder || (run->writer = stream_create(run->series->fd, &header, err)));
}

static bool close_outputs(Run *run, bool ok, Error *err) {
    for (int i = 0; i < TABLE_COUNT; i++) {
        if (run->tables[i].stream && ok)
            ok = scene_table_commit(&run->tables[i], err);
        scene_table_free(&run->tables[i]);
    }
    ok = ok && (!run->writer || stream_write(run->writer, &(Record){.type = RECORD_END}, err));
    stream_writer_free(run->writer);
    return ok;
}

static bool compose_all(Run *run, int slots, Error *err) {
    const Series *series = run->series;
    OrderedQueue *queue = ordered_queue_create(series->threads, slots, work, deliver, run, err);
    bool ok = queue;
    for (long long done = 0; ok && (!series->count || done < series->count); done++) {
        int slot = ordered_queue_claim(queue, err);
        if ((ok = slot >= 0)) {
            run->jobs[slot].scene.index = series->start + done;
            ordered_queue_submit(queue);
        }
    }
    ok = ok && ordered_queue_drain(queue, err);
    ordered_queue_free(queue);
    progress_clear();
    return ok;
}

char *series_name(const Series *series, long long index, Error *err) {
    return format_text(err, "%s%06lld.wav", series->prefix, index);
}

bool series_write(const Series *series, const Bank *bank, const MixSettings *settings, Error *err) {
    int slots = 2 * series->threads - 1;
    Run run = {.series = series, .bank = bank, .settings = settings};
    bool ok = (run.composers = allocate((size_t)series->threads, sizeof(Composer *), err)) &&
              (run.jobs = allocate((size_t)slots, sizeof *run.jobs, err)) &&
              open_outputs(&run, err) && compose_all(&run, slots, err);
    for (int i = 0; run.jobs && i < slots; i++) {
        scene_free(&run.jobs[i].scene);
        free(run.jobs[i].name);
    }
    for (int i = 0; run.composers && i < series->threads; i++)
        composer_free(run.composers[i]);
    free(run.jobs);
    free(run.composers);
    return close_outputs(&run, ok, err);
}
