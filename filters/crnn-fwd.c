// Log-mel frames to frame posteriors and clip tags.
#include <stdlib.h>
#include <unistd.h>

#include "kernel/variant.h"
#include "nn/predictor.h"
#include "stream/reader.h"
#include "stream/writer.h"

enum { EMIT_POSTERIOR, EMIT_EMBEDDING };

static bool filter(Predictor *predictor, StreamReader *reader, Error *err) {
    Record record;
    do {
        if (!stream_read(reader, &record, err) || !predictor_take(predictor, &record, err))
            return false;
    } while (record.type != RECORD_END);
    return stream_complete(record.failed, err);
}

int main(int argc, char **argv) {
    TextList models = {.items = {"mpr.bin"}};
    EnsembleOptions scoring = {.pooling = POOLING_AS_TRAINED, .temperature = 1};
    int emit = EMIT_POSTERIOR, threads = usable_cores();
    bool is_live = false;
    Live live = {.look_ahead = 0.8, .hold = 3};
    const Option options[] = {
        OPTION_TEXTS('m', "model", "MODEL", &models, "repeat for an ensemble (default: mpr.bin)"),
        OPTION_CHOICE(0, "precision", PRECISION_CHOICES, &scoring.precision,
                      "fast uses bf16 or integers where the CPU has them (default: fp32)"),
        OPTION_FLAG(0, "live", &is_live, "give frames as they come, not a window at a time"),
        OPTION_REAL(0, "look-ahead", "SECONDS", &live.look_ahead, 0, 60,
                    "the longest that a live frame waits (default: 0.8)"),
        OPTION_REAL(0, "hold", "RATIO", &live.hold, 1, 100,
                    "a live score keeps its peak until it is this much lower (default: 3)"),
        OPTION_CHOICE(0, "emit", "posterior|embedding", &emit,
                      "what to write (default: posterior)"),
        OPTION_REAL(0, "temperature", "T", &scoring.temperature, 0.01, 100,
                    "divide the logits by this (default: 1)"),
        OPTION_CHOICE(0, "pooling", POOLING_CHOICES, &scoring.pooling,
                      "from frames to tags (default: as trained)"),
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
    if ((command_has(&command, "look-ahead") || command_has(&command, "hold")) && !is_live)
        return report_usage("--look-ahead and --hold need --live");

    // The models load first, while the stage before is still starting.
    Error err;
    Pool *pool = NULL;
    Ensemble *ensemble = NULL;
    StreamReader *reader = NULL;
    Predictor *predictor = NULL;
    bool ok = stream_check_output(STDOUT_FILENO, &err) && variant_from_environment(&err) &&
              (pool = pool_create(threads, &err)) &&
              (ensemble = ensemble_load(&models, &scoring, pool, &err)) &&
              (reader = stream_open(command.operands, command.operand_count, KIND_LOGMEL, &err)) &&
              (predictor_check_input(ensemble, stream_header(reader), &err) ||
               FAIL_IN(&err, "%s", stream_path(reader))) &&
              (predictor = predictor_create(ensemble, stream_header(reader), is_live ? &live : NULL,
                                            pool, STDOUT_FILENO, &err)) &&
              filter(predictor, reader, &err);
    predictor_free(predictor);
    stream_close(reader);
    ensemble_free(ensemble);
    pool_free(pool);
    return ok ? EXIT_SUCCESS : report_failure(&err);
}
