#include "kernel/activation.h"

#include "kernel/sigmoid.h"

// Which of the LANES values from `at` on are kept.
INLINE IntVec kept(Dropout dropout, size_t at) {
    static const uint32_t lanes[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    BitsVec hash;
    memcpy(&hash, lanes, sizeof hash);
    hash = hash * 0x9e3779b1u + (dropout.first + (uint32_t)at) * 0x9e3779b1u;
    hash = (hash ^ hash >> 16) * 0x85ebca6bu;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    return hash >= dropout.threshold;
}

INLINE Vec only(IntVec mask, Vec value) {
    return (Vec)(mask & (IntVec)value);
}

typedef enum { RELU, GATE, ROUGH_GATE } Kind;

INLINE Vec activated(const Activation *a, size_t at, const Kind kind, const bool dropping) {
    Vec x = load(a->x + at);
    Vec value = kind == RELU ? greater(splat(0), x)
                             : times_sigmoid(load(a->linear + at), x, kind == ROUGH_GATE);
    return dropping ? only(kept(a->dropout, at), value) : value;
}

INLINE float pooled_scale(const Activation *a) {
    return a->dropout.scale / (float)(a->pool_time * a->pool_bands);
}

INLINE void forward_as(Activation a, float *out, const Kind kind, const bool dropping) {
    const size_t row_size = (size_t)a.bands * a.channels;
    const float scale = pooled_scale(&a);
    for (int row = 0; row + a.pool_time <= a.rows; row += a.pool_time) {
        for (int band = 0; band + a.pool_bands <= a.bands; band += a.pool_bands) {
            size_t first = row * row_size + (size_t)band * a.channels;
            for (size_t at = first; at < first + a.channels; at += LANES, out += LANES) {
                Vec sum = activated(&a, at, kind, dropping);
                if (a.pool_bands == 2)
                    sum += activated(&a, at + a.channels, kind, dropping);
                if (a.pool_time == 2)
                    sum += activated(&a, at + row_size, kind, dropping);
                if (a.pool_time == 2 && a.pool_bands == 2)
                    sum += activated(&a, at + row_size + a.channels, kind, dropping);
                store(out, sum * scale);
            }
        }
    }
}

INLINE void forward_of_kind(const Activation *a, float *out, const Kind kind) {
    if (a->dropout.threshold)
        forward_as(*a, out, kind, true);
    else
        forward_as(*a, out, kind, false);
}

static void forward(const Activation *a, float *out) {
    if (!a->linear)
        forward_of_kind(a, out, RELU);
    else if (a->approximate)
        forward_of_kind(a, out, ROUGH_GATE);
    else
        forward_of_kind(a, out, GATE);
}

static void backward(const Activation *activation, const float *out_gradient, float *x_gradient,
                     float *linear_gradient) {
    const Activation a = *activation;
    const float scale = pooled_scale(&a);
    const int time_shift = a.pool_time - 1, band_shift = a.pool_bands - 1;
    const int out_rows = a.rows >> time_shift, out_bands = a.bands >> band_shift;
    size_t at = 0;
    for (int row = 0; row < a.rows; row++) {
        for (int band = 0; band < a.bands; band++) {
            bool pooled = row >> time_shift < out_rows && band >> band_shift < out_bands;
            int from = ((row >> time_shift) * out_bands + (band >> band_shift)) * a.channels;
            for (int c = 0; c < a.channels; c += LANES, at += LANES) {
                Vec gradient = pooled ? load(out_gradient + from + c) * scale : splat(0);
                if (a.dropout.threshold)
                    gradient = only(kept(a.dropout, at), gradient);
                Vec x = load(a.x + at);
                if (a.linear) {
                    Vec gate = sigmoid(x), gated = gradient * gate;
                    store(x_gradient + at, gated * (1 - gate) * load(a.linear + at));
                    store(linear_gradient + at, gated);
                } else {
                    store(x_gradient + at, only(x > 0, gradient));
                }
            }
        }
    }
}

static void drop(Dropout dropout, const float *in, size_t count, bool add, float *out) {
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        Vec value = only(kept(dropout, at), load(in + at) * dropout.scale);
        store(out + at, add ? load(out + at) + value : value);
    }
    for (; at < count; at++)
        out[at] = (add ? out[at] : 0) + (kept(dropout, at)[0] ? in[at] * dropout.scale : 0);
}

const ActivationKernels VARIANT_NAME(activation_kernels) = {forward, backward, drop};
