// The backward pass against finite differences, for every kind of node and every kernel variant.
#include <math.h>
#include <stdio.h>

#include "audio/presets.h"
#include "base/memory.h"
#include "kernel/variant.h"
#include "modelfile/blocks.h"
#include "modelfile/causal.h"
#include "nn/network.h"
#include "nn/tagging.h"
#include "unit.h"

enum { CLIPS = 5, FRAMES = 23, BANDS = 11, CLASSES = 3 };

static Block conv(int input, int width, int norm, int activation, int pool) {
    return (Block){BLOCK_CONV, input, 0, width, norm, activation, pool, pool, .dropout = 0.25};
}

static Block other(int kind, int input, int width, int activation) {
    return (Block){kind, input, 0, width, .activation = activation};
}

// Odd sizes throughout, a shortcut, and an embedding with three readers.
static Model *odd_blocks(int first_norm, int activation, int branch, int bases) {
    Block blocks[] = {
        {BLOCK_INPUT},
        conv(0, 16, first_norm, ACTIVATION_GLU, 2),
        conv(1, 48, NORM_LAYER, activation, 1),
        conv(2, 80, NORM_BATCH, ACTIVATION_GLU, 1),
        conv(3, 48, NORM_BATCH, activation, 2),
        other(BLOCK_GRU, 4, 16, 0),
        other(BLOCK_GRU, 5, 32, 0),
        {BLOCK_DROPOUT, 6, .dropout = 0.5},
        other(BLOCK_DENSE, 7, CLASSES, ACTIVATION_NONE),
        other(BLOCK_DENSE, 7, CLASSES, ACTIVATION_NONE),
        other(branch, 4, 0, 0),
        other(BLOCK_DENSE, 10, 7, activation == ACTIVATION_RELU ? activation : ACTIVATION_NONE),
        other(BLOCK_DENSE, 11, 1, ACTIVATION_NONE),
    };
    blocks[4].shortcut = 2;
    for (int i = 2; bases && i <= 3; i++) {
        blocks[i].norm = NORM_BATCH;
        blocks[i].bases = bases;
        blocks[i].temperature = 0.7;
    }

    Error err;
    Model *model;
    FrontEnd front_end = frontend_preset(PRESET_DCASE);
    front_end.bands = BANDS;
    assert_ok(model = model_start(&front_end, FRAMES + 9, &err), err);
    for (int c = 0; c < CLASSES; c++)
        assert_ok(names_add(&model->classes, &"abc"[c], &err) >= 0, err);
    int results[COUNT_OF(blocks)] = {0};
    for (int i = 1; i < (int)COUNT_OF(blocks); i++) {
        char name[16];
        snprintf(name, sizeof name, "node%d", i);
        blocks[i].input = results[blocks[i].input];
        blocks[i].shortcut = results[blocks[i].shortcut];
        blocks[i].training_only = i >= 10;
        assert_ok((results[i] = model_add_block(model, name, &blocks[i], &err)) > 0, err);
    }
    model->outputs[OUTPUT_EMBEDDING] = results[4];
    model->outputs[OUTPUT_FRAMES] = results[8];
    model->outputs[OUTPUT_ATTENTION] = results[9];
    model->outputs[OUTPUT_DOMAIN] = results[12];
    assert_ok(model_lay_out(model, &err), err);
    return model;
}

static Model *initialised(Model *model) {
    Error err;
    assert_ok(network_initialise(model, random_seeded(1), &err), err);
    Random random = random_seeded(2);
    for (TensorCursor at = {0}; model_next_tensor(model, &at);)
        for (size_t i = 0; strstr(at.name, "_norm") && !at.tensor->statistic && i < at.tensor->size;
             i++)
            at.values[i] += (float)random_uniform(&random, -0.3, 0.3);
    return model;
}

static Model *odd_model(int first_norm, int activation, int branch) {
    return initialised(odd_blocks(first_norm, activation, branch, 0));
}

typedef struct {
    int threads, precision;
    unsigned outputs; // a bit per output that the loss reads
} Setting;

static const Setting PLAIN = {1, PRECISION_FP32, ~0u};

// The loss is a fixed random weighting of the outputs. Sets `gradient` unless it is NULL.
static double loss_of(const Model *model, Setting setting, float *gradient) {
    Error err;
    Pool *pool;
    Network *network;
    Pass *pass;
    assert_ok(pool = pool_create(setting.threads, &err), err);
    assert_ok(network = network_create(model, MODE_STUDENT, setting.precision, pool, &err), err);
    assert_ok(pass = pass_create(network, CLIPS, pool, &err), err);
    Random random = random_seeded(3);
    for (int clip = 0; clip < CLIPS; clip++)
        for (int i = 0; i < FRAMES * BANDS; i++)
            pass_input(pass, clip)[i] = (float)random_uniform(&random, 0, 1);

    double loss = 0;
    // A second round shows that nothing is left over from the first.
    for (int round = gradient ? 0 : 1; round < 2; round++) {
        loss = 0;
        random = random_seeded(round);
        pass_forward(pass, FRAMES, random);
        for (int output = 0; output < OUTPUT_COUNT; output++) {
            if (model->outputs[output] < 0 || !(setting.outputs >> output & 1))
                continue;
            for (int clip = 0; clip < CLIPS; clip++) {
                for (int i = 0; i < FRAMES / 4 * model_output_width(model, output); i++) {
                    float weight = (float)random_normal(&random) / (output ? 1.0f : 8.0f);
                    loss += (double)weight * pass_output(pass, output, clip)[i];
                    if (pass_output_gradient(pass, output, clip))
                        pass_output_gradient(pass, output, clip)[i] += weight;
                }
            }
        }
        if (gradient)
            pass_backward(pass, gradient);
    }
    pass_free(pass);
    network_free(network);
    pool_free(pool);
    return loss;
}

static float *gradient_of(const Model *model, Setting setting) {
    Error err;
    float *gradient;
    assert_ok(gradient = allocate(model->trained_count, sizeof(float), &err), err);
    loss_of(model, setting, gradient);
    return gradient;
}

// Moves each tensor along its gradient plus noise, so that both a wrong value and a missing one
// change the slope.
static void check_gradients(Model *model, double step, double tolerance) {
    float *gradient = gradient_of(model, PLAIN);
    Random random = random_seeded(4);
    for (TensorCursor at = {0}; model_next_tensor(model, &at);) {
        if (at.tensor->statistic || model->nodes[at.node].frozen)
            continue;
        const size_t size = at.tensor->size;
        const float *claimed = gradient + at.tensor->offset;
        float *saved = test_malloc(size * sizeof(float)), *way = test_malloc(size * sizeof(float));
        double length = 0, expected = 0, losses[2];
        for (size_t i = 0; i < size; i++)
            length = hypot(length, claimed[i]);
        for (size_t i = 0; i < size; i++) {
            saved[i] = at.values[i];
            way[i] = (float)(claimed[i] / (length + 1e-9) + random_normal(&random) / sqrt(size));
            expected += way[i] * claimed[i];
        }
        for (int side = 0; side < 2; side++) {
            for (size_t i = 0; i < size; i++)
                at.values[i] = (float)(saved[i] + (side ? step : -step) * way[i]);
            losses[side] = loss_of(model, PLAIN, NULL);
        }
        memcpy(at.values, saved, size * sizeof(float));
        double measured = (losses[1] - losses[0]) / (2 * step);
        if (!(fabs(measured - expected) < tolerance * (length + 1)))
            fail_msg("%s: slope %g, but the gradient gives %g", at.name, measured, expected);
        test_free(saved);
        test_free(way);
    }
    free(gradient);
    model_free(model);
}

static void smooth_networks_match_finite_differences(void **state) {
    (void)state;
    check_gradients(odd_model(NORM_BATCH, ACTIVATION_GLU, BLOCK_DROPOUT), 4e-3, 3e-3);
    check_gradients(odd_model(NORM_LAYER, ACTIVATION_GLU, BLOCK_DROPOUT), 4e-3, 3e-3);
}

// The shorter look-ahead takes the next row from every convolution, the longer from the last three.
static void causal_networks_match_finite_differences(void **state) {
    (void)state;
    static const double look_aheads[] = {0.048, 0.064};
    for (size_t i = 0; i < COUNT_OF(look_aheads); i++) {
        Error err;
        Model *model = odd_blocks(NORM_BATCH, ACTIVATION_GLU, BLOCK_DROPOUT, 0);
        assert_ok(model_make_causal(model, look_aheads[i], &err), err);
        assert_int_equal(model->nodes[model_find_node(model, "node1")].window[0].size, 2 + i);
        assert_int_equal(model->nodes[model_find_node(model, "node2")].window[0].size, 2);
        check_gradients(initialised(model), 4e-3, 3e-3);
    }
}

// The biases before the ReLUs that weigh the kernels keep them away from their corner, on both
// sides.
static Model *dynamic_model(void) {
    Model *model = initialised(odd_blocks(NORM_BATCH, ACTIVATION_GLU, BLOCK_DROPOUT, 3));
    for (TensorCursor at = {0}; model_next_tensor(model, &at);)
        for (size_t i = 0; strstr(at.name, "squeeze_norm.bias") && i < at.tensor->size; i++)
            at.values[i] = i % 4 ? 4 : -4;
    return model;
}

static void frequency_dynamic_networks_match_finite_differences(void **state) {
    (void)state;
    check_gradients(dynamic_model(), 4e-3, 3e-3);
}

// Steps across ReLU's corner, hence the wider tolerance.
static void relu_networks_match_finite_differences(void **state) {
    (void)state;
    check_gradients(odd_model(NORM_BATCH, ACTIVATION_RELU, BLOCK_DROPOUT), 1e-3, 3e-2);
}

// The frozen nodes run as in inference, here with an op that has no backward pass among them.
static void nodes_after_frozen_ones_match_finite_differences(void **state) {
    (void)state;
    static const char *const last_frozen[] = {"node2_dropout", "node4_pool"};
    for (size_t i = 0; i < COUNT_OF(last_frozen); i++) {
        Error err;
        Model *model = odd_model(NORM_BATCH, ACTIVATION_RELU, BLOCK_DROPOUT);
        model->nodes[model_find_node(model, "node2_relu")].op = OP_TANH;
        assert_refused(network_create(model, MODE_STUDENT, PRECISION_FP32, NULL, &err), err,
                       "node node2: this conv cannot be trained");
        for (int node = 0; node <= model_find_node(model, last_frozen[i]); node++)
            model->nodes[node].frozen = true;
        check_gradients(model, 1e-3, 3e-2);
    }
}

static double relative_distance(const float *a, const float *b, size_t count) {
    double difference = 0, length = 0;
    for (size_t i = 0; i < count; i++) {
        difference = hypot(difference, a[i] - b[i]);
        length = hypot(length, a[i]);
    }
    return difference / length;
}

static void reversal_negates_only_what_lies_before_it(void **state) {
    (void)state;
    Model *plain = odd_model(NORM_BATCH, ACTIVATION_GLU, BLOCK_DROPOUT);
    Model *reversed = odd_model(NORM_BATCH, ACTIVATION_GLU, BLOCK_REVERSE_GRADIENT);
    Setting domain_only = {1, PRECISION_FP32, 1 << OUTPUT_DOMAIN};
    float *expected = gradient_of(plain, domain_only), *got = gradient_of(reversed, domain_only);
    size_t before = plain->nodes[model_find_node(plain, "node11")].tensors[0].offset;
    for (size_t i = 0; i < before; i++)
        expected[i] = -expected[i];
    assert_true(relative_distance(expected, got, before) < 1e-6);
    assert_memory_equal(expected + before, got + before,
                        (plain->trained_count - before) * sizeof(float));
    free(expected);
    free(got);
    model_free(plain);
    model_free(reversed);
}

static void check_agreement(Model *model) {
    const size_t count = model->trained_count;
    float *expected = gradient_of(model, PLAIN);
    for (int variant = 0; variant <= (int)variant_best(); variant++) {
        variant_use(variant);
        for (int precision = PRECISION_FP32; precision <= PRECISION_FAST; precision++) {
            float *alone = gradient_of(model, (Setting){1, precision, ~0u});
            float *shared = gradient_of(model, (Setting){3, precision, ~0u});
            assert_memory_equal(alone, shared, count * sizeof(float));
            assert_true(relative_distance(expected, alone, count) < (precision ? 6e-2 : 2e-5));
            free(alone);
            free(shared);
        }
    }
    free(expected);
    model_free(model);
}

static void threads_variants_and_precisions_agree(void **state) {
    (void)state;
    check_agreement(odd_model(NORM_BATCH, ACTIVATION_GLU, BLOCK_REVERSE_GRADIENT));
    check_agreement(dynamic_model());
}

// A teacher that lodges in the student's memory gives the student's outputs. So does inference,
// once the running statistics are the batch's and nothing is dropped.
static void the_three_modes_agree(void **state) {
    (void)state;
    enum { MANY = 40, COUNT = FRAMES / 4 * CLASSES };
    Model *model = odd_model(NORM_BATCH, ACTIVATION_RELU, BLOCK_DROPOUT);
    for (int index = 0; index < model->node_count; index++)
        model->nodes[index].share = 0;
    Error err;
    Network *networks[3];
    Pass *passes[3];
    for (int mode = MODE_STUDENT; mode >= MODE_INFER; mode--) {
        assert_ok(networks[mode] = network_create(model, mode, PRECISION_FP32, NULL, &err), err);
        assert_ok(passes[mode] =
                      mode == MODE_STUDENT
                          ? pass_create(networks[mode], MANY, NULL, &err)
                          : pass_create_guest(networks[mode], passes[MODE_STUDENT], &err),
                  err);
        Random random = random_seeded(6);
        for (int i = 0; i < MANY * FRAMES * BANDS; i++)
            pass_input(passes[mode], i % MANY)[i / MANY] = (float)random_normal(&random);
        pass_forward(passes[mode], FRAMES, random);
        if (mode == MODE_TEACHER)
            pass_update_statistics(passes[mode], model, 1);
    }
    const float *expected = pass_output(passes[MODE_STUDENT], OUTPUT_FRAMES, MANY - 1);
    assert_memory_equal(expected, pass_output(passes[MODE_TEACHER], OUTPUT_FRAMES, MANY - 1),
                        COUNT * sizeof(float));
    // The running variance is the unbiased one, so it differs by a part in 2000.
    assert_true(relative_distance(expected,
                                  pass_output(passes[MODE_INFER], OUTPUT_FRAMES, MANY - 1),
                                  COUNT) < 1e-3);
    assert_null(pass_output(passes[MODE_INFER], OUTPUT_DOMAIN, 0));
    for (int mode = MODE_INFER; mode <= MODE_STUDENT; mode++) {
        pass_free(passes[mode]);
        network_free(networks[mode]);
    }
    model_free(model);
}

static void every_pooling_matches_finite_differences(void **state) {
    (void)state;
    enum { COUNT = 4 * CLASSES };
    const float weights[CLASSES] = {1, -2, 0.5f}, step = 1e-2f;
    Random random = random_seeded(5);
    float inputs[2 * COUNT]; // posteriors, then attention logits
    for (int i = 0; i < 2 * COUNT; i++)
        inputs[i] = (float)random_uniform(&random, i < COUNT ? 0.1 : -2, 0.9);
    for (int pooling = POOLING_ATTENTION; pooling <= POOLING_LINEAR_SOFTMAX; pooling++) {
        Tagging tagging = {pooling, 4, CLASSES, inputs, inputs + COUNT};
        float gradients[2 * COUNT] = {0};
        tagging_backward(&tagging, weights, gradients, gradients + COUNT);
        for (int i = 0; i < 2 * COUNT; i++) {
            float below[CLASSES], above[CLASSES], saved = inputs[i], slope = 0;
            inputs[i] = saved - step;
            tagging_forward(&tagging, below);
            inputs[i] = saved + step;
            tagging_forward(&tagging, above);
            inputs[i] = saved;
            for (int c = 0; c < CLASSES; c++)
                slope += weights[c] * (above[c] - below[c]) / (2 * step);
            assert_float_equal(slope, gradients[i], 2e-4);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(smooth_networks_match_finite_differences),
        cmocka_unit_test(causal_networks_match_finite_differences),
        cmocka_unit_test(frequency_dynamic_networks_match_finite_differences),
        cmocka_unit_test(relu_networks_match_finite_differences),
        cmocka_unit_test(nodes_after_frozen_ones_match_finite_differences),
        cmocka_unit_test(reversal_negates_only_what_lies_before_it),
        cmocka_unit_test(threads_variants_and_precisions_agree),
        cmocka_unit_test(the_three_modes_agree),
        cmocka_unit_test(every_pooling_matches_finite_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
