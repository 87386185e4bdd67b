// Tags are pooled over the half of a window that a frame lies in, and the half before. So a whole
// window's are those of training, and a clip's last frames have more than themselves to go by.
#include "nn/streamer.h"

#include <string.h>

#include "base/memory.h"
#include "kernel/channels.h"
#include "modelfile/causal.h"
#include "nn/carry.h"
#include "nn/scaling.h"
#include "nn/tagging.h"

typedef struct {
    Chunk chunk;
    int filling; // frames of silence after the chunk's own
    int rows;
    Carry **carries;           // per model
    float *scores, *attention; // [model][max_rows][width]
} Slot;

struct Streamer {
    const Ensemble *ensemble;
    bool live;
    int reach, max_rows, half_window, threads, slot_count;
    ChunkPass **passes; // [thread][model]
    Carry **carries;    // [slot][model]: no more clips than slots are under way
    Slot *slots;

    // The clip being planned.
    int64_t clips, chunks, frames;

    // The clip being delivered.
    int64_t delivered;
    TagSum *sums; // [the half before, this half][model][width]
    float *tags;  // [width]
    float *means; // [a window's rows][width]: the ensemble's scores that wait for their tags
    int waiting;
};

static bool allocate_parts(Streamer *self, int frames, Error *err) {
    const Ensemble *ensemble = self->ensemble;
    const size_t count = ensemble->count, width = ensemble->width;
    if (!(self->passes = allocate(self->threads * count, sizeof(ChunkPass *), err)) ||
        !(self->carries = allocate(self->slot_count * count, sizeof(Carry *), err)) ||
        !(self->slots = allocate(self->slot_count, sizeof(Slot), err)) ||
        !(self->sums = allocate(2 * count * width, sizeof(TagSum), err)) ||
        !(self->tags = allocate_floats(width, err)) ||
        !(self->means = allocate_floats(2 * width * self->half_window, err)))
        return false;
    for (size_t i = 0; i < self->threads * count; i++)
        if (!(self->passes[i] = chunk_pass_create(ensemble->networks[i % count], self->reach,
                                                  MAX(frames, ensemble->stride), err)))
            return false;
    for (Slot *slot = self->slots; slot < self->slots + self->slot_count; slot++)
        if (!(slot->scores = allocate_floats(count * self->max_rows * width, err)) ||
            !(slot->attention = allocate_floats(count * self->max_rows * width, err)))
            return false;
    return true;
}

Streamer *streamer_create(const Ensemble *ensemble, int frames, bool live, int threads, int slots,
                          Error *err) {
    Streamer *self = allocate(1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (Streamer){ensemble, live, .threads = threads, .slot_count = slots};
    for (int i = 0; i < ensemble->count; i++)
        self->reach = MAX(self->reach, model_reach(ensemble->models[i]));
    self->max_rows = chunk_rows(ensemble->stride, self->reach, frames);
    self->half_window = CEIL_DIV(ensemble->models[0]->window / ensemble->stride, 2);
    if (allocate_parts(self, frames, err))
        return self;
    streamer_free(self);
    return NULL;
}

void streamer_free(Streamer *self) {
    if (!self)
        return;
    for (int i = 0; self->passes && i < self->threads * self->ensemble->count; i++)
        chunk_pass_free(self->passes[i]);
    for (int i = 0; self->carries && i < self->slot_count * self->ensemble->count; i++)
        carry_free(self->carries[i]);
    for (int i = 0; self->slots && i < self->slot_count; i++) {
        free(self->slots[i].scores);
        free(self->slots[i].attention);
    }
    free(self->passes);
    free(self->carries);
    free(self->slots);
    free(self->sums);
    free(self->tags);
    free(self->means);
    free(self);
}

bool streamer_plan(Streamer *self, int index, int frames, bool is_last, Error *err) {
    const Ensemble *ensemble = self->ensemble;
    Slot *slot = &self->slots[index];
    slot->carries = self->carries + self->clips % self->slot_count * ensemble->count;
    for (int i = 0; self->chunks == 0 && i < ensemble->count; i++) {
        if (!slot->carries[i] &&
            !(slot->carries[i] = carry_create(ensemble->networks[i], self->reach, err)))
            return false;
        carry_reset(slot->carries[i]);
    }
    self->frames += frames;
    // A clip that is shorter than one output frame is filled up to that.
    slot->filling = is_last ? (int)MAX(ensemble->stride - self->frames, 0) : 0;
    slot->chunk = (Chunk){self->chunks++, frames + slot->filling, is_last};
    if (is_last) {
        self->clips++;
        self->chunks = self->frames = 0;
    }
    return true;
}

static size_t row_offset(const Streamer *self, int model, int row) {
    return ((size_t)model * self->max_rows + row) * self->ensemble->width;
}

void streamer_score(Streamer *self, int index, int thread, const float *logmel) {
    const Ensemble *ensemble = self->ensemble;
    Slot *slot = &self->slots[index];
    for (int i = 0; i < ensemble->count; i++) {
        const Model *model = ensemble->models[i];
        const size_t count = (size_t)slot->chunk.frames * model->front_end.bands;
        const size_t given = count - (size_t)slot->filling * model->front_end.bands;
        ChunkPass *pass = self->passes[thread * ensemble->count + i];
        float *input = memcpy(chunk_pass_input(pass), logmel, given * sizeof(float));
        for (size_t at = given; at < count; at++)
            input[at] = frontend_silence(&model->front_end);
        scale_window(&model->scaling, input, count, input);

        const int output = ensemble_output(ensemble, model);
        float *outputs[OUTPUT_COUNT] = {[OUTPUT_ATTENTION] =
                                            slot->attention + row_offset(self, i, 0)};
        float *scores = outputs[output] = slot->scores + row_offset(self, i, 0);
        slot->rows = chunk_pass_forward(pass, slot->carries[i], slot->chunk, outputs);
        if (output == OUTPUT_FRAMES)
            posteriors_from_logits(scores, (size_t)slot->rows * ensemble->width,
                                   (float)ensemble->options.temperature, scores);
    }
}

// Adds a row of the chunk to the scores that wait, and to the sums of its half of a window.
static void take_row(Streamer *self, const Slot *slot, int row) {
    const Ensemble *ensemble = self->ensemble;
    const ChannelKernels *kernels = KERNELS(channel_kernels);
    const size_t width = ensemble->width, half = ensemble->count * width;
    if (self->delivered++ % self->half_window == 0) {
        memcpy(self->sums, self->sums + half, half * sizeof(TagSum));
        memset(self->sums + half, 0, half * sizeof(TagSum));
    }
    float *mean = memset(self->means + self->waiting++ * width, 0, width * sizeof(float));
    for (int i = 0; i < ensemble->count; i++) {
        const size_t at = row_offset(self, i, row);
        const Tagging frame = {ensemble_pooling(ensemble, ensemble->models[i]), 1, (int)width,
                               slot->scores + at, slot->attention + at};
        tagging_add(&frame, self->sums + half + i * width);
        kernels->add(frame.posteriors, width, mean);
    }
    kernels->rescale(mean, width, 0, 1.0f / (float)ensemble->count, mean);
}

static bool deliver_waiting(Streamer *self, RecordSink *sink, void *context, Error *err) {
    const int count = self->ensemble->count, width = self->ensemble->width, rows = self->waiting;
    for (int c = 0; c < width; c++) {
        self->tags[c] = 0;
        for (int i = 0; i < count; i++)
            self->tags[c] +=
                tag_of_sums(self->sums[i * width + c], self->sums[(count + i) * width + c]);
        self->tags[c] /= (float)count;
    }
    self->waiting = 0;
    return deliver_scores(self->ensemble, self->tags, self->means, rows, sink, context, err);
}

bool streamer_deliver(Streamer *self, int index, RecordSink *sink, void *context, Error *err) {
    const Ensemble *ensemble = self->ensemble;
    const Slot *slot = &self->slots[index];
    if (ensemble->options.embedding)
        return !slot->rows ||
               deliver_scores(ensemble, NULL, slot->scores, slot->rows, sink, context, err);
    if (slot->chunk.number == 0) {
        self->delivered = 0;
        memset(self->sums, 0, sizeof(TagSum) * 2 * ensemble->count * ensemble->width);
    }
    for (int row = 0; row < slot->rows; row++) {
        take_row(self, slot, row);
        if ((self->live || self->waiting == 2 * self->half_window) &&
            !deliver_waiting(self, sink, context, err))
            return false;
    }
    return !slot->chunk.is_last || !self->waiting || deliver_waiting(self, sink, context, err);
}
