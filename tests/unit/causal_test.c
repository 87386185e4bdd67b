// Causal networks in chunks, on seeded random graphs: against the reference loops over the whole
// clip, bit for bit against other chunks, and against the look-ahead that they state.
#include "audio/presets.h"
#include "graphs.h"
#include "modelfile/blocks.h"
#include "modelfile/causal.h"
#include "nn/carry.h"
#include "variants.h"

enum { GRAPHS = 80, WINDOW = 96, MAX_FRAMES = 70 };

static void add_block(Builder *b) {
    char name[16];
    snprintf(name, sizeof name, "block%d", b->last);
    const int channels = last_shape(b).dims[2];
    const bool has_shortcut = channels % 16 == 0 && !draw(b, 0, 2);
    Block block = {BLOCK_CONV,
                   b->last,
                   has_shortcut ? b->last : 0,
                   has_shortcut ? channels : (int[]){16, 32, 64}[draw(b, 0, 2)],
                   draw(b, 0, 3) ? NORM_BATCH : NORM_LAYER,
                   .activation = draw(b, ACTIVATION_NONE, ACTIVATION_GLU)};
    block.pool_time = last_shape(b).dims[0] > WINDOW / 4 ? draw(b, 1, 2) : 1;
    block.pool_bands = last_shape(b).dims[1] > 1 ? draw(b, 1, 2) : 1;
    assert_ok((b->last = model_add_block(b->model, name, &block, &err)) > 0, err);
}

// A convolution or pooling of any length in time, added to its input where it has that shape.
static void add_sliding(Builder *b) {
    const int input = b->last, channels = last_shape(b).dims[2];
    Node node = node_of(draw(b, 0, 2) ? OP_CONV : draw(b, OP_AVERAGE_POOL, OP_MAX_POOL), input);
    Sliding *down = &node.window[0];
    down->size = draw(b, 2, 4);
    down->stride = last_shape(b).dims[0] > WINDOW / 4 ? draw(b, 1, 2) : 1;
    down->dilation = node.op == OP_CONV ? draw(b, 1, 2) : 1;
    const int padding = (down->size - 1) * down->dilation + 1 - down->stride;
    down->after = draw(b, 0, MIN(padding, 2));
    down->before = padding - down->after;
    node.width = node.op == OP_CONV ? channels : 0;
    node.groups = node.op == OP_CONV && draw(b, 0, 1) ? channels : 1;
    add(b, node);
    if (down->stride == 1)
        add(b, node_of_two(draw(b, 0, 1) ? OP_ADD : OP_MAXIMUM, b->last, input));
}

// Each row, times a constant and its own mean over the bands.
static void add_weighting(Builder *b) {
    const int input = b->last;
    Node node = node_of(OP_CONSTANT, -1);
    node.list = (Shape){3, {1, 1, last_shape(b).dims[2]}};
    add(b, node);
    add(b, node_of_two(OP_MULTIPLY, input, b->last));
    node = node_of(OP_REDUCE_MEAN, b->last);
    node.list = (Shape){1, {1}};
    add(b, node);
    add(b, node_of(OP_SIGMOID, b->last));
    add(b, node_of_two(OP_MULTIPLY, input, b->last));
}

static Model *random_causal_model(uint64_t seed) {
    Builder b = {.random = random_seeded(seed)};
    FrontEnd front_end = frontend_preset(PRESET_DCASE);
    front_end.bands = draw(&b, 0, 1) ? draw(&b, 3, 15) : draw(&b, 16, 38);
    assert_ok(b.model = model_start(&front_end, WINDOW, &err), err);
    for (int steps = draw(&b, 2, 5); steps > 0; steps--)
        (void (*[])(Builder *)){add_block, add_block, add_block, add_sliding,
                                add_weighting}[draw(&b, 0, 4)](&b);
    Model *model = b.model;
    const Block gru = {BLOCK_GRU, b.last, .width = draw(&b, 0, 1) ? 64 : draw(&b, 3, 20)};
    const Block head = {BLOCK_DENSE, model_add_block(model, "gru", &gru, &err), .width = 1};
    model->outputs[OUTPUT_EMBEDDING] = b.last;
    model->outputs[OUTPUT_FRAMES] = model_add_block(model, "frames", &head, &err);
    assert_ok(names_add(&model->classes, "a", &err) == 0, err);
    assert_ok(model_make_causal(model, 60, &err), err);
    // It fails, with all that can be taken away gone, if the other ops look further ahead.
    if (!model_make_causal(model, model_look_ahead(model) * draw(&b, 1, 4) / 4, &err))
        assert_ok(model_lay_out(model, &err), err);
    fill_parameters(&b);
    return model;
}

typedef struct {
    int rows;
    float *outputs[OUTPUT_COUNT];
} Result;

// In chunks of `size` frames, or of random sizes for 0. Each frame must come as soon as it can.
static Result run_chunks(const Model *model, const Network *network, Carry *carry,
                         const float *input, int frames, int size) {
    const int reach = model_reach(model), bands = model->front_end.bands;
    ChunkPass *pass;
    assert_ok(pass = chunk_pass_create(network, reach, size ? size : 9, &err), err);
    Result result = {0};
    for (int output = OUTPUT_EMBEDDING; output <= OUTPUT_FRAMES; output++)
        result.outputs[output] =
            test_malloc(sizeof(float) * frames * model_output_width(model, output));
    Random random = random_seeded(frames);
    carry_reset(carry);
    Chunk chunk = {0};
    for (int done = 0; !chunk.is_last; chunk.number++) {
        const int wanted = size ? size : (int)random_below(&random, 10);
        chunk.frames = MIN(wanted, frames - done);
        chunk.is_last = chunk.frames < wanted;
        memcpy(chunk_pass_input(pass), input + done * bands, sizeof(float) * chunk.frames * bands);
        float *to[OUTPUT_COUNT] = {0};
        for (int output = OUTPUT_EMBEDDING; output <= OUTPUT_FRAMES; output++)
            to[output] = result.outputs[output] + result.rows * model_output_width(model, output);
        result.rows += chunk_pass_forward(pass, carry, chunk, to);
        done += chunk.frames;
        assert_int_equal(result.rows, chunk.is_last  ? frames / model->stride
                                      : done > reach ? (done - 1 - reach) / model->stride + 1
                                                     : 0);
    }
    chunk_pass_free(pass);
    return result;
}

static void result_free(Result *result) {
    test_free(result->outputs[OUTPUT_EMBEDDING]);
    test_free(result->outputs[OUTPUT_FRAMES]);
}

static void check_against_reference(const Model *model, const float *input, int frames,
                                    const Result *result, double tolerance) {
    static Shape shapes[MAX_NODES];
    assert_true(model_shapes(model, frames, shapes));
    for (int output = OUTPUT_EMBEDDING; output <= OUTPUT_FRAMES; output++) {
        float *expected = by_reference(model, shapes, input, model->outputs[output]);
        for (size_t i = 0; i < shape_size(&shapes[model->outputs[output]]); i++)
            if (!(fabsf(result->outputs[output][i] - expected[i]) <=
                  tolerance * (1 + fabsf(expected[i]))))
                fail_msg("output %d, value %zu: %g, not %g", output, i, result->outputs[output][i],
                         expected[i]);
        free(expected);
    }
}

static void check_graph(int seed, int precision) {
    Model *model = random_causal_model(seed);
    const int frames = model->stride + seed * 7 % (MAX_FRAMES - model->stride);
    Network *network;
    Carry *carry;
    assert_ok(network = network_create(model, MODE_STREAM, precision, NULL, &err), err);
    assert_ok(carry = carry_create(network, model_reach(model), &err), err);
    float *input = test_malloc(sizeof(float) * frames * model->front_end.bands);
    Random random = random_seeded(seed);
    for (int i = 0; i < frames * model->front_end.bands; i++)
        input[i] = (float)random_normal(&random);

    Result whole = run_chunks(model, network, carry, input, frames, MAX_FRAMES);
    check_against_reference(model, input, frames, &whole, precision ? 0.15 : 1e-4);
    network_drop_weights(network, model);
    for (int size = 0; size <= 1; size++) {
        Result cut = run_chunks(model, network, carry, input, frames, size);
        for (int output = OUTPUT_EMBEDDING; output <= OUTPUT_FRAMES; output++)
            assert_memory_equal(whole.outputs[output], cut.outputs[output],
                                sizeof(float) * whole.rows * model_output_width(model, output));
        result_free(&cut);
    }
    result_free(&whole);
    test_free(input);
    carry_free(carry);
    network_free(network);
    model_free(model);
}

static void chunks_give_the_whole_clips_result(void) {
    for (int seed = 0; seed < GRAPHS; seed++)
        check_graph(seed, seed % 3 ? PRECISION_FP32 : PRECISION_FAST);
}

static void ops_that_see_the_whole_window_are_refused(void **state) {
    (void)state;
    Node mean = node_of(OP_REDUCE_MEAN, 0), softmax = node_of(OP_SOFTMAX, 0);
    mean.list = (Shape){1, {0}};
    const Node nodes[] = {mean, softmax};
    const FrontEnd front_end = frontend_preset(PRESET_DCASE);
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        Builder b = {.model = model_start(&front_end, WINDOW, &err)};
        assert_ok(b.model && names_add(&b.model->classes, "a", &err) == 0, err);
        add(&b, nodes[i]);
        add(&b, node_of_two(OP_ADD, 0, b.last));
        const Block head = {BLOCK_DENSE, b.last, .width = 1};
        b.model->outputs[OUTPUT_FRAMES] = model_add_block(b.model, "frames", &head, &err);
        assert_refused(model_make_causal(b.model, 60, &err), err, "looks at the whole window");
        model_free(b.model);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_EVERY_INTEGER_VARIANT(chunks_give_the_whole_clips_result),
        cmocka_unit_test(ops_that_see_the_whole_window_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
