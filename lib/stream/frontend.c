#include "stream/frontend.h"

#include <math.h>

#include "stream/settings.h"

const Field FRONT_END_FIELDS[] = {
    {"rate", FIELD_INT, offsetof(FrontEnd, rate), 1000, 768000, NULL},
    {"fft", FIELD_INT, offsetof(FrontEnd, fft), 2, 65536, NULL},
    {"hop", FIELD_INT, offsetof(FrontEnd, hop), 1, 65536, NULL},
    {"window", FIELD_CHOICE, offsetof(FrontEnd, window), 0, 0, WINDOW_CHOICES},
    {"periodic", FIELD_BOOL, offsetof(FrontEnd, periodic), 0, 0, NULL},
    {"bands", FIELD_INT, offsetof(FrontEnd, bands), 1, MAX_BANDS, NULL},
    {"low_hz", FIELD_REAL, offsetof(FrontEnd, low_hz), 0, 384000, NULL},
    {"high_hz", FIELD_REAL, offsetof(FrontEnd, high_hz), 0, 384000, NULL},
    {"power", FIELD_INT, offsetof(FrontEnd, power), 1, 2, NULL},
    {"floor_db", FIELD_REAL, offsetof(FrontEnd, floor_db), -300, 300, NULL},
    {"ceiling_db", FIELD_REAL, offsetof(FrontEnd, ceiling_db), -300, 300, NULL},
    {0},
};

const Field FRONT_END_OPTIONAL_FIELDS[] = {
    {"window_length", FIELD_INT, offsetof(FrontEnd, window_length), 0, 65536, NULL},
    {"uncentred", FIELD_BOOL, offsetof(FrontEnd, uncentred), 0, 0, NULL},
    {"patch", FIELD_INT, offsetof(FrontEnd, patch), 0, 65536, NULL},
    {"patch_hop", FIELD_INT, offsetof(FrontEnd, patch_hop), 0, 65536, NULL},
    {"preemphasis", FIELD_REAL, offsetof(FrontEnd, preemphasis), 0, 1, NULL},
    {"mel_bank", FIELD_CHOICE, offsetof(FrontEnd, mel_bank), 0, 0, MEL_BANK_CHOICES},
    {"logarithm", FIELD_CHOICE, offsetof(FrontEnd, logarithm), 0, 0, LOGARITHM_CHOICES},
    {"log_epsilon", FIELD_REAL, offsetof(FrontEnd, log_epsilon), 0, 1000, NULL},
    {"log_offset", FIELD_REAL, offsetof(FrontEnd, log_offset), -1000, 1000, NULL},
    {"log_scale", FIELD_REAL, offsetof(FrontEnd, log_scale), 0, 1000, NULL},
    {0},
};

static bool check_frames(const FrontEnd *front_end, Error *err) {
    if (front_end->window_length >= front_end->fft)
        return FAIL(err, "window_length: %d is not below fft, %d", front_end->window_length,
                    front_end->fft);
    if (front_end->patch && !front_end->uncentred)
        return FAIL(err, "patch: only uncentred frames are filled to whole patches");
    if (front_end->patch_hop > front_end->patch || (front_end->patch && !front_end->patch_hop))
        return FAIL(err, "patch_hop: %d is not within 1 to patch, %d", front_end->patch_hop,
                    front_end->patch);
    return true;
}

static bool check_logarithm(const FrontEnd *front_end, Error *err) {
    if (front_end->logarithm == LOGARITHM_DB) {
        if (front_end->log_epsilon != 0 || front_end->log_offset != 0 || front_end->log_scale != 0)
            return FAIL(err, "log_epsilon, log_offset and log_scale need the logarithm ln");
        if (front_end->floor_db >= front_end->ceiling_db)
            return FAIL(err, "floor_db: %g is not below ceiling_db, %g", front_end->floor_db,
                        front_end->ceiling_db);
        return true;
    }
    if (front_end->floor_db != 0 || front_end->ceiling_db != 0)
        return FAIL(err, "floor_db and ceiling_db need the logarithm db");
    if (front_end->log_epsilon < 1e-30)
        return FAIL(err, "log_epsilon: %g is below 1e-30", front_end->log_epsilon);
    return front_end->log_scale > 0 || FAIL(err, "log_scale: must be above 0");
}

bool frontend_check(const FrontEnd *front_end, Error *err) {
    if (!fields_check(FRONT_END_FIELDS, front_end, err) ||
        !fields_check(FRONT_END_OPTIONAL_FIELDS, front_end, err))
        return false;
    if (front_end->high_hz > front_end->rate / 2.0)
        return FAIL(err, "high_hz: %g is above half the rate of %d", front_end->high_hz,
                    front_end->rate);
    if (front_end->low_hz >= front_end->high_hz)
        return FAIL(err, "low_hz: %g is not below high_hz, %g", front_end->low_hz,
                    front_end->high_hz);
    return check_frames(front_end, err) && check_logarithm(front_end, err);
}

bool frontend_match(const FrontEnd *got, const FrontEnd *wanted, Error *err) {
    if (fields_match(FRONT_END_FIELDS, got, wanted, err) &&
        fields_match(FRONT_END_OPTIONAL_FIELDS, got, wanted, err))
        return true;
    return FAIL_IN(err, "wrong front end");
}

bool frontend_has_options(const FrontEnd *front_end) {
    Error difference;
    return !fields_match(FRONT_END_OPTIONAL_FIELDS, front_end, &(FrontEnd){0}, &difference);
}

float frontend_silence(const FrontEnd *front_end) {
    if (front_end->logarithm == LOGARITHM_DB)
        return (float)front_end->floor_db;
    return (float)((log(front_end->log_epsilon) + front_end->log_offset) * front_end->log_scale);
}

double frontend_value_per_db(const FrontEnd *front_end) {
    if (front_end->logarithm == LOGARITHM_DB)
        return 1;
    return M_LN10 / 20 * front_end->power * front_end->log_scale;
}

FrameSpan frontend_span(const FrontEnd *front_end, int64_t first, int64_t count) {
    int64_t start = first * front_end->hop - frontend_lead(front_end);
    int64_t end = start + (count - 1) * front_end->hop + frontend_window_length(front_end);
    return (FrameSpan){(double)start / front_end->rate, (double)end / front_end->rate};
}
