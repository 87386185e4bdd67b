// Which of a network's outputs are its scores, tags and embedding, and whether they are logits.
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "import/layout.h"
#include "import/network.h"

static bool is_layer(const Node *node) {
    return node->op == OP_CONV || node->op == OP_DENSE || node->op == OP_GRU;
}

// The last layer on the way to a node, by first inputs; 0 if there is none.
static int last_layer(const Graph *graph, int index) {
    while (!is_layer(node_at(graph, index)) && node_at(graph, index)->input_count)
        index = node_at(graph, index)->inputs[0];
    return is_layer(node_at(graph, index)) ? index : 0;
}

// What is known of a node's values: logits, or from 0 to `top`, or neither.
typedef struct {
    double top; // 0 if unknown
    bool logits;
    bool weights; // normalised to sum to 1, or such weights times probabilities
} Range;

static Range combined_range(const Graph *graph, const Node *node, const Range *ranges) {
    Range a = ranges[node->inputs[0]], b = ranges[node->inputs[node->input_count - 1]];
    bool both = a.top && b.top;
    switch (node->op) {
    case OP_ADD:
        return (Range){.logits = a.logits && b.logits, .top = both ? a.top + b.top : 0};
    case OP_MULTIPLY:
        return (Range){.top = a.top * b.top, .weights = a.weights || b.weights};
    case OP_DIVIDE: // by a sum of weights: a weighted mean, or normalised weights
        if (!both || node_at(graph, node->inputs[1])->op != OP_REDUCE_SUM)
            return (Range){0};
        return (Range){.top = 1, .weights = node_at(graph, node->inputs[0])->op != OP_REDUCE_SUM};
    default:
        for (int i = 1; i < node->input_count; i++) {
            b = ranges[node->inputs[i]];
            a = (Range){.logits = a.logits && b.logits,
                        .top = a.top && b.top ? MAX(a.top, b.top) : 0};
        }
        return a;
    }
}

static Range range_of(const Graph *graph, const Node *node, const Range *ranges) {
    Range in = node->input_count ? ranges[node->inputs[0]] : (Range){0};
    switch (node->op) {
    case OP_CONV:
    case OP_DENSE:
        return (Range){.logits = true};
    case OP_BATCH_NORM:
        return (Range){.logits = in.logits};
    case OP_SIGMOID:
    case OP_HARD_SIGMOID:
    case OP_SOFTMAX:
        return (Range){.top = 1, .weights = node->op == OP_SOFTMAX};
    case OP_CLIP:
        return node->low >= 0 && node->high <= 1 ? (Range){.top = 1, .weights = in.weights}
               : in.top                          ? in
                        : (Range){.logits = in.logits && node->low < 0 && node->high > 0};
    case OP_AFFINE:
        if (node->alpha <= 0)
            return (Range){0};
        return (Range){.logits = in.logits,
                       .top = in.top && node->beta >= 0 ? in.top * node->alpha + node->beta : 0};
    case OP_POWER:
        return (Range){.top = in.top && in.top <= 1 && node->exponent > 0};
    case OP_REDUCE_SUM:
        return (Range){.top = in.weights ? in.top : in.top * MAX_MODEL_WINDOW};
    case OP_RESHAPE:
    case OP_TRANSPOSE:
    case OP_SLICE:
    case OP_REPEAT:
    case OP_REDUCE_MEAN:
    case OP_REDUCE_MAX:
    case OP_AVERAGE_POOL:
    case OP_MAX_POOL:
        return in;
    case OP_ADD:
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_MAXIMUM:
    case OP_MINIMUM:
    case OP_CONCAT:
        return combined_range(graph, node, ranges);
    default:
        return (Range){0};
    }
}

static int score_type_of(const Graph *graph, int index) {
    Range ranges[MAX_NODES] = {0};
    for (int i = 0; i <= index; i++)
        ranges[i] = range_of(graph, node_at(graph, i), ranges);
    if (ranges[index].logits)
        return SCORES_LOGITS;
    return ranges[index].top && ranges[index].top < 1.0001 ? SCORES_PROBABILITIES : SCORES_AUTO;
}

// Whether another output is computed from this one through a layer.
static bool feeds_layer(const Graph *graph, const GraphOutput *output) {
    enum { APART, FOLLOWS, THROUGH_LAYER };
    char state[MAX_NODES] = {APART};
    int start = output->value->node;
    while (node_at(graph, start)->op == OP_RESHAPE || node_at(graph, start)->op == OP_TRANSPOSE)
        start = node_at(graph, start)->inputs[0];
    state[start] = FOLLOWS;
    for (int index = start + 1; index < graph->model->node_count; index++) {
        const Node *node = node_at(graph, index);
        for (int i = 0; i < node->input_count; i++)
            state[index] = (char)MAX(state[index], state[node->inputs[i]]);
        if (state[index] && is_layer(node))
            state[index] = THROUGH_LAYER;
    }
    for (int i = 0; i < graph->output_count; i++)
        if (state[graph->outputs[i].value->node] == THROUGH_LAYER)
            return true;
    return false;
}

typedef struct {
    const GraphOutput *output;
    int time, channels; // axes, or SPARE_AXIS
    int rows, width;    // 0 if it has more than those two axes
    bool features;      // rather than scores
} Candidate;

static Candidate describe(const Graph *graph, const GraphOutput *output) {
    const Array *x = output->value;
    Candidate found = {output, SPARE_AXIS, SPARE_AXIS, 1, 1, false};
    found.features = feeds_layer(graph, output) ||
                     (graph->output_count > 1 && strcasestr(output->name, "embed"));
    int axes[MAX_RANK], count = 0, width = node_at(graph, last_layer(graph, x->node))->width;
    for (int i = 0; i < x->shape.rank; i++)
        if (x->shape.dims[x->order[i]] != 1)
            axes[count++] = x->order[i];
    if (count == 1) {
        *(width == 1 ? &found.time : &found.channels) = axes[0];
    } else if (count == 2) {
        bool turned = x->shape.dims[axes[0]] == width && x->shape.dims[axes[1]] != width;
        found.time = axes[turned];
        found.channels = axes[!turned];
    }
    if (found.time != SPARE_AXIS)
        found.rows = x->shape.dims[found.time];
    if (found.channels != SPARE_AXIS)
        found.width = x->shape.dims[found.channels];
    if (count > 2)
        found.rows = found.width = 0;
    return found;
}

typedef struct {
    Graph *graph;
    Candidate items[MAX_GRAPH_OUTPUTS];
} Candidates;

static bool fail_with_list(const Graph *graph, const char *problem, const char *option) {
    char list[600] = "";
    for (int i = 0; i < graph->output_count; i++) {
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%.60s (%s)", i ? ", " : "",
                 graph->outputs[i].name, shape_text(&graph->outputs[i].value->shape).text);
    }
    return FAIL(graph->err, "%s; --%s takes one of: %s", problem, option, list);
}

// Takes the output called `name` or, with no name, the one whose bit is in `suitable`. Leaves NULL
// if there is none.
static bool choose(const Candidates *all, const char *option, const char *name, unsigned suitable,
                   const Candidate **chosen) {
    *chosen = NULL;
    for (int i = 0; i < all->graph->output_count; i++) {
        if (name ? strcmp(name, all->items[i].output->name) != 0 : !(suitable >> i & 1))
            continue;
        if (*chosen && (*chosen)->output->value->node != all->items[i].output->value->node)
            return fail_with_list(all->graph, "several outputs would fit", option);
        *chosen = &all->items[i];
    }
    if (name && !*chosen && strcmp(name, "none") != 0)
        return fail_with_list(all->graph, "it has no output of that name", option);
    return true;
}

static bool is_input_of_sigmoid(const Graph *graph, const Array *x) {
    for (int i = 0; i < graph->output_count; i++) {
        const Node *node = node_at(graph, graph->outputs[i].value->node);
        if ((node->op == OP_SIGMOID || node->op == OP_SOFTMAX) && node->inputs[0] == x->node)
            return true;
    }
    return false;
}

// A bit for each output that may be scores of `width` classes, or of any number if that is 0.
static unsigned possible_scores(const Candidates *all, bool per_frame, int width) {
    unsigned found = 0;
    for (int i = 0; i < all->graph->output_count; i++) {
        const Candidate *item = &all->items[i];
        if (!item->features && item->width && (!width || item->width == width) &&
            (item->rows > 1) == per_frame && !is_input_of_sigmoid(all->graph, item->output->value))
            found |= 1u << i;
    }
    return found;
}

static int place_output(Graph *graph, const Candidate *output, const Array *x) {
    if (!x || output->rows == 1)
        return x ? x->node : -1;
    return place(graph, x, &(Layout){2, {output->time, output->channels}});
}

static bool assign_scores(Graph *graph, const Candidate *chosen, int type, ScoreOutput *scores) {
    Array x = *chosen->output->value;
    if (!chosen->width)
        return FAIL(graph->err, "output %s, of %s, is not frames by classes", chosen->output->name,
                    shape_text(&x.shape).text);
    *scores = (ScoreOutput){chosen->width, chosen->rows > 1, false};
    if (type == SCORES_AUTO) {
        type = score_type_of(graph, x.node);
        scores->added_sigmoid = type == SCORES_LOGITS;
    }
    if (type == SCORES_AUTO)
        return FAIL(graph->err, "output %s may hold logits or probabilities; give --score-type",
                    chosen->output->name);
    const Array *y = &x;
    if (type == SCORES_SOFTMAX_LOGITS) {
        y = graph_softmax(graph, y, chosen->channels);
    } else if (type == SCORES_PROBABILITIES && node_at(graph, x.node)->op == OP_SIGMOID) {
        x.node = node_at(graph, x.node)->inputs[0];
        type = SCORES_LOGITS;
    }
    int node = place_output(graph, chosen, y);
    graph->model->outputs[type == SCORES_LOGITS ? OUTPUT_FRAMES : OUTPUT_POSTERIORS] = node;
    return node >= 0;
}

static bool assign_tags(const Candidates *all, const NetworkOptions *options,
                        const Candidate *scores) {
    Graph *graph = all->graph;
    const Candidate *tags;
    unsigned suitable = scores->rows > 1 ? possible_scores(all, false, scores->width) : 0;
    if (!choose(all, "tags", options->tags, suitable, &tags))
        return false;
    if (!tags)
        return true;
    const Array *x = tags->output->value;
    int type = score_type_of(graph, x->node);
    if (type == SCORES_AUTO)
        type = options->score_type;
    if (type == SCORES_AUTO)
        return FAIL(graph->err,
                    "output %s may hold logits or probabilities; give --score-type or --tags none",
                    tags->output->name);
    if (type != SCORES_PROBABILITIES)
        x = graph_unary(graph, x, OP_SIGMOID);
    graph->model->outputs[OUTPUT_TAGS] = x ? x->node : -1;
    return x;
}

// Where the file gives none, it is the input of the layer that computes the scores.
static bool assign_embedding(const Candidates *all, const char *name, const Candidate *scores) {
    Graph *graph = all->graph;
    const Candidate *embedding;
    unsigned suitable = 0;
    for (int i = 0; i < graph->output_count; i++)
        if (all->items[i].features && all->items[i].rows == scores->rows)
            suitable |= 1u << i;
    if (!choose(all, "embedding", name, suitable, &embedding))
        return false;
    int *output = &graph->model->outputs[OUTPUT_EMBEDDING];
    if (embedding && embedding->rows != scores->rows)
        return FAIL(graph->err, "output %s has not the scores' frames", embedding->output->name);
    if (embedding) {
        *output = place_output(graph, embedding, embedding->output->value);
        return *output >= 0;
    }
    int layer = last_layer(graph, scores->output->value->node);
    if (name || !layer)
        return true;
    int input = node_at(graph, layer)->inputs[0];
    const Shape *shape = &node_at(graph, input)->shape;
    if (shape_span(shape, 0, shape->rank - 1) == (size_t)scores->rows &&
        (scores->rows == 1 || shape->dims[0] == scores->rows))
        *output = input;
    return true;
}

bool assign_outputs(Graph *graph, const NetworkOptions *options, ScoreOutput *scores) {
    Candidates all = {.graph = graph};
    if (!graph->output_count)
        return FAIL(graph->err, "no output depends on its input");
    for (int i = 0; i < graph->output_count; i++)
        all.items[i] = describe(graph, &graph->outputs[i]);

    // Scores per frame are preferred, and those of the right width.
    int width = options->classes ? options->classes->count : 0;
    unsigned suitable = 0;
    for (int attempt = 0; attempt < 4 && !suitable; attempt++)
        suitable = possible_scores(&all, attempt % 2 == 0, attempt < 2 ? width : 0);
    const Candidate *chosen;
    if (!choose(&all, "scores", options->scores, suitable, &chosen))
        return false;
    if (!chosen)
        return fail_with_list(graph, "no output looks like scores of classes", "scores");
    return assign_scores(graph, chosen, options->score_type, scores) &&
           assign_tags(&all, options, chosen) && assign_embedding(&all, options->embedding, chosen);
}
