// Every variant of the network's kernels against plain C, on odd sizes.
#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "kernel/activation.h"
#include "kernel/channels.h"
#include "kernel/convolution.h"
#include "kernel/gemm.h"
#include "kernel/gru_cell.h"
#include "kernel/stem.h"
#include "variants.h"

// Arrays are allocated at their exact size, so that a sanitizer sees any overrun.
static float *arrays[32];
static int array_count;
static Random draws;

static float *zeros(size_t count) {
    float *values = arrays[array_count++] = calloc(count + !count, sizeof(float));
    assert_ok(values, (Error){"out of memory"});
    return values;
}

static float *noise(size_t count) {
    float *values = zeros(count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_uniform(&draws, -1, 1);
    return values;
}

static float *copy_of(const float *values, size_t count) {
    return memcpy(zeros(count), values, count * sizeof(float));
}

static void release(void) {
    while (array_count)
        free(arrays[--array_count]);
}

// Each value must be within `tolerance` times the largest expected one.
static void assert_close(const float *got, const float *expected, size_t count, double tolerance) {
    double largest = 1e-30;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabsf(expected[i]));
    for (size_t i = 0; i < count; i++)
        if (!(fabsf(got[i] - expected[i]) <= tolerance * largest))
            fail_msg("variant %d, value %zu: %g, not %g", variant_active(), i, got[i], expected[i]);
}

static double tolerance_for(Dtype dtype) {
    return dtype == DTYPE_FP32 ? 1e-5 : dtype == DTYPE_INT16 ? 1e-2 : 4e-2;
}

static void check_products(int rows, int depth, int columns, Dtype dtype) {
    const bool paired = dtype == DTYPE_BF16;
    float *a = noise(rows * depth), *b = noise(depth * columns), *bias = noise(columns);
    float *c = noise(rows * columns), *expected = copy_of(c, rows * columns);
    float *outer = noise(depth * columns), *expected_outer = copy_of(outer, depth * columns);
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < columns; j++) {
            for (int k = 0; k < depth; k++)
                expected_outer[k * columns + j] += a[i * depth + k] * c[i * columns + j];
            for (int k = 0; k < depth; k++)
                expected[i * columns + j] += a[i * depth + k] * b[j * depth + k];
            expected[i * columns + j] += bias[j];
        }
    }
    add_outer_products(a, depth, c, columns, rows, paired, outer,
                       zeros((rows + 1) / 2 * (depth + columns)));
    assert_close(outer, expected_outer, depth * columns, tolerance_for(dtype));

    Packed packed = {zeros(packed_size(depth, columns, dtype)), depth, columns, .dtype = dtype};
    packed_fill(&packed, b, 1, depth, zeros(depth * PANEL));
    float *by_rows = copy_of(c, rows * columns), *scratch = zeros(rows * depth);
    packed_multiply(&packed, a, rows, bias, true, c, scratch);
    for (int i = 0; i < rows; i += 3)
        packed_multiply_step(&packed, a + i * depth, MIN(3, rows - i), i, bias, true,
                             by_rows + i * columns, scratch);
    assert_close(by_rows, expected, rows * columns, tolerance_for(dtype));
    assert_close(c, expected, rows * columns, tolerance_for(dtype));
    release();
}

static void products(void) {
    for (Dtype dtype = DTYPE_FP32; dtype <= DTYPE_INT8; dtype++)
        for (int rows = 1; dtype_supported(dtype) && rows <= 19; rows++)
            for (int columns = 16; columns <= 208; columns += 96)
                check_products(rows, 16 + 32 * (rows % 2), columns, dtype);
}

// Whole numbers that fill a byte's range have a scale of 1, so that no step rounds. Each row's are
// then multiplied by another power of two, unless the bound fixes the scale.
static void check_exact_bytes(int rows, int depth, int columns, bool bounded) {
    float *a = noise(rows * depth), *b = noise(depth * columns), *c = noise(rows * columns);
    for (int i = 0; i < rows * depth; i++) {
        const float value = i % depth == i / depth % depth ? 1 : a[i];
        a[i] = bounded ? roundf(fabsf(value) * 255) : ldexpf(roundf(value * -127), i / depth);
    }
    for (int i = 0; i < depth * columns; i++)
        b[i] = i < columns ? -127 : roundf(b[i] * 127);
    Packed packed = {zeros(packed_size(depth, columns, DTYPE_INT8)), depth, columns, DTYPE_INT8,
                     .bound = bounded ? 255 : 0};
    packed_fill(&packed, b, columns, 1, zeros(depth * PANEL));
    const Gemm gemm = converted_gemm(&packed, a, rows, 1, c, zeros(rows * depth));
    KERNELS(gemm_kernels)->multiply(&gemm);
    for (int i = 0; i < rows * columns; i++) {
        double sum = 0;
        for (int k = 0; k < depth; k++)
            sum += a[i / columns * depth + k] * b[k * columns + i % columns];
        assert_true(c[i] == sum);
    }
    release();
}

static void integer_products_are_exact(void) {
    for (int rows = 1; dtype_supported(DTYPE_INT8) && rows <= 19; rows++)
        for (int bounded = 0; bounded <= 1; bounded++)
            check_exact_bytes(rows, 16 + 48 * (rows % 3), 16 + 32 * (rows % 7), bounded);
}

typedef struct {
    float *image, *weights, *out_gradient;
    float *out, *image_gradient, *weight_gradient; // added to
} Plain;

static void plain_convolution(const Convolution *conv, int frames, const Plain *plain) {
    for (int pixel = 0; pixel < frames * conv->bands; pixel++) {
        for (int tap = 0; tap < TAPS; tap++) {
            int row = pixel / conv->bands + tap / 3 - 1, band = pixel % conv->bands + tap % 3 - 1;
            if (row < 0 || row >= frames || band < 0 || band >= conv->bands)
                continue;
            for (int pair = 0; pair < conv->outputs * conv->inputs; pair++) {
                int from = (row * conv->bands + band) * conv->inputs + pair % conv->inputs;
                int to = pixel * conv->outputs + pair / conv->inputs, weight = pair * TAPS + tap;
                plain->out[to] += plain->weights[weight] * plain->image[from];
                plain->image_gradient[from] += plain->weights[weight] * plain->out_gradient[to];
                plain->weight_gradient[weight] += plain->image[from] * plain->out_gradient[to];
            }
        }
    }
}

static void convolve(const Convolution *conv, const float *image, int frames, const float *bias,
                     float *out) {
    float *scratch = zeros(convolution_scratch_size(conv));
    for (int first = 0; first < frames; first += convolution_strip_rows(conv)) {
        Strip strip = convolution_strip(conv, frames, first);
        convolution_forward(conv, image, &strip, bias, !bias,
                            out + first * conv->bands * conv->outputs, scratch);
    }
}

static void check_convolution(int frames, int bands, int inputs, int outputs, Dtype dtype) {
    const size_t in_size = frames * bands * inputs, out_size = frames * bands * outputs;
    const size_t weight_count = outputs * inputs * TAPS;
    Plain plain = {noise(in_size),  noise(weight_count), noise(out_size),
                   zeros(out_size), noise(in_size),      noise(weight_count)};
    float *image_gradient = copy_of(plain.image_gradient, in_size);
    float *weight_gradient = copy_of(plain.weight_gradient, weight_count);
    float *bias = noise(outputs), *scale = noise(outputs), *out = noise(out_size);
    Convolution conv = {bands, inputs, outputs, dtype, .packed = NULL};
    plain_convolution(&conv, frames, &plain);
    for (size_t i = 0; i < out_size; i++)
        plain.out[i] = plain.out[i] * scale[i % outputs] + bias[i % outputs];

    conv.packed = zeros(convolution_packed_size(&conv));
    convolution_pack(&conv, plain.weights, scale);
    convolve(&conv, plain.image, frames, bias, out);
    assert_close(out, plain.out, out_size, tolerance_for(dtype));

    if (dtype == DTYPE_INT16) { // it is never trained
        release();
        return;
    }

    float *sums = zeros(convolution_sums_size(&conv));
    float *scratch = zeros(convolution_scratch_size(&conv));
    for (int first = 0; first < frames; first += convolution_strip_rows(&conv)) {
        Strip strip = convolution_strip(&conv, frames, first);
        convolution_sum_strip(&conv, plain.image, &strip,
                              plain.out_gradient + first * bands * outputs, sums, scratch);
    }
    convolution_add_sums(&conv, sums, weight_gradient);
    assert_close(weight_gradient, plain.weight_gradient, weight_count, tolerance_for(dtype));

    if (inputs > 1) {
        Convolution transposed = {bands, outputs, inputs, dtype, .packed = NULL};
        transposed.packed = zeros(convolution_packed_size(&transposed));
        convolution_pack_transposed(&transposed, plain.weights);
        convolve(&transposed, plain.out_gradient, frames, NULL, image_gradient);
        assert_close(image_gradient, plain.image_gradient, in_size, tolerance_for(dtype));
    }
    release();
}

// The long ones take two strips.
static void convolutions(void) {
    static const int shapes[][4] = {
        {1, 1, 1, 16},    {7, 131, 1, 48}, {1, 1, 16, 16},   {3, 2, 32, 144},  {13, 5, 48, 80},
        {27, 19, 16, 32}, {8, 8, 16, 16},  {195, 2, 16, 48}, {43, 19, 16, 16}, {9, 3, 16, 16}};
    for (Dtype dtype = DTYPE_FP32; dtype <= DTYPE_INT16; dtype++)
        for (size_t i = 0; dtype_supported(dtype) && i < COUNT_OF(shapes); i++)
            check_convolution(shapes[i][0], shapes[i][1], shapes[i][2], shapes[i][3], dtype);
}

// Also row by row, which must give the same bits. The rows' levels differ by far more than a byte
// holds.
static void check_row_convolution(Convolution conv, int frames) {
    const size_t in_row = conv.bands * conv.inputs, out_row = conv.bands * conv.outputs;
    const size_t pairs = conv.outputs * conv.inputs, taps = tap_count(conv.missing_rows);
    Plain plain = {noise(frames * in_row),  zeros(pairs * TAPS),    zeros(frames * out_row),
                   zeros(frames * out_row), zeros(frames * in_row), zeros(pairs * TAPS)};
    float *weights = noise(pairs * taps), *bias = zeros(conv.outputs);
    float *out = noise(frames * out_row), *by_rows = noise(frames * out_row);
    for (size_t i = 0; i < frames * in_row; i++)
        plain.image[i] *= i / in_row % 8 < 4 ? 1 : 1e-4f;
    for (size_t i = 0; i < pairs * taps; i++)
        plain.weights[i / taps * TAPS + first_tap(conv.missing_rows) + i % taps] = weights[i];
    plain_convolution(&conv, frames, &plain);

    conv.packed = zeros(convolution_packed_size(&conv));
    convolution_pack(&conv, weights, NULL);
    convolve(&conv, plain.image, frames, bias, out);
    float *scratch = zeros(convolution_scratch_size(&conv));
    for (int row = 0; row < frames; row++) {
        const Strip strip = {frames, conv.bands, conv.inputs, row, 1};
        convolution_forward(&conv, plain.image, &strip, bias, false, by_rows + row * out_row,
                            scratch);
        assert_close(out + row * out_row, plain.out + row * out_row, out_row,
                     tolerance_for(conv.dtype));
    }
    assert_memory_equal(out, by_rows, frames * out_row * sizeof(float));
    release();
}

static void row_convolutions(void) {
    static const int shapes[][4] = {{1, 1, 16, 16}, {15, 1, 48, 32}, {14, 2, 16, 80},
                                    {5, 3, 32, 16}, {27, 7, 16, 48}, {9, 19, 16, 32}};
    static const Dtype dtypes[] = {DTYPE_FP32, DTYPE_INT16, DTYPE_INT8};
    for (const Dtype *dtype = dtypes; dtype < dtypes + COUNT_OF(dtypes); dtype++)
        for (size_t i = 0; dtype_supported(*dtype) && i < 3 * COUNT_OF(shapes); i++) {
            const int *shape = shapes[i / 3];
            check_row_convolution((Convolution){shape[1], shape[2], shape[3], *dtype,
                                                .missing_rows = (int)(i % 3), .by_rows = true},
                                  shape[0]);
        }
}

// Equal weights and signs that follow the transform's give the largest integers and sums.
static void words_do_not_overflow(void) {
    enum { SIDE = 12, INPUTS = 256, OUTPUTS = 16, PIXELS = SIDE * SIDE };
    static const float signs[][TILE] = {
        {1, 1, 1, 1}, {-1, -1, 1, 1}, {1, -1, -1, 1}, {1, -1, 1, -1}};
    for (size_t pattern = 0; dtype_supported(DTYPE_INT16) && pattern < COUNT_OF(signs); pattern++) {
        float *image = zeros(PIXELS * INPUTS), *weights = zeros(OUTPUTS * INPUTS * TAPS);
        float *out[] = {zeros(PIXELS * OUTPUTS), zeros(PIXELS * OUTPUTS)};
        for (int i = 0; i < PIXELS * INPUTS; i++)
            image[i] = signs[pattern][i / INPUTS % TILE] * signs[pattern][i / INPUTS / SIDE % TILE];
        for (int i = 0; i < OUTPUTS * INPUTS * TAPS; i++)
            weights[i] = 1;
        for (int words = 0; words <= 1; words++) {
            Convolution conv = {SIDE, INPUTS, OUTPUTS, words ? DTYPE_INT16 : DTYPE_FP32,
                                .packed = NULL};
            conv.packed = zeros(convolution_packed_size(&conv));
            convolution_pack(&conv, weights, NULL);
            convolve(&conv, image, SIDE, NULL, out[words]);
        }
        assert_close(out[1], out[0], PIXELS * OUTPUTS, tolerance_for(DTYPE_INT16));
        release();
    }
}

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

static void check_activation(int pool_time, int pool_bands, bool gated, double dropped,
                             bool approximate) {
    enum { ROWS = 5, BANDS = 7, CHANNELS = 48, COUNT = ROWS * BANDS * CHANNELS };
    const ActivationKernels *kernels = KERNELS(activation_kernels);
    const int out_rows = ROWS / pool_time, out_bands = BANDS / pool_bands;
    const size_t out_count = out_rows * out_bands * CHANNELS;
    float *x = noise(COUNT), *linear = noise(COUNT), *out_gradient = noise(out_count);
    float *mask = zeros(COUNT), *expected = zeros(out_count);
    float *expected_x = zeros(COUNT), *expected_linear = zeros(COUNT);
    for (int i = 0; i < COUNT; i++) {
        x[i] *= i % 50 ? 8 : 200;
        mask[i] = 1;
    }
    Dropout dropout = dropout_mask(dropped, 0xfffffff0);
    activation_kernels_portable.drop(dropout, mask, COUNT, false, mask);
    for (int i = 0; i < COUNT; i++) {
        int row = i / CHANNELS / BANDS / pool_time, band = i / CHANNELS % BANDS / pool_bands;
        if (row == out_rows || band == out_bands)
            continue;
        int to = (row * out_bands + band) * CHANNELS + i % CHANNELS;
        double weight = mask[i] / (double)(pool_time * pool_bands), gate = logistic(x[i]);
        expected[to] += (float)(weight * (gated ? linear[i] * gate : fmaxf(x[i], 0)));
        weight *= out_gradient[to];
        expected_x[i] = (float)(weight * (gated ? linear[i] * gate * (1 - gate) : x[i] > 0));
        expected_linear[i] = gated ? (float)(weight * gate) : 0;
    }
    Activation activation = {
        ROWS,    BANDS,      CHANNELS, pool_time, pool_bands, x, gated ? linear : NULL,
        dropout, approximate};
    float *out = noise(out_count), *x_gradient = noise(COUNT), *linear_gradient = zeros(COUNT);
    kernels->forward(&activation, out);
    kernels->backward(&activation, out_gradient, x_gradient, linear_gradient);
    assert_close(out, expected, out_count, approximate ? 1e-3 : 2e-6);
    assert_close(x_gradient, expected_x, COUNT, 2e-6);
    assert_close(linear_gradient, expected_linear, COUNT, 2e-6);
    release();
}

static void activations(void) {
    for (int bits = 0; bits < 32; bits++)
        check_activation(1 + (bits & 1), 1 + (bits >> 1 & 1), bits & 4, bits & 8 ? 0.3 : 0,
                         bits & 16);
}

static void check_stem(int frames, int bands, int channels, bool approximate) {
    const size_t size = frames * bands * channels, out_size = frames / 2 * (bands / 2) * channels;
    float *scale = noise(channels), *bias = noise(channels);
    float *gate = noise(channels * channels), *gate_bias = noise(channels);
    Plain plain = {noise(frames * bands), noise(channels * TAPS), zeros(size),
                   zeros(size),           zeros(frames * bands),  zeros(channels * TAPS)};
    plain_convolution(&(Convolution){bands, 1, channels, DTYPE_FP32, .packed = NULL}, frames,
                      &plain);
    float *z = plain.out, *out = noise(out_size), *expected = zeros(out_size);
    for (size_t i = 0; i < size; i++)
        z[i] = z[i] * scale[i % channels] + bias[i % channels];
    for (size_t i = 0; i < size; i++) {
        int c = (int)(i % channels), pixel = (int)(i / channels);
        int row = pixel / bands / 2, band = pixel % bands / 2;
        double linear = gate_bias[c];
        for (int from = 0; from < channels; from++)
            linear += gate[c * channels + from] * z[pixel * channels + from];
        if (row < frames / 2 && band < bands / 2)
            expected[(row * (bands / 2) + band) * channels + c] +=
                (float)(linear * logistic(z[i]) / 4);
    }
    Stem stem = {bands, channels, approximate, .missing_rows = 0};
    stem.weights = zeros(stem_weight_count(&stem));
    stem_pack(&stem, plain.weights, scale, bias, gate, gate_bias);
    float *scratch = noise(STEM_SIDE * stem_padded_bands(bands));
    stem_forward(&stem, plain.image, frames, 2, frames, out, scratch);
    stem_forward(&stem, plain.image, frames, 0, 2, out, scratch);
    assert_close(out, expected, out_size, approximate ? 1e-3 : 2e-6);
    release();
}

static void stems(void) {
    for (int approximate = 0; approximate <= 1; approximate++) {
        check_stem(2, 2, 16, approximate);
        check_stem(7, 71, 48, approximate);
    }
}

static void dropout_keeps_its_share_independently(void) {
    enum { COUNT = 100003 };
    float *mask = zeros(COUNT), *ones = zeros(COUNT);
    for (int i = 0; i < COUNT; i++)
        ones[i] = mask[i] = 1;
    KERNELS(activation_kernels)->drop(dropout_mask(0.2, 1), ones, COUNT, true, mask);
    for (int lag = 0; lag <= 256; lag = lag ? 4 * lag : 1) {
        double both = 0;
        for (int i = lag; i < COUNT; i++)
            both += mask[i] == 2.25f && mask[i - lag] == 2.25f;
        assert_true(fabs(both / (COUNT - lag) - (lag ? 0.64 : 0.8)) < 0.007);
    }
    release();
}

static void channels(void) {
    enum { CHANNELS = 48 };
    const ChannelKernels *kernels = KERNELS(channel_kernels);
    const int pixels = 11, count = pixels * CHANNELS;
    float *a = noise(count), *b = noise(count), *out = zeros(count), *expected = zeros(count);
    float *moments = noise(2 * CHANNELS), *expected_moments = copy_of(moments, 2 * CHANNELS);
    Combination k = {a, noise(CHANNELS), b, noise(CHANNELS), noise(CHANNELS)};
    for (int i = 0; i < count; i++) {
        int c = i % CHANNELS;
        expected[i] = a[i] * k.a_scale[c] + b[i] * k.b_scale[c] + k.shift[c];
        expected_moments[c] += a[i];
        expected_moments[CHANNELS + c] += a[i] * b[i];
    }
    kernels->combine(&k, pixels, CHANNELS, out);
    kernels->add_moments(a, b, pixels, CHANNELS, moments, moments + CHANNELS);
    assert_close(out, expected, count, 1e-6);
    assert_close(moments, expected_moments, 2 * CHANNELS, 1e-6);

    Range plain = {a[0], a[0], 0}, range = kernels->range(a, count - 3);
    for (int i = 0; i < count - 3; i++) {
        plain = (Range){fminf(plain.low, a[i]), fmaxf(plain.high, a[i]), plain.sum + a[i]};
        expected[i] = (a[i] - 2) * 3 + b[i];
    }
    assert_true(range.low == plain.low && range.high == plain.high);
    assert_true(fabs(range.sum - plain.sum) < 1e-4);
    kernels->rescale(a, count - 3, 2, 3, out);
    kernels->add(b, count - 3, out);
    assert_close(out, expected, count, 1e-6);
    release();
}

// in: from_input (r, z, n), from_state (r, z, n), the previous state
static double plain_gru(const double in[7]) {
    double update = logistic(in[1] + in[4]);
    return (1 - update) * tanh(in[2] + logistic(in[0] + in[3]) * in[5]) + update * in[6];
}

static void gru_cells(void) {
    const int width = 48;
    float *in = noise(7 * width), *state = copy_of(in + 6 * width, width),
          *saved = zeros(SAVED_GATES * width);
    float *out_gradient = noise(width), *gradient = noise(7 * width),
          *carried = gradient + 6 * width;
    float *expected_state = zeros(width), *expected = zeros(7 * width);
    for (int i = 0; i < width; i++) {
        double unit[7];
        for (int part = 0; part < 7; part++)
            unit[part] = in[part * width + i];
        double value = plain_gru(unit);
        expected_state[i] = (float)value;
        for (int part = 0; part < 7; part++) {
            unit[part] += 1e-7;
            expected[part * width + i] =
                (float)((plain_gru(unit) - value) / 1e-7 * (out_gradient[i] + carried[i]));
            unit[part] -= 1e-7;
        }
    }
    KERNELS(gru_kernels)->forward(width, in, in + 3 * width, state, saved);
    KERNELS(gru_kernels)
        ->backward(width, saved, in + 6 * width, out_gradient, carried, gradient,
                   gradient + 3 * width);
    assert_close(state, expected_state, width, 2e-6);
    assert_close(gradient, expected, 7 * width, 2e-6);
    release();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_EVERY_INTEGER_VARIANT(products),
        IN_EVERY_INTEGER_VARIANT(integer_products_are_exact),
        IN_EVERY_INTEGER_VARIANT(row_convolutions),
        IN_EVERY_INTEGER_VARIANT(convolutions),
        IN_EVERY_VARIANT(activations),
        IN_EVERY_VARIANT(dropout_keeps_its_share_independently),
        IN_EVERY_VARIANT(channels),
        IN_EVERY_VARIANT(gru_cells),
        IN_EVERY_VARIANT(stems),
        IN_EVERY_INTEGER_VARIANT(words_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
