// Where a value's axes lie in a node's tensor. For the operations of graph.h alone.
#pragma once

#include "import/graph.h"

enum { SPARE_AXIS = -1 };

// The value's axis for each axis of the tensor, or SPARE_AXIS for one of length 1 that stands for
// none. Only axes of length 1 may be missing.
typedef struct {
    int count, axes[MAX_RANK];
} Layout;

// The layout that needs no transposing and, if there is one, no reshaping.
Layout layout_of(const Graph *graph, const Array *x);
// The same but for `axis`, which comes last.
Layout layout_ending_in(const Graph *graph, const Array *x, int axis);
// The position of `axis`, which is added if it is missing.
int layout_include(Layout *layout, int axis);
Shape layout_shape(const Layout *layout, const Shape *shape);
// Whether two values of one rank have their axes longer than 1 in the same order.
bool same_order(const Array *a, const Array *b);

// A node that holds `x` in this layout, or -1.
int place(Graph *graph, const Array *x, const Layout *layout);
// Adds a node, unless one of its inputs is -1. Returns its index, or -1.
int add_node(Graph *graph, const Node *node);
// Fills a new node's parameter from a constant; NULL leaves zeros.
bool set_parameter(Graph *graph, int node, int slot, const Array *constant);
// The value of this shape that `node` holds in this layout; NULL if the node is -1.
const Array *array_at(Graph *graph, int node, const Shape *shape, const Layout *layout);
Array *array_copy(Graph *graph, const Array *x);

// The constant whose value at index i is x->data[offset + the sum of i[axis] * strides[axis]].
const Array *constant_view(Graph *graph, const Array *x, const Shape *shape, ptrdiff_t offset,
                           const ptrdiff_t *strides);
void row_major_strides(const Shape *shape, ptrdiff_t *strides);
// The shape that two of equal rank broadcast to.
bool common_shape(Graph *graph, const Shape *a, const Shape *b, Shape *shape);

static inline const Node *node_at(const Graph *graph, int index) {
    return &graph->model->nodes[index];
}
