#include "stream/frontend.h"

#include "stream/settings.h"

const Field FRONT_END_FIELDS[] = {
    {"rate", FIELD_INT, offsetof(FrontEnd, rate), 1000, 768000, NULL},
    {"fft", FIELD_INT, offsetof(FrontEnd, fft), 2, 65536, NULL},
    {"hop", FIELD_INT, offsetof(FrontEnd, hop), 1, 65536, NULL},
    {"window", FIELD_CHOICE, offsetof(FrontEnd, window), 0, 0, WINDOW_CHOICES},
    {"periodic", FIELD_BOOL, offsetof(FrontEnd, periodic), 0, 0, NULL},
    {"bands", FIELD_INT, offsetof(FrontEnd, bands), 1, 1024, NULL},
    {"low_hz", FIELD_REAL, offsetof(FrontEnd, low_hz), 0, 384000, NULL},
    {"high_hz", FIELD_REAL, offsetof(FrontEnd, high_hz), 0, 384000, NULL},
    {"power", FIELD_INT, offsetof(FrontEnd, power), 1, 2, NULL},
    {"floor_db", FIELD_REAL, offsetof(FrontEnd, floor_db), -300, 300, NULL},
    {"ceiling_db", FIELD_REAL, offsetof(FrontEnd, ceiling_db), -300, 300, NULL},
    {0},
};

FrontEnd frontend_preset(int preset) {
    FrontEnd front_end = {.rate = 16000,
                          .fft = 2048,
                          .hop = 256,
                          .window = WINDOW_HAMMING,
                          .bands = 128,
                          .high_hz = 8000,
                          .power = 1,
                          .floor_db = -50,
                          .ceiling_db = 80};
    if (preset == PRESET_DACRNN) {
        front_end.rate = 44100;
        front_end.fft = 5646;
        front_end.hop = 707;
        front_end.window = WINDOW_HANN;
        front_end.periodic = true;
        front_end.high_hz = 22050;
    }
    return front_end;
}

bool frontend_check(const FrontEnd *front_end, Error *err) {
    if (!fields_check(FRONT_END_FIELDS, front_end, err))
        return false;
    if (front_end->high_hz > front_end->rate / 2.0)
        return FAIL(err, "high_hz: %g is above half the rate of %d", front_end->high_hz,
                    front_end->rate);
    if (front_end->low_hz >= front_end->high_hz)
        return FAIL(err, "low_hz: %g is not below high_hz, %g", front_end->low_hz,
                    front_end->high_hz);
    if (front_end->floor_db >= front_end->ceiling_db)
        return FAIL(err, "floor_db: %g is not below ceiling_db, %g", front_end->floor_db,
                    front_end->ceiling_db);
    return true;
}

bool frontend_match(const FrontEnd *got, const FrontEnd *wanted, Error *err) {
    return fields_match(FRONT_END_FIELDS, got, wanted, err) || FAIL_IN(err, "wrong front end");
}
