#include "train/clip.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/memory.h"
#include "train/recipe.h"

// In frames: a time that rounding has moved off a frame's edge still counts as on it.
static const double EDGE_TOLERANCE = 1e-6;

void clip_free(Clip *clip) {
    free(clip->events);
    free(clip->soft.values);
    for (int i = 0; i < MAX_EXTRA_MODELS; i++)
        free(clip->extras[i].values);
    free(clip->blocks);
    free(clip->values);
    *clip = (Clip){0};
}

bool clip_take_labels(Clip *clip, const ClipStart *start, LabelIndex *label_index, void *context,
                      Error *err) {
    clip->kind = start->has_events ? DATA_STRONG : start->has_tags ? DATA_WEAK : DATA_UNLABELLED;
    clip->domain = start->domain;
    clip->event_count = start->has_events ? start->event_count
                        : start->has_tags ? start->tag_count
                                          : 0;
    free(clip->events);
    if (!(clip->events = allocate(clip->event_count, sizeof(Event), err)))
        return false;
    for (int i = 0; i < clip->event_count; i++) {
        ClipEvent given =
            start->has_events ? start->events[i] : (ClipEvent){.label = start->tags[i]};
        clip->events[i] =
            (Event){given.onset, given.offset, 0, label_index(context, given.label, err)};
        if (clip->events[i].label < 0)
            return FAIL_IN(err, "clip \"%s\"", start->name);
    }
    return true;
}

// Frame by frame, so that the hash does not depend on how a stream was cut into records.
void clip_add_frames(Clip *clip, const float *values, int frames, int bands) {
    for (size_t frame = 0; frame < (size_t)frames; frame++)
        clip->hash = XXH64(values + frame * bands, bands * sizeof(float), clip->hash);
    clip->frames += frames;
}

static uint64_t hash_scores(const SoftLabels *soft, uint64_t seed) {
    if (!soft->values)
        return seed;
    int timing[] = {soft->hop, soft->rate, soft->lead};
    return XXH64(soft->values, soft->frames * soft->classes * sizeof(float),
                 XXH64(timing, sizeof timing, seed));
}

uint64_t clip_fingerprint(const Clip *clip, uint64_t seed) {
    uint64_t facts[] = {clip->hash, clip->kind, clip->domain};
    seed = hash_scores(&clip->soft, seed);
    for (int i = 0; i < MAX_EXTRA_MODELS; i++)
        seed = hash_scores(&clip->extras[i], seed);
    return XXH64(clip->events, clip->event_count * sizeof(Event), XXH64(facts, sizeof facts, seed));
}

static void ask_for(int fd, off_t offset, size_t size) {
#ifdef POSIX_FADV_WILLNEED
    posix_fadvise(fd, offset, (off_t)size, POSIX_FADV_WILLNEED);
#else
    (void)fd, (void)offset, (void)size;
#endif
}

// With `out` NULL, it only asks the system to fetch them.
static bool read_blocks(const Clip *clip, int fd, int64_t first, int64_t end, size_t frame_bytes,
                        char *out, Error *err) {
    size_t low = 0;
    for (size_t high = clip->block_count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(clip->blocks[middle].first_frame <= first ? &low : &high) = middle;
    }
    for (const Block *block = clip->blocks + low; first < end; block++) {
        bool last = block + 1 == clip->blocks + clip->block_count;
        int64_t stop = last ? end : MIN(end, block[1].first_frame);
        size_t size = (size_t)(stop - first) * frame_bytes;
        off_t offset = block->offset + (first - block->first_frame) * (off_t)frame_bytes;
        first = stop;
        if (!out) {
            ask_for(fd, offset, size);
            continue;
        }
        ssize_t got = pread(fd, out, size, offset);
        if (got < 0)
            return FAIL_ERRNO(err, clip->file->name);
        if ((size_t)got < size)
            return FAIL(err, "%s: it was cut short during the run", clip->file->name);
        out += size;
    }
    return true;
}

static bool unchanged(const FeatureFile *file, int fd, Error *err) {
    struct stat now;
    return (fstat(fd, &now) == 0 && now.st_ino == file->info.st_ino &&
            now.st_size == file->info.st_size && now.st_mtime == file->info.st_mtime) ||
           FAIL(err, "%s: it has changed during the run", file->name);
}

bool clip_read(const Clip *clip, int64_t first, int frames, int bands, float *out, Error *err) {
    size_t frame_bytes = bands * sizeof(float);
    const FeatureFile *file = clip->file;
    if (!file) {
        memcpy(out, clip->values + first * bands, frames * frame_bytes);
        return true;
    }
    if (file->fd >= 0)
        return read_blocks(clip, file->fd, first, first + frames, frame_bytes, (char *)out, err);
    int fd = open(file->name, O_RDONLY);
    if (fd < 0)
        return FAIL_ERRNO(err, file->name);
    bool ok = unchanged(file, fd, err) &&
              read_blocks(clip, fd, first, first + frames, frame_bytes, (char *)out, err);
    close(fd);
    return ok;
}

void clip_read_ahead(const Clip *clip, int64_t first, const Geometry *geometry) {
    Error unused; // the read proper meets any fault again
    int frames = (int)MIN(clip->frames - first, geometry->window);
    if (clip->file)
        clip_read(clip, first, frames, geometry->front_end->bands, NULL, &unused);
}

// An event covers every output frame that it touches.
static void mark_event(const Event *event, double start, const Geometry *geometry,
                       Example *example) {
    double period = output_period(geometry);
    double first = fmax(0, floor((event->onset - start) / period + EDGE_TOLERANCE));
    double end = fmin(example->outputs, ceil((event->offset - start) / period - EDGE_TOLERANCE));
    if (first >= end)
        return;
    example->tags[event->label] = 1;
    for (size_t frame = (size_t)first; frame < (size_t)end; frame++) {
        size_t at = frame * geometry->classes + event->label;
        example->labels[at] = example->hard[at] = 1;
    }
}

// An output frame takes the mean of the scores over its time, and a tag is its class's highest
// frame. The last scores hold to the end of the crop.
static void mark_soft_labels(const SoftLabels *soft, double start, const Geometry *geometry,
                             Example *example) {
    const Header timing = {.hop = soft->hop, .rate = soft->rate, .lead = soft->lead};
    double period = output_period(geometry);
    size_t classes = geometry->classes;
    int64_t last = soft->frames - 1;
    int64_t source = (int64_t)fmax(0, (start * soft->rate - soft->lead) / soft->hop - 1);
    source = MIN(source, last);
    for (size_t frame = 0; frame < (size_t)example->outputs; frame++) {
        float *labels = example->labels + frame * classes;
        double from = start + (double)frame * period, end = from + period;
        for (;; source++) {
            double to = source < last ? fmin(end, frame_time(&timing, source + 1)) : end;
            float share = (float)(fmax(0, to - from) / period);
            for (size_t c = 0; c < classes; c++)
                labels[c] = fminf(1, labels[c] + share * soft->values[source * classes + c]);
            from = fmax(from, to);
            if (to >= end)
                break;
        }
        for (size_t c = 0; c < classes; c++)
            example->tags[c] = fmaxf(example->tags[c], labels[c]);
    }
    example->has_edges = false;
}

bool clip_crop(const Clip *clip, int kind, int64_t first, const Geometry *geometry,
               Example *example, Error *err) {
    int frames = (int)MIN(clip->frames - first, geometry->window);
    example->frames = frames;
    example->outputs = 0; // so that padding clears every label
    example_pad(geometry, example, geometry->window);
    memset(example->tags, 0, geometry->classes * sizeof(float));
    example->outputs = output_count(geometry, frames);
    example->label_weight = example->has_edges = kind == DATA_STRONG;
    example->tag_weight = kind != DATA_UNLABELLED;
    example->real =
        clip->domain == DOMAIN_UNKNOWN ? clip->kind != DATA_STRONG : clip->domain == DOMAIN_REAL;

    double start = (double)first * geometry->front_end->hop / geometry->front_end->rate;
    example->extras = clip->extras;
    for (int frame = 0; frame < example->outputs; frame++)
        example->times[frame] = start + (frame + 0.5) * output_period(geometry);
    if (clip->soft.values)
        mark_soft_labels(&clip->soft, start, geometry, example);
    for (int i = 0; i < clip->event_count; i++) {
        if (kind == DATA_STRONG)
            mark_event(&clip->events[i], start, geometry, example);
        else if (kind == DATA_WEAK)
            example->tags[clip->events[i].label] = 1;
    }
    return clip_read(clip, first, frames, geometry->front_end->bands, example->features, err);
}
