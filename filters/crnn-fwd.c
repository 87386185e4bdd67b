// Log-mel frames to frame posteriors and clip tags.
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "cli/process.h"
#include "kernel/variant.h"
#include "modelfile/causal.h"
#include "nn/predictor.h"
#include "post/peak_hold.h"
#include "stream/reader.h"
#include "stream/writer.h"

enum { EMIT_POSTERIOR, EMIT_EMBEDDING };
static const double USUAL_LOOK_AHEAD = 0.8, USUAL_HOLD = 3;

typedef struct {
    bool on;
    double look_ahead, hold; // negative unless the user gave them; look_ahead is settled later
} Live;

typedef struct {
    StreamWriter *writer;
    int width;
    bool holds;
    float *peaks, *ratios; // [width]
} Output;

static bool write_record(void *context, const Record *record, Error *err) {
    Output *out = context;
    const size_t frame_bytes = out->width * sizeof(float);
    if (record->type == RECORD_CLIP_START)
        memset(out->peaks, 0, frame_bytes);
    if (record->type != RECORD_FRAMES || !out->holds)
        return stream_write(out->writer, record, err);
    float *held = allocate(record->frame_count, frame_bytes, err);
    if (!held)
        return false;
    memcpy(held, record->values, record->frame_count * frame_bytes);
    hold_peaks(held, record->frame_count, out->width, out->ratios, out->peaks);
    bool ok = stream_write_frames(out->writer, held, record->frame_count, err);
    free(held);
    return ok;
}

static bool copy_records(Predictor *predictor, StreamReader *reader, Error *err) {
    Record record;
    do {
        if (!stream_read(reader, &record, err) || !predictor_take(predictor, &record, err))
            return false;
    } while (record.type != RECORD_END);
    return stream_complete(record.failed, err);
}

static bool settle_live(const Ensemble *ensemble, StreamReader *reader, Live *live, Error *err) {
    const Model *model = ensemble->models[0];
    const Header *header = stream_header(reader);
    // A causal model's live scores are its offline ones, so any live input gets them at once.
    live->on |= model->causal ? header->live : header_asks_live(header);
    if (live->on)
        stream_make_live(reader);
    for (int i = 0; model->causal && live->look_ahead >= 0 && i < ensemble->count; i++)
        if (model_look_ahead(ensemble->models[i]) > live->look_ahead)
            return FAIL(err, "--look-ahead: the model is causal, and always looks %g s ahead",
                        model_look_ahead(ensemble->models[i]));
    if (live->look_ahead < 0)
        live->look_ahead = USUAL_LOOK_AHEAD;
    return true;
}

// A causal model's scores are held offline too, so that they are the same as live.
static double hold_ratio(const Ensemble *ensemble, const Live *live, int class) {
    const Model *model = ensemble->models[0];
    // A tagger's live scores do not waver.
    if (!(live->on || model->causal) || ensemble->options.embedding || model->patch_step)
        return 1;
    if (live->hold >= 0)
        return live->hold;
    if (!model->causal)
        return USUAL_HOLD;
    const Profile *profile = profiles_find(&model->profiles, HOLD_PROFILE);
    const Smoothing *smoothing = profile ? &profile->classes[class].smoothing : NULL;
    return smoothing && smoothing->method == SMOOTH_HOLD ? smoothing->box_ratio : 1;
}

static bool filter(const Ensemble *ensemble, StreamReader *reader, const Live *live, Pool *pool,
                   Error *err) {
    if (!predictor_check_input(ensemble, stream_header(reader), err))
        return FAIL_IN(err, "%s", stream_path(reader));
    Output out = {.width = ensemble->width};
    if (!(out.peaks = allocate(out.width, 2 * sizeof(float), err)))
        return false;
    out.ratios = out.peaks + out.width;
    for (int c = 0; c < out.width; c++) {
        out.ratios[c] = (float)hold_ratio(ensemble, live, c);
        out.holds |= out.ratios[c] > 1;
    }
    Predictor *predictor =
        predictor_create(ensemble, stream_header(reader), live->on ? &live->look_ahead : NULL, pool,
                         write_record, &out, err);
    if (predictor)
        out.writer = stream_create(STDOUT_FILENO, predictor_header(predictor), err);
    bool ok = out.writer && copy_records(predictor, reader, err);
    predictor_free(predictor);
    stream_writer_free(out.writer);
    free(out.peaks);
    return ok;
}

int main(int argc, char **argv) {
    TextList models = {.items = {"mpr.bin"}};
    EnsembleOptions scoring = {PRECISION_OF_MODEL, POOLING_AS_TRAINED, .temperature = 1};
    int emit = EMIT_POSTERIOR, threads = usable_cores();
    Live live = {.look_ahead = -1, .hold = -1};
    const Option options[] = {
        OPTION_TEXTS('m', "model", "MODEL", &models,
                     "the model; repeat it for an ensemble (default: mpr.bin)"),
        OPTION_CHOICE(0, "precision", PRECISION_CHOICES, &scoring.precision,
                      "fast multiplies integers where the CPU can (default: as the model says)"),
        OPTION_FLAG(0, "live", &live.on, "give frames as they come, not a window at a time"),
        OPTION_REAL(0, "look-ahead", "SECONDS", &live.look_ahead, 0, 60,
                    "the longest that a live frame waits (default: 0.8, or a causal model's own)"),
        OPTION_REAL(
            0, "hold", "RATIO", &live.hold, 1, 100,
            "a live score keeps its peak until it is this much lower (default: 3, or a causal model's own)"),
        OPTION_CHOICE(0, "emit", "posterior|embedding", &emit,
                      "what to write (default: posterior)"),
        OPTION_REAL(0, "temperature", "T", &scoring.temperature, 0.01, 100,
                    "divide the logits by this (default: 1)"),
        OPTION_CHOICE(0, "pooling", POOLING_CHOICES, &scoring.pooling,
                      "how frames are pooled into tags (default: as trained)"),
        OPTION_THREADS(&threads),
        {0},
    };
    Command command = {"crnn-fwd", "[option ...] [stream ...]",
                       "Turns log-mel frames into frame posteriors and clip tags.",
                       .options = options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    scoring.embedding = emit == EMIT_EMBEDDING;
    if (scoring.embedding && models.count > 1)
        return report_usage("--emit embedding takes one model");

    process_use_huge_pages();
    // The models load first, while the stage before is still starting.
    Error err;
    Pool *pool = NULL;
    Ensemble *ensemble = NULL;
    StreamReader *reader = NULL;
    if (stream_check_output(STDOUT_FILENO, &err) && variant_from_environment(&err))
        pool = pool_create(threads, &err);
    if (pool)
        ensemble = ensemble_load(&models, &scoring, pool, &err);
    if (ensemble)
        reader = stream_open(command.operands, command.operand_count, KIND_LOGMEL, &err);
    const bool needs_live =
        reader && (live.look_ahead >= 0 || (live.hold >= 0 && !ensemble->models[0]->causal));
    bool ok = reader && settle_live(ensemble, reader, &live, &err);
    const bool is_misused = ok && needs_live && !live.on;
    ok = ok && !is_misused && filter(ensemble, reader, &live, pool, &err);
    stream_close(reader);
    ensemble_free(ensemble);
    pool_free(pool);
    if (is_misused)
        return report_usage("--look-ahead and --hold need --live, here or in wav2mel");
    return ok ? EXIT_SUCCESS : report_failure(&err);
}
