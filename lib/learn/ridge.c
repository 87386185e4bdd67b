// With S the roots of the weights and G the rows' Gram matrix, solves (S G S + I) x = S y. The
// solution is then the sum of the rows, each times its S x.
#include "learn/ridge.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/blas.h"

enum { BLOCK_COLUMNS = 256, MAX_ITERATIONS = 200 };
static const double TOLERANCE = 1e-5; // of the squared residual, against its first value

typedef struct {
    int rows, columns, depth;
    Matrix a, b;
    float *result;
} Multiplication;

static void multiply_block(void *context, int block, int thread) {
    (void)thread;
    const Multiplication *m = context;
    const size_t first = (size_t)block * BLOCK_COLUMNS;
    Matrix b = m->b;
    b.values += first * (b.transposed ? b.stride : 1);
    blas_multiply(m->rows, MIN(BLOCK_COLUMNS, m->columns - (int)first), m->depth, m->a, b, false,
                  m->result + first, m->columns);
}

// result [rows][columns] = a [rows][depth] times b
static void multiply(Pool *pool, int rows, int columns, int depth, const float *a, Matrix b,
                     float *result) {
    Multiplication m = {rows, columns, depth, {a, depth, false}, b, NULL};
    m.result = result;
    pool_run(pool, CEIL_DIV(columns, BLOCK_COLUMNS), multiply_block, &m);
}

bool ridge_start(Ridge *ridge, const float *rows, int count, int width, Pool *pool, Error *err) {
    *ridge = (Ridge){count, width, rows, allocate_floats((size_t)count * count, err), pool};
    if (ridge->gram)
        multiply(pool, count, count, width, rows, (Matrix){rows, width, true}, ridge->gram);
    return ridge->gram;
}

void ridge_free(Ridge *ridge) {
    free(ridge->gram);
}

// The vectors of one problem, or of all: [problems][count].
typedef struct {
    float *root, *x, *residual, *direction, *scaled, *product;
} Vectors;
enum { VECTOR_COUNT = 6 };

static Vectors vectors_at(float *first, size_t spacing) {
    return (Vectors){first,
                     first + spacing,
                     first + 2 * spacing,
                     first + 3 * spacing,
                     first + 4 * spacing,
                     first + 5 * spacing};
}

double dot_product(const float *a, const float *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return sum;
}

// One step, given G S direction in `product`. False once the squared residual is within `goal`.
static bool take_step(Vectors v, int count, double goal) {
    const double before = dot_product(v.residual, v.residual, count);
    if (before <= goal)
        return false;
    for (int i = 0; i < count; i++)
        v.product[i] = v.root[i] * v.product[i] + v.direction[i];
    const float step = (float)(before / dot_product(v.direction, v.product, count));
    for (int i = 0; i < count; i++) {
        v.x[i] += step * v.direction[i];
        v.residual[i] -= step * v.product[i];
    }
    const double after = dot_product(v.residual, v.residual, count);
    for (int i = 0; i < count; i++) {
        v.direction[i] = v.residual[i] + (float)(after / before) * v.direction[i];
        v.scaled[i] = v.root[i] * v.direction[i];
    }
    return after > goal;
}

bool ridge_solve(const Ridge *ridge, int problems, const float *targets, const float *weights,
                 float *solutions, Error *err) {
    const int count = ridge->count;
    const size_t size = (size_t)problems * count;
    float *memory = allocate(VECTOR_COUNT * size, sizeof(float), err);
    double *goals = memory ? allocate(problems, sizeof *goals, err) : NULL;
    if (!goals) {
        free(memory);
        return false;
    }
    const Vectors all = vectors_at(memory, size);
    for (size_t i = 0; i < size; i++) {
        all.root[i] = sqrtf(weights[i]);
        all.direction[i] = all.residual[i] = all.root[i] * targets[i];
        all.scaled[i] = all.root[i] * all.direction[i];
        goals[i / count] += TOLERANCE * all.residual[i] * all.residual[i];
    }
    bool unfinished = true;
    for (int iteration = 0; unfinished && iteration < MAX_ITERATIONS; iteration++) {
        multiply(ridge->pool, problems, count, count, all.scaled,
                 (Matrix){ridge->gram, count, true}, all.product);
        unfinished = false;
        for (size_t p = 0; p < (size_t)problems; p++)
            unfinished |= take_step(vectors_at(memory + p * count, size), count, goals[p]);
    }
    for (size_t i = 0; i < size; i++)
        all.x[i] *= all.root[i];
    multiply(ridge->pool, problems, ridge->width, count, all.x,
             (Matrix){ridge->rows, ridge->width, false}, solutions);
    free(goals);
    free(memory);
    return true;
}
