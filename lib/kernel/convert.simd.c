#include "kernel/convert.h"

#include "kernel/dtypes.h"

// Lanes from the low or high halves of `a` and `b`, in turns.
INLINE Vec interleave(Vec a, Vec b, const bool high) {
#if LANES == 16
    const IntVec lanes = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    return _mm512_permutex2var_ps(a, (__m512i)(lanes + 8 * high), b);
#elif LANES == 8
    const Vec even = _mm256_unpacklo_ps(a, b), odd = _mm256_unpackhi_ps(a, b);
    return high ? _mm256_permute2f128_ps(even, odd, 0x31) : _mm256_permute2f128_ps(even, odd, 0x20);
#else
    return (Vec){a[2 * high], b[2 * high], a[2 * high + 1], b[2 * high + 1]};
#endif
}

INLINE void transpose(Vec square[LANES]) {
    UNROLL for (int round = 0; round < __builtin_ctz(LANES); round++) {
        Vec next[LANES];
        UNROLL for (int i = 0; i < LANES; i++) next[i] =
            interleave(square[i / 2], square[i / 2 + LANES / 2], i % 2);
        UNROLL for (int i = 0; i < LANES; i++) square[i] = next[i];
    }
}

// The columns from `first` on that fill one vector.
static void gather_lanes(const Columns *columns, int first, float *panel) {
    const int channels = columns->channels, taps = columns->taps, depth = channels * taps;
    const float *const *values = columns->values + first;
    const Vec scale = load(columns->scales + first);
    int channel = 0, tap = 0;
    for (int k = 0; k < depth; k += LANES) {
        Vec square[LANES];
        UNROLL for (int j = 0; j < LANES; j++) square[j] =
            values[j] ? load_first(values[j] + k, depth - k) : splat(0);
        transpose(square);
        if (taps == 1 && k + LANES <= depth) {
            UNROLL for (int i = 0; i < LANES; i++)
                store(panel + (size_t)channel++ * PANEL, square[i] * scale);
            continue;
        }
        for (int i = 0; i < MIN(LANES, depth - k); i++) {
            const size_t place = columns->tap_places ? columns->tap_places[tap] : tap;
            store(panel + (place * channels + channel) * PANEL, square[i] * scale);
            if (++tap == taps) {
                tap = 0;
                channel++;
            }
        }
    }
}

static void gather(const Columns *columns, float *panel) {
    for (int first = 0; first < PANEL; first += LANES)
        gather_lanes(columns, first, panel + first);
}

static Vec column_scales(const float *from, const Packed *packed) {
    Vec sums[4] = {0}, highs[4] = {0}; // four chains, so that none waits for the one before
    for (int k = 0; k < packed->depth; k += 4) {
        UNROLL for (int i = 0; i < 4; i++) {
            const Vec size = magnitude(load(from + (k + i) * PANEL));
            sums[i] += size;
            highs[i] = greater(highs[i], size);
        }
    }
    const Vec sum = sums[0] + sums[1] + sums[2] + sums[3];
    Vec high = greater(greater(highs[0], highs[1]), greater(highs[2], highs[3]));
    if (packed->dtype == DTYPE_INT8)
        return greater(high, splat(1e-30f)) / INT8_MAX;
    for (int lane = 0; lane < LANES; lane++)
        high[lane] = int16_scale(sum[lane], high[lane]);
    return high;
}

// Fills `words` words of each column, and returns the sums of their integers.
INLINE IntVec pack_words(const float *from, int words, Vec factor, float *to, const int bits) {
    IntVec sum = {0};
    for (; words > 0; words--, to += PANEL) {
        BitsVec word = {0};
        UNROLL for (int shift = 0; shift < 32; shift += bits, from += PANEL) {
            const IntVec whole = rounded(load(from) * factor);
            word |= ((BitsVec)whole & ((1u << bits) - 1)) << shift;
            sum += whole;
        }
        store(to, (Vec)word);
    }
    return sum;
}

static void pack_integers(const float *from, const Packed *packed) {
    const int words = word_count(packed->dtype, packed->depth), parts = packed_parts(packed);
    for (int first = 0; first < PANEL; first += LANES) {
        const Vec scales = column_scales(from + first, packed), factor = 1 / scales;
        float *to = packed->values + first;
        store(to + words * PANEL, scales);
        if (packed->dtype == DTYPE_INT16) {
            pack_words(from + first, words, factor, to, 16);
            continue;
        }
        for (int part = 0, length = words / parts; part < parts; part++) {
            const IntVec sum = pack_words(from + first + 4 * part * length * PANEL, length, factor,
                                          to + part * length * PANEL, 8);
            store(to + (words + 1 + part) * PANEL, (Vec)(sum * -zero_byte(packed)));
        }
    }
}

#if HAS_BF16
static void pair_columns(const float *from, size_t count, float *to) {
    for (size_t i = 0; i < count; i += LANES)
        store_paired(to + i / 2, load(from + i));
}

static void pair_rows(const float *from, int rows, int width, float *to) {
    for (int row = 0; row < rows; row += 2, from += 2 * width, to += width)
        for (int j = 0; j < width; j += LANES)
            store(to + j,
                  pair_lanes(load(from + j), row + 1 < rows ? load(from + width + j) : splat(0)));
}
#else
#define pair_columns NULL
#define pair_rows NULL
#endif

// Of magnitudes, whose bits compare as integers do. So a NaN wins, and spoils the scale.
INLINE IntVec larger_bits(IntVec a, IntVec b) {
#if LANES == 16
    return (IntVec)_mm512_max_epi32((__m512i)a, (__m512i)b);
#elif LANES == 8
    return (IntVec)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return (IntVec)choose(a > b, (Vec)a, (Vec)b);
#endif
}

static float largest(const float *from, size_t count) {
    const IntVec least = (IntVec)splat(1e-30f);
    IntVec highs[4] = {least, least, least, least};
    size_t i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES)
        UNROLL for (int v = 0; v < 4; v++) highs[v] =
            larger_bits(highs[v], (IntVec)magnitude(load(from + i + v * LANES)));
    for (; i < count; i += LANES)
        highs[0] = larger_bits(highs[0], (IntVec)magnitude(load(from + i)));
    Vec high = (Vec)larger_bits(larger_bits(highs[0], highs[1]), larger_bits(highs[2], highs[3]));
    UNROLL for (int round = 0; round < __builtin_ctz(LANES); round++) high = (Vec)larger_bits(
        (IntVec)interleave(high, high, false), (IntVec)interleave(high, high, true));
    return high[0];
}

INLINE void quantise_as(const float *from, int rows, size_t width, Quantisation as, float *to,
                        size_t stride, const Dtype dtype) {
    const float factor = dtype == DTYPE_FP32 ? 1 : 1 / as.scale, zero = (float)as.zero;
    for (int row = 0; row < rows; row++, from += width, to += stride) {
        float *words = to;
        for (size_t j = 0; j < width; j += PANEL, words += word_count(dtype, PANEL)) {
            Vec values[PANEL_VECTORS];
            UNROLL for (int v = 0; v < PANEL_VECTORS; v++) {
                const Vec value = load(from + j + v * LANES);
                if (dtype == DTYPE_INT8)
                    values[v] = value * factor + zero;
                else if (dtype == DTYPE_INT16)
                    store_int16(words + v * LANES / 2, value * factor);
                else
                    store(words + v * LANES, value);
            }
            if (dtype == DTYPE_INT8)
                store_bytes(words, values);
        }
    }
}

static void quantise(const float *from, int rows, size_t width, Quantisation as, float *to,
                     size_t stride) {
    if (!from)
        for (int row = 0; row < rows; row++)
            memset(to + row * stride, as.zero, word_count(as.dtype, (int)width) * sizeof(float));
    else if (HAS_INT8 && as.dtype == DTYPE_INT8)
        quantise_as(from, rows, width, as, to, stride, DTYPE_INT8);
    else if (HAS_INT16 && as.dtype == DTYPE_INT16)
        quantise_as(from, rows, width, as, to, stride, DTYPE_INT16);
    else
        quantise_as(from, rows, width, as, to, stride, DTYPE_FP32);
}

const ConvertKernels VARIANT_NAME(convert_kernels) = {gather,    pack_integers, pair_columns,
                                                      pair_rows, largest,       quantise};
