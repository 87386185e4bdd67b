// Run from the repository's root, where the networks of the command-line tests are found.
#include <math.h>

#include "audio/presets.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "import/layout.h"
#include "import/network.h"
#include "unit.h"

enum { FRAMES = 12, BANDS = 8 };
static Error err;

static NetworkOptions small_options(void) {
    NetworkOptions options = {.front_end = frontend_preset(PRESET_GPVAD)};
    options.front_end.bands = BANDS;
    return options;
}

// The values of the model's last node, by the ops' reference loops. The caller frees them.
static float *evaluate(const Model *model, int last, const float *input) {
    float *values[MAX_NODES] = {0};
    for (int index = 0; index <= last; index++) {
        const Node *node = &model->nodes[index];
        size_t count = shape_size(&node->shape);
        Operands operands = {node, .out = &node->shape, .y = allocate(count, sizeof(float), &err)};
        for (int i = 0; i < node->input_count; i++) {
            operands.in[i] = &model->nodes[node->inputs[i]].shape;
            operands.x[i] = values[node->inputs[i]];
        }
        for (int slot = 0; slot < MAX_SLOTS && node->tensors[slot].name; slot++)
            operands.parameters[slot] = model_tensor(model, index, slot);
        assert_ok(values[index] = operands.y, err);
        if (index)
            OPS[node->op].reference(&operands);
        else
            memcpy(operands.y, input, count * sizeof(float));
    }
    for (int index = 0; index < last; index++)
        free(values[index]);
    return values[last];
}

// Another way to write the count of values as a product.
static Shape random_shape(Random *random, size_t size) {
    Shape shape = {1 + (int)random_below(random, 4), {1, 1, 1, 1}};
    for (int factor = 2; size > 1; factor++)
        for (; size % factor == 0; size /= factor)
            shape.dims[random_below(random, shape.rank)] *= factor;
    return shape;
}

static const Array *random_step(Graph *graph, const Array *x, Random random) {
    const int rank = x->shape.rank, axis = (int)random_below(&random, rank);
    const int start = (int)random_below(&random, x->shape.dims[axis]);
    Integers order = {rank, {0}};
    for (int i = 1; i < rank; i++) {
        int other = (int)random_below(&random, i + 1);
        order.items[i] = order.items[other];
        order.items[other] = i;
    }
    const Array *part = graph_slice(graph, x, axis, start, start + 1, 1);
    switch (random_below(&random, 7)) {
    case 0:
    case 1:
        return graph_transpose(graph, x, &order);
    case 2:
    case 3:
        return graph_reshape(graph, x, random_shape(&random, shape_size(&x->shape)));
    case 4:
        return graph_concat(graph, (const Array *[]){part, x}, 2, axis);
    case 5:
        return graph_binary(graph, part, x, OP_SUBTRACT);
    default: // with the same values in another order
        part = graph_reshape(graph, graph_transpose(graph, x, &order), x->shape);
        return graph_binary(graph, x, part, OP_MAXIMUM);
    }
}

// Constants are moved at once and plainly, so they check the layouts that nodes are given.
static void nodes_give_what_constants_give(void **state) {
    (void)state;
    const NetworkOptions options = small_options();
    for (int trial = 0; trial < 1000; trial++) {
        Random random = random_seeded(trial);
        Graph graph = {model_start(&options.front_end, FRAMES, &err), &err, .budget = 1 << 24};
        const Shape shape = {2, {FRAMES, BANDS}};
        float *input;
        const Array *known = constant_new(&graph, &shape, MAX_FOLDED_VALUES, &input);
        const Array *x = input_array(&graph, &shape, &(InputAxes){0, 1}, INPUT_UNSCALED);
        assert_ok(known && x, err);
        for (int i = 0; i < FRAMES * BANDS; i++)
            input[i] = (float)random_normal(&random);
        for (int step = 0; step < 8; step++) {
            assert_ok(known = random_step(&graph, known, random_fork(random, step)), err);
            assert_ok(x = random_step(&graph, x, random_fork(random, step)), err);
        }
        assert_true(shape_equal(&x->shape, &known->shape));
        int node = place(&graph, x, &(Layout){x->shape.rank, {0, 1, 2, 3}});
        assert_ok(node >= 0, err);
        float *values = evaluate(graph.model, node, input);
        assert_memory_equal(values, known->data, shape_size(&x->shape) * sizeof(float));
        free(values);
        graph_free(&graph);
    }
}

// A damaged file is refused with a message, or gives a model that can be stored and read back.
static void survives_damage(const char *path) {
    const NetworkOptions options = small_options();
    size_t whole;
    char *original = file_read(path, 1 << 20, &whole, &err);
    assert_ok(original, err);
    int imported = 0;
    for (int trial = 0; trial < 1500; trial++) {
        Random random = random_seeded(trial);
        size_t size = trial % 10 == 1 ? 1 + random_below(&random, whole) : whole;
        char *bytes = memcpy(allocate(size, 1, &err), original, size);
        for (int i = 0; i < trial % 4; i++)
            bytes[random_below(&random, size)] ^= (char)(1 << random_below(&random, 8));
        err.text[0] = '\0';
        Model *model = network_import(bytes, size, &options, &(bool){0}, &err);
        free(bytes);
        assert_true(model || err.text[0]);
        assert_true(model || trial % 4 || size < whole);
        if (!model)
            continue;
        imported++;
        assert_ok(bytes = model_pack(model, &size, &err), err);
        model_free(model);
        assert_ok(model = model_unpack(bytes, size, &err), err);
        model_free(model);
        free(bytes);
    }
    assert_in_range(imported, 300, 1400);
    free(original);
}

static void damaged_onnx(void **state) {
    (void)state;
    survives_damage("tests/cli/data/networks/crnn.onnx");
}

static void damaged_tflite(void **state) {
    (void)state;
    survives_damage("tests/cli/data/networks/int8.tflite");
}

// A model's graph holds a node, whose attribute holds a graph, and so on.
static void deep_nesting_is_refused(void **state) {
    (void)state;
    enum { LEVELS = 30000, HEAD = 4 };
    static unsigned char bytes[LEVELS * HEAD];
    for (int level = 0; level < LEVELS; level++) {
        int field = level == 0 ? 7 : (int[]){6, 1, 5}[level % 3],
            rest = (LEVELS - 1 - level) * HEAD;
        unsigned char head[] = {field << 3 | 2, rest | 128, rest >> 7 | 128, rest >> 14};
        memcpy(bytes + level * HEAD, head, HEAD);
    }
    const NetworkOptions options = small_options();
    assert_refused(network_import(bytes, sizeof bytes, &options, &(bool){0}, &err), err, "nested");
}

static void constants_are_bounded(void **state) {
    (void)state;
    Graph graph = {.err = &err, .budget = 1 << 20};
    const Array *zero = constant_scalar(&graph, 0);
    assert_refused(graph_expand(&graph, zero, &(Shape){3, {1 << 30, 1 << 30, 1 << 30}}), err,
                   "has more than");
    assert_refused(graph_expand(&graph, zero, &(Shape){1, {1 << 20}}), err, "far beyond");
    graph_free(&graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_give_what_constants_give),
        cmocka_unit_test(damaged_onnx),
        cmocka_unit_test(damaged_tflite),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(constants_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
