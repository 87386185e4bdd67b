#include "plot/timeline.h"

#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"
#include "labels/match.h"
#include "stream/reader.h"

typedef struct {
    Timeline *timeline;
    Layer *layer;
    Detector *detector; // for posteriors
    Names clips;
    const char *wanted;
    int chosen;
    int likeness; // of the chosen clip's name to the wanted one
    bool rivalled, reading;
} Loader;

static int add_class(Timeline *timeline, const char *name, Error *err) {
    int index = class_find(&timeline->classes, name);
    return index >= 0 ? index : names_add(&timeline->classes, name, err);
}

static bool add_event(Timeline *timeline, Layer *layer, double onset, double offset,
                      const char *label, Error *err) {
    if (offset < timeline->seconds.low || onset > timeline->seconds.high)
        return true;
    int index = add_class(timeline, label, err);
    if (index < 0 || !RESERVE(layer->events, layer->event_capacity, layer->event_count + 1, err))
        return false;
    layer->events[layer->event_count++] =
        (Detection){.onset = onset, .offset = offset, .label = index};
    return true;
}

static bool take_detection(void *context, const Detection *event, Error *err) {
    const Loader *loader = context;
    return add_event(loader->timeline, loader->layer, event->onset, event->offset,
                     loader->layer->header.classes.items[event->label], err);
}

// 3 for the same name, 2 for the same base name, 1 if just the extensions differ.
static int likeness(const char *name, const char *wanted) {
    const char *a = path_base(name), *b = path_base(wanted);
    size_t stem = path_extension(a) - a;
    if (strcmp(a, b) == 0)
        return 2 + (strcmp(name, wanted) == 0);
    return strncmp(a, b, stem) == 0 && (!b[stem] || b + stem == path_extension(b));
}

static bool take_own_labels(Timeline *timeline, const ClipStart *clip, Error *err) {
    timeline->references.name = "labels in the stream";
    timeline->references.event_count = 0;
    for (const ClipEvent *event = clip->events; event < clip->events + clip->event_count; event++)
        if (!add_event(timeline, &timeline->references, event->onset, event->offset, event->label,
                       err))
            return false;
    return true;
}

static bool start_clip(Loader *loader, const ClipStart *clip, Error *err) {
    int index = names_add(&loader->clips, clip->name, err);
    int alike = loader->wanted ? likeness(clip->name, loader->wanted) : index == 0;
    loader->rivalled |= alike && alike == loader->likeness;
    loader->reading = alike > loader->likeness;
    Timeline *timeline = loader->timeline;
    if (index >= 0 && !timeline->clips.count &&
        !audio_paths_set(&timeline->audio, index, clip->source_path, err))
        return false;
    if (index < 0 || !loader->reading)
        return index >= 0;
    loader->chosen = index;
    loader->likeness = alike;
    loader->rivalled = false;
    loader->layer->frame_count = 0;
    loader->layer->event_count = 0;
    overview_free(&loader->layer->overview);
    return !clip->event_count || take_own_labels(timeline, clip, err);
}

static bool take_frames(Loader *loader, const Record *record, Error *err) {
    Layer *layer = loader->layer;
    for (int f = 0; f < record->frame_count; f++, layer->frame_count++) {
        // One frame more on each side, since a frame may be centred on its time or stretched.
        if (frame_time(&layer->header, layer->frame_count + 2) <= loader->timeline->seconds.low ||
            frame_time(&layer->header, layer->frame_count - 1) >= loader->timeline->seconds.high)
            continue;
        if (!layer->overview.frames)
            layer->first_frame = layer->frame_count;
        if (!overview_add(&layer->overview, record->values + (size_t)f * layer->header.width, err))
            return false;
    }
    return !loader->detector ||
           detector_push(loader->detector, record->values, record->frame_count, err);
}

static bool take_record(Loader *loader, const Record *record, Error *err) {
    Timeline *timeline = loader->timeline;
    if (record->type == RECORD_CLIP_START)
        return start_clip(loader, &record->clip, err);
    timeline->failed += record->failed;
    if (!loader->reading || record->type != RECORD_CLIP_END)
        return !loader->reading || take_frames(loader, record, err);
    if (!timeline->clips.count)
        timeline->duration = record->duration;
    return !loader->detector || detector_end_clip(loader->detector, record->duration, err);
}

static Layer *add_system(Timeline *timeline, Error *err) {
    if (timeline->system_count < SVG_COLOURS)
        return &timeline->systems[timeline->system_count++];
    error_set(err, "more than the limit of %d systems", SVG_COLOURS);
    return NULL;
}

static bool prepare_detector(Loader *loader, Error *err) {
    Header *header = &loader->layer->header;
    double threshold = loader->timeline->threshold;
    bool has_own = header->decisions;
    if (!has_own && !(header->decisions = allocate(header->width, sizeof(Decision), err)))
        return false;
    for (int c = 0; c < header->width; c++) {
        if (!has_own)
            header->decisions[c] = class_settings_default().decision;
        if (!isnan(threshold))
            header->decisions[c].threshold = header->decisions[c].release = threshold;
        if (add_class(loader->timeline, header->classes.items[c], err) < 0)
            return false;
    }
    DetectorSetup setup = {header->decisions,   header->width,          header->hop,
                           header->rate,        .sink = take_detection, .context = loader,
                           .lead = header->lead};
    loader->detector = detector_create(&setup, err);
    return loader->detector;
}

static bool prepare_layer(Loader *loader, const StreamReader *reader, Error *err) {
    const Header *header = stream_header(reader);
    Timeline *timeline = loader->timeline;
    bool posteriors = header->kind == KIND_POSTERIOR;
    if (!posteriors && header->kind != KIND_LOGMEL)
        return FAIL(err, "the stream's kind is %s, not log-mel or posterior",
                    choice_name(KIND_CHOICES, header->kind).text);
    if (!posteriors && timeline->spectrogram.name)
        return FAIL(err, "a second log-mel stream: there is room for one spectrogram");
    Layer *layer = loader->layer = posteriors ? add_system(timeline, err) : &timeline->spectrogram;
    if (!layer)
        return false;
    layer->name = stream_path(reader);
    layer->overview.width = header->width;
    return header_copy(&layer->header, header, err) &&
           (!posteriors || prepare_detector(loader, err));
}

static bool check_choice(const Loader *loader, Error *err) {
    if (loader->rivalled)
        return FAIL(err, "several clips go by \"%s\": give the whole name", loader->wanted);
    if (!loader->likeness && loader->wanted)
        return FAIL(err, "no clip is called \"%s\"", loader->wanted);
    return loader->likeness || FAIL(err, "the stream has no clips");
}

bool timeline_add_stream(Timeline *timeline, char *path, Error *err) {
    StreamReader *reader = stream_open(&path, 1, KIND_ANY, err);
    Loader loader = {timeline, .wanted = timeline->clips.count
                                             ? timeline->clips.items[timeline->clip]
                                             : timeline->wanted};
    bool ok =
        reader && (prepare_layer(&loader, reader, err) || FAIL_IN(err, "%s", stream_path(reader)));
    for (Record record = {0}; ok && record.type != RECORD_END;)
        ok = stream_read(reader, &record, err) && take_record(&loader, &record, err);
    ok = ok && (check_choice(&loader, err) || FAIL_IN(err, "%s", stream_path(reader)));
    if (timeline->clips.count) {
        names_free(&loader.clips);
    } else {
        timeline->clips = loader.clips;
        timeline->clip = loader.chosen;
    }
    detector_free(loader.detector);
    stream_close(reader);
    return ok;
}

static bool add_matching_events(Timeline *timeline, Layer *layer, const Labels *labels,
                                const int *matches, Error *err) {
    bool named = layer != &timeline->references; // an event list leaves out clips without events
    for (int i = 0; i < labels->clips.names.count; i++)
        named |= matches[i] == timeline->clip;
    for (const Event *event = labels->events; event < labels->events + labels->count; event++)
        if (matches[event->clip] == timeline->clip &&
            !add_event(timeline, layer, event->onset, event->offset,
                       labels->classes.names.items[event->label], err))
            return false;
    return named || FAIL(err, "%s: no row is about clip \"%s\"", labels->path,
                         timeline->clips.items[timeline->clip]);
}

bool timeline_add_events(Timeline *timeline, const char *path, bool references, Error *err) {
    Layer *layer = references ? &timeline->references : add_system(timeline, err);
    if (!layer)
        return false;
    layer->name = path;
    layer->event_count = 0;
    Labels labels;
    bool ok = labels_read(&labels, path, references ? LABELS_STRONG : LABELS_DETECTIONS,
                          &timeline->label_options, err);
    labels.audio = &timeline->audio;
    int *matches = ok ? labels_match_clips(&labels, &timeline->clips, err) : NULL;
    ok = matches && add_matching_events(timeline, layer, &labels, matches, err);
    free(matches);
    labels_free(&labels);
    return ok;
}

static void layer_free(Layer *layer) {
    header_free(&layer->header);
    overview_free(&layer->overview);
    free(layer->events);
}

void timeline_free(Timeline *timeline) {
    for (int i = 0; i < timeline->system_count; i++)
        layer_free(&timeline->systems[i]);
    layer_free(&timeline->spectrogram);
    layer_free(&timeline->references);
    names_free(&timeline->clips);
    audio_paths_free(&timeline->audio);
    names_free(&timeline->classes);
}
