#include "audio/full_scale.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/signal.h"

enum {
    SETTLING_SAMPLES = 1 << 20,
    LEAST_EVIDENCE = 8, // samples; fewer are a glitch
};

// Float recorders pass 1 by some tens of dB, but not by 48. Processing may overshoot an integer
// scale a little, so each limit leaves room above the scale before it.
static const float LIMITS[] = {2, 0x1p8f, 0x1p17f, 0x1p25f};

static int likely_bits(const FloatScale *self) {
    static const int bits[] = {15, 15, 23, 31};
    if (self->above[0] < self->non_zero / 100)
        return 0;
    // Below 2^8, only whole numbers show an integer scale.
    for (int i = (int)COUNT_OF(LIMITS) - 1; i >= (self->has_fractions ? 1 : 0); i--)
        if (self->above[i] >= LEAST_EVIDENCE)
            return bits[i];
    return 0;
}

void float_scale_observe(FloatScale *self, const float *values, int count) {
    float peak = KERNELS(signal_kernels)->peak(values, count);
    if (!(peak > 0))
        return;
    for (int i = 0; i < count && !self->has_fractions; i++)
        self->has_fractions = isfinite(values[i]) && values[i] != truncf(values[i]);
    if (peak <= LIMITS[0]) { // the usual case, in which an estimate of the count will do
        self->non_zero += count;
        return;
    }
    for (int i = 0; i < count; i++) {
        self->non_zero += values[i] != 0;
        for (size_t limit = 0; limit < COUNT_OF(LIMITS); limit++)
            self->above[limit] += fabsf(values[i]) > LIMITS[limit];
    }
    self->bits = MAX(self->bits, likely_bits(self));
}

bool float_scale_is_settled(const FloatScale *self) {
    return !self->bits && self->non_zero >= SETTLING_SAMPLES && self->above[0] < LEAST_EVIDENCE;
}

static uint32_t slot_at(const void *slots, int index) {
    uint32_t slot;
    memcpy(&slot, (const char *)slots + index * sizeof slot, sizeof slot);
    return slot;
}

SlotLayout slots_find_layout(const void *slots, int count, SlotLayout layout) {
    for (int i = 0; i < count; i++) {
        uint32_t slot = slot_at(slots, i), top = slot >> 24;
        if (top != 0 && !(top == 0xff && slot & 0x800000))
            return SLOT_HIGH;
        if (slot & 0xff)
            layout = SLOT_LOW;
    }
    return layout;
}

void slots_to_floats(float *values, int count, SlotLayout *layout) {
    if (*layout != SLOT_HIGH)
        *layout = slots_find_layout(values, count, *layout);
    int shift = *layout == SLOT_LOW ? 8 : 0;
    for (int i = 0; i < count; i++)
        values[i] = (float)(int32_t)(slot_at(values, i) << shift) * 0x1p-31f;
}
