// The backward pass against finite differences, for every kind of node and every kernel variant.
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "kernel/variant.h"
#include "nn/network.h"
#include "nn/tagging.h"
#include "unit.h"

enum { CLIPS = 5, FRAMES = 23, BANDS = 11, CLASSES = 3 };

static Node conv(int input, int width, int norm, int activation, int pool_time, int pool_bands) {
    return (Node){.op = OP_CONV,
                  .input = input,
                  .shortcut = -1,
                  .width = width,
                  .norm = norm,
                  .activation = activation,
                  .pool_time = pool_time,
                  .pool_bands = pool_bands,
                  .dropout = 0.25};
}

static Node other(int op, int input, int width, int activation) {
    return (Node){.op = op,
                  .input = input,
                  .shortcut = -1,
                  .width = width,
                  .activation = activation,
                  .dropout = op == OP_DROPOUT ? 0.5 : 0};
}

// Odd sizes throughout, a shortcut, and an embedding with three readers.
static Model *odd_model(int first_norm, int activation, int branch_op) {
    Node nodes[] = {
        other(OP_INPUT, -1, 0, 0),
        conv(0, 16, first_norm, ACTIVATION_GLU, 2, 2),
        conv(1, 48, NORM_LAYER, activation, 1, 1),
        conv(2, 80, NORM_BATCH, ACTIVATION_GLU, 1, 1),
        conv(3, 48, NORM_BATCH, activation, 2, 2),
        other(OP_GRU, 4, 16, 0),
        other(OP_GRU, 5, 32, 0),
        other(OP_DROPOUT, 6, 0, 0),
        other(OP_DENSE, 7, CLASSES, ACTIVATION_NONE),
        other(OP_DENSE, 7, CLASSES, ACTIVATION_NONE),
        other(branch_op, 4, 0, 0),
        other(OP_DENSE, 10, 7, activation == ACTIVATION_RELU ? activation : ACTIVATION_NONE),
        other(OP_DENSE, 11, 1, ACTIVATION_NONE),
    };
    nodes[4].shortcut = 2;
    nodes[10].dropout = 0;

    Error err;
    Model *model;
    assert_ok(model = model_empty(&err), err);
    model->front_end = frontend_preset(PRESET_DCASE);
    model->front_end.bands = BANDS;
    model->window = FRAMES;
    for (int c = 0; c < CLASSES; c++)
        assert_ok(names_add(&model->classes, &"abc"[c], &err) >= 0, err);
    for (; model->node_count < (int)COUNT_OF(nodes); model->node_count++) {
        Node *node = &model->nodes[model->node_count];
        *node = nodes[model->node_count];
        node->training_only = model->node_count >= 10;
        snprintf(node->name, sizeof node->name, "node%d", model->node_count);
    }
    model->outputs[OUTPUT_EMBEDDING] = 4;
    model->outputs[OUTPUT_FRAMES] = 8;
    model->outputs[OUTPUT_ATTENTION] = 9;
    model->outputs[OUTPUT_DOMAIN] = 12;
    assert_ok(model_lay_out(model, &err), err);
    network_initialise(model, random_seeded(1));
    Random random = random_seeded(2);
    for (TensorCursor at = {0}; model_next_tensor(model, &at);)
        for (size_t i = 0; strstr(at.name, "norm_") && i < at.tensor->size; i++)
            at.values[i] += (float)random_uniform(&random, -0.3, 0.3);
    return model;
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
    assert_ok(pass = pass_create(network, CLIPS, FRAMES + 9, pool, &err), err);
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
            const NodeLayout *layout = &model->layouts[model->outputs[output]];
            for (int clip = 0; clip < CLIPS; clip++) {
                for (int i = 0; i < FRAMES / 4 * layout->bands * layout->channels; i++) {
                    float weight = (float)random_normal(&random) / (output ? 1.0f : 8.0f);
                    loss += (double)weight * pass_output(pass, output, clip)[i];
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
        if (at.tensor->offset >= model->trained_count)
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
    check_gradients(odd_model(NORM_BATCH, ACTIVATION_GLU, OP_DROPOUT), 4e-3, 3e-3);
    check_gradients(odd_model(NORM_LAYER, ACTIVATION_GLU, OP_DROPOUT), 4e-3, 3e-3);
}

// Steps across ReLU's corner, hence the wider tolerance.
static void relu_networks_match_finite_differences(void **state) {
    (void)state;
    check_gradients(odd_model(NORM_BATCH, ACTIVATION_RELU, OP_DROPOUT), 1e-3, 3e-2);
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
    Model *plain = odd_model(NORM_BATCH, ACTIVATION_GLU, OP_DROPOUT);
    Model *reversed = odd_model(NORM_BATCH, ACTIVATION_GLU, OP_REVERSE_GRADIENT);
    Setting domain_only = {1, PRECISION_FP32, 1 << OUTPUT_DOMAIN};
    float *expected = gradient_of(plain, domain_only), *got = gradient_of(reversed, domain_only);
    size_t before = plain->layouts[11].tensors[0].offset;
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

static void threads_variants_and_precisions_agree(void **state) {
    (void)state;
    Model *model = odd_model(NORM_BATCH, ACTIVATION_GLU, OP_REVERSE_GRADIENT);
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

// A teacher that lodges in the student's memory gives the student's outputs. So does inference,
// once the running statistics are the batch's and nothing is dropped.
static void the_three_modes_agree(void **state) {
    (void)state;
    enum { MANY = 40, COUNT = FRAMES / 4 * CLASSES };
    Model *model = odd_model(NORM_BATCH, ACTIVATION_RELU, OP_DROPOUT);
    for (int index = 0; index < model->node_count; index++)
        model->nodes[index].dropout = 0;
    Error err;
    Network *networks[3];
    Pass *passes[3];
    for (int mode = MODE_STUDENT; mode >= MODE_INFER; mode--) {
        assert_ok(networks[mode] = network_create(model, mode, PRECISION_FP32, NULL, &err), err);
        assert_ok(passes[mode] =
                      mode == MODE_STUDENT
                          ? pass_create(networks[mode], MANY, FRAMES, NULL, &err)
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
        cmocka_unit_test(relu_networks_match_finite_differences),
        cmocka_unit_test(reversal_negates_only_what_lies_before_it),
        cmocka_unit_test(threads_variants_and_precisions_agree),
        cmocka_unit_test(the_three_modes_agree),
        cmocka_unit_test(every_pooling_matches_finite_differences),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
