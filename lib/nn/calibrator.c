#include "nn/calibrator.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/gemm.h"
#include "modelfile/calibration.h"
#include "nn/predictor.h"

typedef struct {
    int64_t unsure;
    double squares, largest;
} Difference;

typedef struct {
    Model *model;
    const Header *header;
    Pool *pool;
    Record **records; // the whole stream
    size_t record_count, record_capacity;
    float *exact; // every frame's scores in fp32
    size_t score_count, score_capacity, compared;
    Difference difference; // of the last run at reduced precision
    bool without_int8[MAX_NODES];
} Calibrator;

static bool read_records(Calibrator *self, StreamReader *reader, double *seconds, Error *err) {
    Record record;
    size_t bytes = 0;
    do {
        if (!stream_read(reader, &record, err))
            return false;
        bytes += sizeof record + record_value_count(&record, self->header->width) * sizeof(float);
        if (bytes > MAX_CALIBRATION_BYTES)
            return FAIL(err, "%s: more than %d MiB of features; a sample of some minutes is enough",
                        stream_path(reader), MAX_CALIBRATION_BYTES >> 20);
        if (!RESERVE(self->records, self->record_capacity, self->record_count + 1, err))
            return false;
        if (!(self->records[self->record_count++] =
                  record_clone(&record, self->header->width, err)))
            return false;
        *seconds += record.type == RECORD_CLIP_END ? record.duration : 0;
    } while (record.type != RECORD_END);
    return stream_complete(record.failed, err);
}

static size_t scores_in(const Calibrator *self, const Record *record) {
    return record->type == RECORD_FRAMES ? record_value_count(record, self->model->classes.count)
                                         : 0;
}

static bool keep_scores(void *context, const Record *record, Error *err) {
    Calibrator *self = context;
    const size_t count = scores_in(self, record);
    if (!RESERVE(self->exact, self->score_capacity, self->score_count + count, err))
        return false;
    for (size_t i = 0; i < count; i++)
        self->exact[self->score_count++] = record->values[i];
    return true;
}

static bool compare_scores(void *context, const Record *record, Error *err) {
    (void)err;
    Calibrator *self = context;
    Difference *difference = &self->difference;
    for (size_t i = 0; i < scores_in(self, record); i++) {
        const double exact = self->exact[self->compared++], fast = record->values[i];
        difference->largest = fmax(difference->largest, fabs(fast - exact));
        if (fmax(exact, fast) >= SURE_MARGIN && fmin(exact, fast) <= 1 - SURE_MARGIN) {
            difference->unsure++;
            difference->squares += (fast - exact) * (fast - exact);
        }
    }
    return true;
}

static bool score_all(Calibrator *self, int precision, RecordSink *sink, Error *err) {
    const EnsembleOptions options = {precision, POOLING_AS_TRAINED, .temperature = 1};
    Predictor *predictor = NULL;
    Ensemble *ensemble =
        ensemble_create((const Model *[]){self->model}, 1, &options, self->pool, err);
    if (ensemble && predictor_check_input(ensemble, self->header, err))
        predictor = predictor_create(ensemble, self->header, NULL, self->pool, sink, self, err);
    bool ok = predictor;
    for (size_t i = 0; ok && i < self->record_count; i++)
        ok = predictor_take(predictor, self->records[i], err);
    predictor_free(predictor);
    ensemble_free(ensemble);
    return ok;
}

static bool has_matrix(const Node *node) {
    return !node->training_only &&
           (node->op == OP_CONV || node->op == OP_DENSE || node->op == OP_GRU);
}

static bool withhold_int8(Model *model, const bool *nodes, Error *err) {
    calibration_drop(model);
    for (int i = 0; i < model->node_count; i++)
        if (nodes[i] && has_matrix(&model->nodes[i]) &&
            names_add(&model->calibration.without_int8, model->nodes[i].name, err) < 0)
            return false;
    return true;
}

static bool measure(Calibrator *self, const bool *without_int8, double *error, Error *err) {
    self->compared = 0;
    self->difference = (Difference){0};
    if (!withhold_int8(self->model, without_int8, err) ||
        !score_all(self, PRECISION_FAST, compare_scores, err))
        return false;
    *error = sqrt(self->difference.squares / (double)MAX(self->difference.unsure, 1));
    return true;
}

// errors[node] is the error with int8 in that node alone, or 0 if the node does not take int8.
static bool measure_nodes(Calibrator *self, double *errors, Error *err) {
    bool others[MAX_NODES];
    double without_any;
    memset(others, true, sizeof others);
    if (!measure(self, others, &without_any, err))
        return false;
    for (int i = 0; i < self->model->node_count; i++) {
        if (self->without_int8[i] || !has_matrix(&self->model->nodes[i]))
            continue;
        others[i] = false;
        if (!measure(self, others, &errors[i], err))
            return false;
        others[i] = true;
        if (errors[i] == without_any)
            errors[i] = 0;
    }
    return true;
}

// Brings the active variant's error within the tolerance, the most sensitive node first.
static bool fit_variant(Calibrator *self, double tolerance, CalibrationReport *report, Error *err) {
    double error, errors[MAX_NODES] = {0};
    if (!measure(self, self->without_int8, &error, err))
        return false;
    if (self->difference.unsure < MIN_UNSURE_SCORES)
        return FAIL(err,
                    "only %" PRId64 " scores lie between %g and %g, and the check needs %d; "
                    "give more audio with the model's classes in it",
                    self->difference.unsure, SURE_MARGIN, 1 - SURE_MARGIN, MIN_UNSURE_SCORES);
    if (error > tolerance && dtype_supported(DTYPE_INT8) && !measure_nodes(self, errors, err))
        return false;
    while (error > tolerance) {
        int worst = 0;
        for (int i = 1; i < self->model->node_count; i++)
            worst = errors[i] > errors[worst] ? i : worst;
        if (errors[worst] == 0)
            return FAIL(err,
                        "even without int8, scores differ from fp32's by %.2g RMS, which is above "
                        "the tolerance of %g",
                        error, tolerance);
        errors[worst] = 0;
        self->without_int8[worst] = true;
        if (!measure(self, self->without_int8, &error, err))
            return false;
    }
    report->error = fmax(report->error, error);
    report->largest = fmax(report->largest, self->difference.largest);
    report->unsure = MAX(report->unsure, self->difference.unsure);
    return true;
}

static bool has_reduced_precision(void) {
    return dtype_supported(DTYPE_INT8) || dtype_supported(DTYPE_INT16);
}

bool calibrate_model(Model *model, StreamReader *reader, double tolerance, Pool *pool,
                     CalibrationReport *report, Error *err) {
    const Variant widest = variant_active();
    Calibrator self = {model, stream_header(reader), .pool = pool};
    bool ok = false;
    *report = (CalibrationReport){.tried_int8 = dtype_supported(DTYPE_INT8)};
    memset(self.without_int8, !report->tried_int8, sizeof self.without_int8);
    if (!has_reduced_precision())
        return FAIL(err, "this CPU's kernels have no reduced precision to check");
    if (!read_records(&self, reader, &report->seconds, err))
        goto done;
    if (!score_all(&self, PRECISION_FP32, keep_scores, err))
        goto done;
    for (int variant = (int)widest; variant >= 0; variant--)
        if (variant_use((Variant)variant) && has_reduced_precision() &&
            !fit_variant(&self, tolerance, report, err))
            goto done;
    ok = withhold_int8(model, self.without_int8, err);
done:
    if (ok)
        calibration_grant(model, report->error);
    else
        calibration_drop(model);
    variant_use(widest);
    for (size_t i = 0; i < self.record_count; i++)
        free(self.records[i]);
    free(self.records);
    free(self.exact);
    return ok;
}
