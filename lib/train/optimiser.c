#include "train/optimiser.h"

#include <math.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "kernel/training.h"
#include "train/muon.h"
#include "train/schedule.h"

static const double BETA1 = 0.9, BETA2 = 0.999, EPSILON = 1e-8;

bool optimiser_init(Optimiser *optimiser, Model *student, Model *teacher, Error *err) {
    size_t count = student->trained_count;
    *optimiser = (Optimiser){.student = student, .teacher = teacher};
    return (optimiser->gradient = allocate(count, sizeof(float), err)) &&
           (optimiser->mean = allocate(count, sizeof(float), err)) &&
           (optimiser->square = allocate(count, sizeof(float), err)) &&
           (optimiser->scratch = allocate(3 * count, sizeof(float), err));
}

void optimiser_free(Optimiser *optimiser) {
    free(optimiser->gradient);
    free(optimiser->mean);
    free(optimiser->square);
    free(optimiser->scratch);
}

static bool in_discriminator(const Model *model, int node) {
    while (node > 0 && model->nodes[node].op != OP_REVERSE_GRADIENT)
        node = model->nodes[node].inputs[0];
    return node > 0;
}

// The matrices between hidden layers. The first convolution and the heads stay with Adam.
static bool suits_muon(const Model *model, int node, const Tensor *tensor) {
    const bool is_head = model->nodes[node].op == OP_DENSE && model->nodes[node].shape.rank < 3;
    return tensor->rank > 1 && tensor->shape[1] > 1 && !is_head;
}

// What one tensor's step depends on, for either optimiser.
typedef struct {
    double rate;
    float shrink;       // what weight decay leaves
    float teacher_keep; // the old teacher's part in the new one
} StepSizes;

static bool muon_step(const Optimiser *optimiser, const Tensor *tensor, StepSizes sizes) {
    muon_direction(optimiser->gradient + tensor->offset, optimiser->mean + tensor->offset,
                   tensor->shape[0], (int)(tensor->size / tensor->shape[0]),
                   optimiser->scratch + 3 * tensor->offset);
    PlainStep step = {.values = optimiser->student->values,
                      .average = optimiser->teacher->values,
                      .direction = optimiser->gradient,
                      .rate = (float)sizes.rate,
                      .shrink = sizes.shrink,
                      .keep = sizes.teacher_keep};
    return KERNELS(training_kernels)->descend(&step, tensor->offset, tensor->size);
}

// `taken` counts this step too.
static bool adam_step(const Optimiser *optimiser, const Tensor *tensor, StepSizes sizes,
                      double taken) {
    AdamStep step = {.values = optimiser->student->values,
                     .average = optimiser->teacher->values,
                     .mean = optimiser->mean,
                     .square = optimiser->square,
                     .gradient = optimiser->gradient,
                     .beta1 = (float)BETA1,
                     .beta2 = (float)BETA2,
                     .epsilon = (float)EPSILON,
                     .step_size = (float)(sizes.rate / (1 - pow(BETA1, taken))),
                     .square_scale = (float)(1 / (1 - pow(BETA2, taken))),
                     .shrink = sizes.shrink,
                     .keep = sizes.teacher_keep};
    return KERNELS(training_kernels)->adam(&step, tensor->offset, tensor->size);
}

typedef struct {
    const Optimiser *optimiser;
    const Recipe *recipe;
    long long step;
    atomic_bool finite;
} Update;

static void update_tensor(void *context, int index, int thread) {
    (void)thread;
    Update *update = context;
    const Optimiser *optimiser = update->optimiser;
    const Recipe *recipe = update->recipe;
    const Model *model = optimiser->student;
    const int node = model->node_count - 1 - index / MAX_SLOTS; // the largest tend to come last
    const Tensor *tensor = &model->nodes[node].tensors[index % MAX_SLOTS];
    if (!tensor->name || tensor->statistic || model->nodes[node].frozen)
        return;
    Schedule schedule = schedule_at(recipe, update->step);
    double rate =
        schedule.rate * (in_discriminator(model, node) ? recipe->domain_rate : recipe->rate);
    StepSizes sizes = {rate, tensor->rank > 1 ? (float)(1 - rate * recipe->weight_decay) : 1,
                       (float)schedule.teacher_keep};
    bool finite = recipe->optimiser == OPTIMISER_MUON && suits_muon(model, node, tensor)
                      ? muon_step(optimiser, tensor, sizes)
                      : adam_step(optimiser, tensor, sizes, (double)update->step + 1);
    if (!finite)
        update->finite = false;
}

bool optimiser_step(const Optimiser *optimiser, const Recipe *recipe, long long step, Pool *pool) {
    Update update = {optimiser, recipe, step, true};
    pool_run(pool, optimiser->student->node_count * MAX_SLOTS, update_tensor, &update);
    return update.finite;
}
