#include "audio/samples.h"

#include <pthread.h>
#include <soxr.h>
#include <string.h>

#include "base/memory.h"

enum { RESAMPLED_BLOCK = 8192 };

bool samples_append(Samples *self, const float *values, size_t count, Error *err) {
    if (!count)
        return true;
    if (!RESERVE(self->values, self->capacity, self->count + count, err))
        return false;
    if (values)
        memcpy(self->values + self->count, values, count * sizeof *values);
    else
        memset(self->values + self->count, 0, count * sizeof *values);
    self->count += count;
    return true;
}

void samples_free(Samples *self) {
    free(self->values);
    *self = (Samples){0};
}

bool resampler_start(Resampler *self, int from_rate, int to_rate, Error *err) {
    // libsoxr sets up tables that all resamplers share without a lock.
    static pthread_mutex_t creation = PTHREAD_MUTEX_INITIALIZER;
    resampler_stop(self);
    if (from_rate == to_rate)
        return true;
    soxr_error_t failure;
    soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
    pthread_mutex_lock(&creation);
    self->soxr = soxr_create(from_rate, to_rate, 1, &failure, NULL, &quality, NULL);
    pthread_mutex_unlock(&creation);
    return !failure || FAIL(err, "cannot resample %d to %d Hz: %s", from_rate, to_rate, failure);
}

bool resampler_feed(Resampler *self, const float *values, size_t count, Samples *out, Error *err) {
    if (!self->soxr)
        return samples_append(out, values, count, err);
    for (size_t used, made = RESAMPLED_BLOCK; count || made == RESAMPLED_BLOCK || (made && !values);
         count -= used) {
        if (!RESERVE(out->values, out->capacity, out->count + RESAMPLED_BLOCK, err))
            return false;
        soxr_error_t failure = soxr_process(self->soxr, values, count, &used,
                                            out->values + out->count, RESAMPLED_BLOCK, &made);
        if (failure)
            return FAIL(err, "cannot resample: %s", failure);
        out->count += made;
        if (values)
            values += used;
    }
    return true;
}

void resampler_stop(Resampler *self) {
    if (self->soxr)
        soxr_delete(self->soxr);
    self->soxr = NULL;
}
