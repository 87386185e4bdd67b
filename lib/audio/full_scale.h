// Finds the full scale of samples whose header does not tell it: floats that were stored at the
// scale of integers, and 24-bit integers in slots of 4 bytes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What the floats of a file have shown so far. Zero-initialise it.
typedef struct {
    int64_t non_zero;
    int64_t above[4]; // counts of magnitudes above 2, 2^8, 2^17 and 2^25
    bool has_fractions;
    int bits; // full scale is 2^bits: 0, 15, 23 or 31. It never falls.
} FloatScale;

void float_scale_observe(FloatScale *scale, const float *values, int count);
// Whether so much sound has been seen at full scale 1 that no more need be observed.
bool float_scale_is_settled(const FloatScale *scale);

typedef enum {
    SLOT_UNKNOWN, // the low bytes have been zero so far
    SLOT_HIGH,    // the sample fills the high bytes
    SLOT_LOW,     // it fills the low three, as ALSA has it; the fourth is 0 or the sign
} SlotLayout;

// What `count` more slots show, after those that showed `layout`.
SlotLayout slots_find_layout(const void *slots, int count, SlotLayout layout);
// `values` holds `count` slots as int32_t, and gets their samples. *layout carries over.
void slots_to_floats(float *values, int count, SlotLayout *layout);
