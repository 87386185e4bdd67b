#include "kernel/signal.h"

#include "kernel/shuffle.h"

// Few rows take more vectors, so that enough sums are under way.
enum { TILE_ROWS = 6, TILE_VECTORS = REGISTERS >= 32 ? 3 : 2, MAX_VECTORS = LANES < 16 ? 6 : 3 };

typedef int16_t ShortVec __attribute__((vector_size(2 * LANES), aligned(2)));

// The last values of a run, with zeros after them.
INLINE Vec load_up_to(const float *from, int count) {
    if (count >= LANES)
        return load(from);
    Vec value = {0};
    memcpy(&value, from, (size_t)count * sizeof(float));
    return value;
}

INLINE void store_up_to(float *to, Vec value, int count) {
    if (count >= LANES)
        store(to, value);
    else
        memcpy(to, &value, (size_t)count * sizeof(float));
}

static void add_scaled(float *to, const float *from, float gain, int count) {
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        store(to + i, load(to + i) + gain * load(from + i));
    for (; i < count; i++)
        to[i] += gain * from[i];
}

static void widen(float *to, const int16_t *from, int count) {
    int i = 0;
    for (; i + LANES <= count; i += LANES)
        store(to + i, __builtin_convertvector(
                          __builtin_convertvector(*(const ShortVec *)(from + i), IntVec), Vec));
    for (; i < count; i++)
        to[i] = from[i];
}

// Backwards, so that no sample is overwritten before it is read.
static void from_16_bit(float *values, int count) {
    const char *samples = (const char *)values;
    for (; count % LANES; count--) {
        int16_t sample;
        memcpy(&sample, samples + (count - 1) * sizeof sample, sizeof sample);
        values[count - 1] = sample * 0x1p-15f;
    }
    for (int i = count - LANES; i >= 0; i -= LANES) {
        ShortVec narrow;
        memcpy(&narrow, samples + i * sizeof(int16_t), sizeof narrow);
        IntVec wide = __builtin_convertvector(narrow, IntVec);
        store(values + i, __builtin_convertvector(wide, Vec) * 0x1p-15f);
    }
}

static void average_pairs(float *values, int first, int end) {
    int i = first;
    for (; i + LANES <= end; i += LANES) {
        Vec low = load(values + 2 * i), high = load(values + 2 * i + LANES);
        store(values + i, 0.5f * (SHUFFLE(low, high, EVENS) + SHUFFLE(low, high, ODDS)));
    }
    for (; i < end; i++)
        values[i] = 0.5f * (values[2 * i] + values[2 * i + 1]);
}

static void quantize(float *values, float gain, float limit, int count) {
    const float step_of_2_to_minus_15 = 0x1.8p8f; // floats near this lie 2^-15 apart
    for (int i = 0; i < count; i += LANES) {
        Vec value = gain * load_up_to(values + i, count - i);
        value = greater(lesser(value, splat(limit)), splat(-limit));
        store_up_to(values + i, value + step_of_2_to_minus_15 - step_of_2_to_minus_15, count - i);
    }
}

static float energy(const float *values, int count) {
    Vec sum = {0};
    for (int i = 0; i < count; i += LANES) {
        Vec value = load_up_to(values + i, count - i);
        sum += value * value;
    }
    return lane_sum(sum);
}

static float peak(const float *values, int count) {
    Vec most = {0};
    for (int i = 0; i < count; i += LANES) {
        Vec value = load_up_to(values + i, count - i);
        most = greater(most, greater(value, -value));
    }
    float result = 0;
    for (int lane = 0; lane < LANES; lane++)
        result = most[lane] > result ? most[lane] : result;
    return result;
}

INLINE void correlate_rows(const float *in, const int rows, int taps, const float *table,
                           float *out, int lags) {
    const int vectors = rows == TILE_ROWS ? TILE_VECTORS : MAX_VECTORS;
    for (int lag = 0; lag < lags; lag += vectors * LANES) {
        Vec sums[TILE_ROWS][MAX_VECTORS] = {0};
        for (size_t i = 0; i < (size_t)taps; i++) {
            // One row's factor at a time, or 16 registers would not hold the sums.
            UNROLL for (int row = 0; row < rows; row++) {
                UNROLL for (int v = 0; v < vectors; v++) {
                    sums[row][v] += in[(size_t)row * lags + i] * load(table + lag + i + v * LANES);
                }
            }
        }
        UNROLL for (int row = 0; row < rows; row++) {
            UNROLL for (int v = 0; v < vectors; v++) {
                store(out + row * lags + lag + v * LANES, sums[row][v]);
            }
        }
    }
}

static void correlate(const float *in, int rows, int taps, const float *table, float *out,
                      int lags) {
    int row = 0;
    for (; row + TILE_ROWS <= rows; row += TILE_ROWS)
        correlate_rows(in + row * lags, TILE_ROWS, taps, table, out + row * lags, lags);
    for (; row + 2 <= rows; row += 2)
        correlate_rows(in + row * lags, 2, taps, table, out + row * lags, lags);
    if (row < rows)
        correlate_rows(in + row * lags, 1, taps, table, out + row * lags, lags);
}

const SignalKernels VARIANT_NAME(signal_kernels) = {
    .add_scaled = add_scaled,
    .widen = widen,
    .from_16_bit = from_16_bit,
    .average_pairs = average_pairs,
    .quantize = quantize,
    .energy = energy,
    .peak = peak,
    .correlate = correlate,
};
