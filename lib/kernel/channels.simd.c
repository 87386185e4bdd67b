#include "kernel/channels.h"

#include <math.h>

#include "kernel/vector.h"

enum { CHAINS = 4 }; // independent sums, to hide the adder's latency

static void add_moments(const float *a, const float *b, int pixels, int channels, float *sums,
                        float *product_sums) {
    const float *factors = b ? b : a;
    for (int c = 0; c < channels; c += LANES) {
        Vec sum[CHAINS] = {0}, products[CHAINS] = {0};
        for (int pixel = 0; pixel < pixels; pixel += CHAINS) {
            UNROLL for (int i = 0; i < CHAINS; i++) {
                if (pixel + i < pixels) {
                    size_t at = (size_t)(pixel + i) * channels + c;
                    sum[i] += load(a + at);
                    products[i] += load(a + at) * load(factors + at);
                }
            }
        }
        store(sums + c, load(sums + c) + (sum[0] + sum[1] + sum[2] + sum[3]));
        if (b)
            store(product_sums + c,
                  load(product_sums + c) + (products[0] + products[1] + products[2] + products[3]));
    }
}

static void combine(const Combination *combination, int pixels, int channels, float *out) {
    const Combination k = *combination;
    const size_t count = (size_t)pixels * channels;
    // One flat loop, in memory order, that is as quick for 16 channels as for 128.
    int c = 0;
    for (size_t at = 0; at < count; at += LANES, c = c + LANES < channels ? c + LANES : 0) {
        Vec value = load(k.a + at) * load(k.a_scale + c) + load(k.shift + c);
        store(out + at, k.b ? value + load(k.b + at) * load(k.b_scale + c) : value);
    }
}

static void add(const float *from, size_t count, float *to) {
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        store(to + at, load(to + at) + load(from + at));
    for (; at < count; at++)
        to[at] += from[at];
}

static Range range(const float *values, size_t count) {
    Vec low = splat(INFINITY), high = splat(-INFINITY), sum = {0};
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        low = lesser(low, load(values + at));
        high = greater(high, load(values + at));
        sum += load(values + at);
    }
    Range result = {INFINITY, -INFINITY, lane_sum(sum)};
    for (int lane = 0; lane < LANES; lane++) {
        result.low = fminf(result.low, low[lane]);
        result.high = fmaxf(result.high, high[lane]);
    }
    for (; at < count; at++)
        result = (Range){fminf(result.low, values[at]), fmaxf(result.high, values[at]),
                         result.sum + values[at]};
    return result;
}

static void rescale(const float *in, size_t count, float offset, float factor, float *out) {
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        store(out + at, (load(in + at) - offset) * factor);
    for (; at < count; at++)
        out[at] = (in[at] - offset) * factor;
}

const ChannelKernels VARIANT_NAME(channel_kernels) = {add_moments, combine, add, range, rescale};
