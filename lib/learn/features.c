#include "learn/features.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "learn/builder.h"
#include "nn/layer.h"

static const char FEATURES_NAME[] = "learn_features";
static const double CONTEXT_SECONDS = 0.45; // on each side of a frame-wise model's frame
// Of a deep network's layers, only this last share is read: the earlier ones add noise.
static const double DEPTH_SHARE = 0.6;
enum { SMALL_MAP = 8 }; // places in a feature map, up to which its mean beats its maximum

// The places of a layer's value that are pooled into one row; 0 if it has no such rows.
static size_t count_places(const Model *model, const Node *node) {
    const Shape *shape = &node->shape;
    if (model->patch_step)
        return shape->rank == 3 ? shape_span(shape, 0, 2) : 0;
    const int rows = model->nodes[model->outputs[model_score_output(model)]].shape.dims[0];
    if (shape->rank < 2 || shape->rank > 3 || shape->dims[0] != rows || node->varying > 1)
        return 0;
    return shape_span(shape, 1, shape->rank - 1);
}

// The results of the fused convolutions and GRUs. Reading a node inside a fused layer would split
// it, and change the last bits of the old classes' scores.
static int find_layers(const Model *model, int *results, Error *err) {
    const int scores = model_score_output(model);
    Network network = {.model = model, .mode = MODE_INFER};
    int count = fuse_layers(&network, 1u << scores, err) ? 0 : -1;
    for (int i = 0; count >= 0 && i < network.layer_count; i++) {
        const Layer *layer = &network.layers[i];
        const bool is_layer = layer->node->op == OP_CONV || layer->node->op == OP_GRU;
        if (is_layer && count_places(model, &model->nodes[layer->result]))
            results[count++] = layer->result;
    }
    free(network.layers);
    if (count == 0)
        error_set(err, "it has no convolution or GRU with a row per frame to learn from");
    return count;
}

static int pool_layer(Builder *builder, int index) {
    const Model *model = builder->model;
    const size_t places = count_places(model, &model->nodes[index]);
    if (model->patch_step)
        index = build_reduction(builder, places > SMALL_MAP ? OP_REDUCE_MAX : OP_REDUCE_MEAN, index,
                                (Shape){2, {0, 1}});
    else if (places > 1)
        index = build_reduction(builder, OP_REDUCE_MAX, index, (Shape){1, {1}});
    return build_rows(builder, index);
}

static int average_over_time(Builder *builder, int input) {
    const Model *model = builder->model;
    const double period = (double)model->stride * model->front_end.hop / model->front_end.rate;
    const int side = (int)lround(CONTEXT_SECONDS / period);
    const int after = model->causal ? 0 : side; // its look-ahead stays as it is
    Node pool = node_of(OP_AVERAGE_POOL, build_reshape(builder, input, (Shape){3, {0, 1, -1}}));
    pool.window[0] = (Sliding){side + 1 + after, 1, 1, side, after};
    return build_node(builder, pool);
}

static bool add_nodes(Model *model, Error *err) {
    int results[MAX_NODES], pooled[MAX_FEATURE_LAYERS];
    const int found = find_layers(model, results, err), count = MIN(found, MAX_FEATURE_LAYERS);
    if (found <= 0)
        return false;
    // From the last layer back, in steps that widen.
    Builder builder = {model, err, false};
    const double span = fmax(count - 1, DEPTH_SHARE * (found - 1));
    for (int i = 0; i < count; i++) {
        const int back = i ? (int)lround(span * pow((double)i / (count - 1), 1.5)) : 0;
        pooled[i] = pool_layer(&builder, results[found - 1 - MAX(back, i)]);
    }
    int features = build_concat(&builder, pooled, count);
    if (!model->patch_step)
        features = average_over_time(&builder, features);
    features = build_rows(&builder, features);
    if (builder.failed)
        return false;
    memcpy(model->nodes[features].name, FEATURES_NAME, sizeof FEATURES_NAME);
    return model_lay_out(model, err);
}

bool features_add(Model *model, Features *features, Error *err) {
    if (model_find_node(model, FEATURES_NAME) < 0 && !add_nodes(model, err))
        return false;
    *features = (Features){.node = model_find_node(model, FEATURES_NAME)};
    const Node *last = &model->nodes[features->node], *concat = last;
    while (concat->op != OP_CONCAT && concat->input_count)
        concat = &model->nodes[concat->inputs[0]];
    features->layer_count = MIN(concat->input_count, MAX_FEATURE_LAYERS);
    for (int i = 0; i < features->layer_count; i++) {
        features->layer_widths[i] = shape_channels(&model->nodes[concat->inputs[i]].shape);
        features->width += features->layer_widths[i];
    }
    if (last->shape.rank != 2 || last->shape.dims[1] != features->width)
        return FAIL(err, "its node %s is not one that crnn-learn made", FEATURES_NAME);
    return true;
}
