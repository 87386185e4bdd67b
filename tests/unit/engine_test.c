// Fused layers against the ops' reference loops, on seeded random graphs of odd sizes, in every
// kernel variant.
#include <math.h>

#include "audio/presets.h"
#include "base/memory.h"
#include "graphs.h"
#include "modelfile/blocks.h"
#include "modelfile/description.h"
#include "nn/network.h"
#include "variants.h"

enum { CLIPS = 3, GRAPHS = 250 };

static void add_unary(Builder *b) {
    Node node = node_of(draw(b, 0, 1) ? draw(b, OP_RELU, OP_CLIP) : draw(b, OP_RELU, OP_AFFINE), 0);
    if (node.op == OP_SIGN) // rounding may flip it, but not on the input
        return;
    if (node.op == OP_EXP || node.op == OP_LOG || node.op == OP_POWER)
        add(b, node_of(OP_SIGMOID, b->last));
    node.inputs[0] = b->last;
    node.alpha = 0.3;
    node.beta = 0.4;
    node.low = draw(b, -1, 0);
    node.high = 6;
    node.exponent = (double[]){2, 4, 0.5, 0.25, 1.5}[draw(b, 0, 4)];
    add(b, node);
}

static void draw_window(Builder *b, Node *node) {
    for (Sliding *s = node->window; s < node->window + 2; s++) {
        *s = (Sliding){draw(b, 1, 5), draw(b, 1, 2), 1 + !draw(b, 0, 5), 0, 0};
        s->before = draw(b, 0, s->size - 1);
        s->after = draw(b, 0, s->size - 1);
    }
}

static void add_conv(Builder *b) {
    const int input = b->last, channels = last_shape(b).dims[2], form = draw(b, 0, 4);
    Node node = node_of(OP_CONV, input);
    node.width = draw(b, 0, 2) ? (int[]){16, 32, 80, channels}[draw(b, 0, 3)] : draw(b, 1, 40);
    if (form == 0)
        node.window[0] = node.window[1] = (Sliding){3, 1, 1, 1, 1};
    else if (form < 4)
        draw_window(b, &node);
    if (form == 1)
        node.width = node.groups = channels;
    if (form == 2)
        node.groups = 2;
    add(b, node);
    if (draw(b, 0, 1)) {
        node = node_of(draw(b, 0, 3) ? OP_BATCH_NORM : OP_LAYER_NORM, b->last);
        node.axis = draw(b, 0, 1);
        add(b, node);
    }
    for (int i = draw(b, 0, 2); i > 0; i--) {
        if (draw(b, 0, 2))
            add_unary(b);
        else
            add(b, node_of_two(OP_ADD, b->last, input));
    }
    if (form == 1 && draw(b, 0, 2)) {
        node = node_of(OP_CONV, b->last);
        node.width = draw(b, 1, 70);
        add(b, node);
    }
}

// The value with one of its own reductions, as in squeeze and excitation.
static void add_broadcast(Builder *b) {
    const int x = b->last, op = draw(b, OP_ADD, OP_MINIMUM), first = draw(b, 0, 2);
    Node node = node_of(draw(b, OP_REDUCE_MEAN, OP_REDUCE_MAX), x);
    node.list = (Shape){draw(b, 1, 2), {first, (first + 1) % 3}};
    add(b, node);
    add(b, node_of(OP_TANH, b->last));
    node = node_of(OP_AFFINE, b->last);
    node.beta = 2;
    add(b, node);
    add(b, op == OP_DIVIDE || draw(b, 0, 1) ? node_of_two(op, x, b->last)
                                            : node_of_two(op, b->last, x));
}

static void add_recurrence(Builder *b) {
    Node node = node_of(OP_RESHAPE, b->last);
    node.list = (Shape){2, {0, -1}};
    add(b, node);
    node = node_of(draw(b, 0, 3) ? OP_GRU : OP_DENSE, b->last);
    node.width = draw(b, 0, 1) ? 32 : draw(b, 1, 21);
    node.direction = draw(b, DIRECTION_BOTH, DIRECTION_REVERSE);
    add(b, node);
    node = node_of(OP_RESHAPE, b->last);
    node.list = (Shape){3, {0, 1, -1}};
    add(b, node);
}

static void add_dynamic(Builder *b) {
    char name[16];
    snprintf(name, sizeof name, "dynamic%d", b->last);
    Block block = {BLOCK_CONV, b->last, .pool_time = 1, .pool_bands = 1, .temperature = 0.5};
    block.width = 16 * draw(b, 1, 2);
    block.norm = draw(b, NORM_BATCH, NORM_LAYER);
    block.activation = draw(b, ACTIVATION_NONE, ACTIVATION_GLU);
    block.bases = draw(b, 2, 4);
    assert_ok((b->last = model_add_block(b->model, name, &block, &err)) > 0, err);
}

static void add_pool(Builder *b) {
    Node node = node_of(draw(b, OP_AVERAGE_POOL, OP_MAX_POOL), b->last);
    node.window[0] = node.window[1] = (Sliding){2, 2, 1, 0, 0};
    if (draw(b, 0, 1))
        draw_window(b, &node);
    node.count_padding = draw(b, 0, 1);
    if (node.op == OP_MAX_POOL) // dilated taps may all lie in the padding
        node.window[0].dilation = node.window[1].dilation = 1;
    add(b, node);
}

// The embedding is the graph's result; the scores only complete the model.
static Model *random_model(uint64_t seed) {
    Builder b = {.random = random_seeded(seed)};
    FrontEnd front_end = frontend_preset(PRESET_DCASE);
    front_end.bands = draw(&b, 5, 21);
    assert_ok(b.model = model_start(&front_end, draw(&b, 9, 30), &err), err);
    for (int steps = draw(&b, 2, 7); steps > 0; steps--)
        (void (*[])(Builder *)){
            add_conv,      add_conv, add_conv,       add_conv,
            add_broadcast, add_pool, add_recurrence, add_dynamic}[draw(&b, 0, 7)](&b);
    Model *model = b.model;
    Node node = node_of(OP_REDUCE_MEAN, 0);
    node.list = (Shape){2, {1, 2}};
    const int result = b.last;
    add(&b, node);
    model->outputs[OUTPUT_FRAMES] = b.last;
    assert_ok(names_add(&model->classes, "a", &err) == 0, err);
    assert_ok(profiles_default(&model->profiles, 1, 1, &err) && model_lay_out(model, &err), err);
    fill_parameters(&b);
    size_t size;
    char *bytes = model_pack(model, &size, &err);
    model_free(model);
    assert_ok(bytes && (model = model_unpack(bytes, size, &err)), err);
    free(bytes);
    model->outputs[OUTPUT_EMBEDDING] = result; // past the checks, as its rows are not the scores'
    return model;
}

static void check_model(const Model *model, int seed, int precision, Pool *pool) {
    static Shape shapes[MAX_NODES];
    const int result = model->outputs[OUTPUT_EMBEDDING];
    Network *network;
    Pass *pass;
    assert_ok(network = network_create_for(model, 1 << OUTPUT_EMBEDDING, MODE_INFER, precision,
                                           pool, &err),
              err);
    assert_ok(pass = pass_create(network, CLIPS, pool, &err), err);
    const int frames = pass_fit(pass, seed % 2 ? model->window : 1 + seed % model->window);
    assert_true(model_shapes(model, frames, shapes));
    Random random = random_seeded(seed);
    for (int i = 0; i < CLIPS * frames * model->front_end.bands; i++)
        pass_input(pass, i % CLIPS)[i / CLIPS] = (float)random_normal(&random);
    pass_forward(pass, frames, random);
    for (int clip = 0; clip < CLIPS; clip += 2) {
        float *expected = by_reference(model, shapes, pass_input(pass, clip), result);
        const float *got = pass_output(pass, OUTPUT_EMBEDDING, clip);
        double largest = 1;
        for (size_t i = 0; i < shape_size(&shapes[result]); i++)
            largest = fmax(largest, fabsf(expected[i]));
        for (size_t i = 0; i < shape_size(&shapes[result]); i++)
            if (!(fabsf(got[i] - expected[i]) <= largest * (precision ? 0.06 : 1e-4)))
                fail_msg("graph %d, precision %d, value %zu: %g, not %g", seed, precision, i,
                         got[i], expected[i]);
        free(expected);
    }
    pass_free(pass);
    network_free(network);
}

static void random_graphs_match_the_reference(void) {
    Pool *pool;
    assert_ok(pool = pool_create(2, &err), err);
    for (int seed = 0; seed < GRAPHS; seed++) {
        Model *model = random_model(seed);
        check_model(model, seed, PRECISION_FP32, seed % 8 ? NULL : pool);
        if (seed % 3 == 0)
            check_model(model, seed, PRECISION_FAST, NULL);
        model_free(model);
    }
    pool_free(pool);
}

// Wide layers on small images, as at a MobileNet's end: the clips share each tile, and the bounded
// activations are multiplied as bytes.
static void batched_separable_layers_match_the_reference(void) {
    Builder b = {.random = random_seeded(7)};
    FrontEnd front_end = frontend_preset(PRESET_DCASE);
    front_end.bands = 7;
    assert_ok(b.model = model_start(&front_end, 9, &err), err);
    for (int layer = 0; layer < 7; layer++) {
        Node node = node_of(OP_CONV, b.last);
        node.width = layer % 2 ? last_shape(&b).dims[2] : 48 + 48 * layer;
        node.groups = layer % 2 ? node.width : 1;
        if (layer % 2 || layer == 0)
            node.window[0] = node.window[1] = (Sliding){3, 1 + (layer == 3), 1, layer != 3, 1};
        add(&b, node);
        node = node_of(OP_CLIP, b.last);
        node.low = 0;
        node.high = 6;
        add(&b, node);
    }
    Model *model = b.model;
    const int result = b.last;
    Node node = node_of(OP_REDUCE_MAX, 0);
    node.list = (Shape){2, {1, 2}};
    add(&b, node);
    model->outputs[OUTPUT_FRAMES] = b.last;
    assert_ok(names_add(&model->classes, "a", &err) == 0 && model_lay_out(model, &err), err);
    model->outputs[OUTPUT_EMBEDDING] = result;
    fill_parameters(&b);
    for (int seed = 1; seed < 5; seed++)
        check_model(model, seed, seed > 2, NULL);
    model_free(model);
}

// Rows that patches share are computed once, which must not change a bit.
static void overlapping_patches_score_as_they_do_alone(void) {
    enum { PATCHES = 4, BANDS = 6 };
    for (int seed = 0; seed < 40; seed++) {
        Builder b = {.random = random_seeded(seed)};
        FrontEnd front_end = frontend_preset(PRESET_DCASE);
        front_end.bands = BANDS;
        assert_ok(b.model = model_start(&front_end, draw(&b, 30, 50), &err), err);
        Model *model = b.model;
        for (int layer = 0; layer < 4; layer++) {
            Node node = node_of(OP_CONV, b.last);
            node.width = 5;
            node.groups = layer % 2 ? last_shape(&b).dims[2] : 1;
            draw_window(&b, &node);
            add(&b, node);
        }
        const int embedding = b.last;
        Node node = node_of(OP_REDUCE_MAX, b.last);
        node.list = (Shape){3, {0, 1, 2}};
        add(&b, node);
        model->outputs[OUTPUT_FRAMES] = b.last;
        model->patch_step = 2 * draw(&b, 1, 8);
        assert_ok(names_add(&model->classes, "a", &err) == 0 && model_lay_out(model, &err), err);
        model->outputs[OUTPUT_EMBEDDING] = embedding;
        fill_parameters(&b);

        Network *network;
        assert_ok(network = network_create(model, MODE_INFER, PRECISION_FP32, NULL, &err), err);
        Pass *passes[] = {pass_create(network, PATCHES, NULL, &err),
                          pass_create_for_patches(network, PATCHES, NULL, &err)};
        for (int way = 0; way < 2; way++) {
            assert_ok(passes[way], err);
            for (int patch = 0; patch < PATCHES; patch++)
                for (int i = 0; i < model->window * BANDS; i++)
                    pass_input(passes[way], patch)[i] =
                        sinf((float)(patch * model->patch_step * BANDS + i));
            pass_forward(passes[way], model->window, b.random);
        }
        assert_memory_equal(pass_output(passes[0], OUTPUT_EMBEDDING, 0),
                            pass_output(passes[1], OUTPUT_EMBEDDING, 0),
                            PATCHES * shape_size(&model->nodes[embedding].shape) * sizeof(float));
        pass_free(passes[0]);
        pass_free(passes[1]);
        network_free(network);
        model_free(model);
    }
}

static void weights_along_time_need_a_whole_window(void **state) {
    (void)state;
    Builder b = {0};
    FrontEnd front_end = frontend_preset(PRESET_DCASE);
    assert_ok(b.model = model_start(&front_end, 20, &err), err);
    Node node = node_of(OP_TRANSPOSE, 0);
    node.list = (Shape){3, {2, 1, 0}};
    add(&b, node);
    node = node_of(OP_DENSE, b.last);
    node.width = 1;
    add(&b, node);
    node = node_of(OP_REDUCE_MEAN, b.last);
    node.list = (Shape){1, {1}};
    add(&b, node);
    b.model->outputs[OUTPUT_FRAMES] = b.last;
    assert_ok(names_add(&b.model->classes, "a", &err) == 0 && model_lay_out(b.model, &err), err);
    Shape shapes[4];
    assert_true(model_shapes(b.model, 20, shapes));
    assert_false(model_shapes(b.model, 19, shapes));
    model_free(b.model);
}

// x = 0 1 2 / 3 4 5, for the ops that have no kernel to be compared with.
static void check_op(Node node, Shape second, const char *shape, const float *expected) {
    static const float x[] = {0, 1, 2, 3, 4, 5};
    const Shape first = {2, {2, 3}};
    Shape out;
    float y[12];
    Operands operands = {&node, {&first, &second}, &out, {x, x}, .y = y};
    assert_ok(OPS[node.op].shape(&node, operands.in, &out, &err), err);
    assert_string_equal(shape_text(&out).text, shape);
    OPS[node.op].reference(&operands);
    for (size_t i = 0; i < shape_size(&out); i++)
        assert_float_equal(y[i], expected[i], 1e-6);
}

static void reference_loops_give_known_values(void **state) {
    (void)state;
    const Shape none = {0};
    Node node = node_of(OP_TRANSPOSE, 0);
    node.list = (Shape){2, {1, 0}};
    check_op(node, none, "3x2", (float[]){0, 3, 1, 4, 2, 5});
    check_op(node_of_two(OP_MATMUL, 0, 0), (Shape){2, {3, 2}}, "2x2", (float[]){10, 13, 28, 40});
    check_op(node_of(OP_SIGN, 0), none, "2x3", (float[]){0, 1, 1, 1, 1, 1});
    const float low = 1 / (1 + expf(3)), high = 1 - low;
    check_op(node_of(OP_SOFTMAX, 0), none, "2x3", (float[]){low, low, low, high, high, high});
    node = node_of_two(OP_CONCAT, 0, 0);
    node.axis = 1;
    check_op(node, (Shape){2, {2, 1}}, "2x4", (float[]){0, 1, 2, 0, 3, 4, 5, 1});
    node = node_of(OP_SLICE, 0);
    node.axis = 1;
    node.every = node.times = 2;
    check_op(node, none, "2x2", (float[]){0, 2, 3, 5});
    node.op = OP_REPEAT;
    check_op(node, none, "2x6", (float[]){0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5});
    node.op = OP_PAD;
    node.before = 1;
    node.value = 9;
    check_op(node, none, "2x4", (float[]){9, 0, 1, 2, 9, 3, 4, 5});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weights_along_time_need_a_whole_window),
        cmocka_unit_test(reference_loops_give_known_values),
        IN_EVERY_INTEGER_VARIANT(random_graphs_match_the_reference),
        IN_EVERY_INTEGER_VARIANT(overlapping_patches_score_as_they_do_alone),
        IN_EVERY_INTEGER_VARIANT(batched_separable_layers_match_the_reference),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
