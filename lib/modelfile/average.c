#include "modelfile/average.h"

static bool same_layers(const Model *a, const Model *b) {
    if (a->node_count != b->node_count)
        return false;
    for (int i = 0; i < a->node_count; i++)
        for (int slot = 0; slot < MAX_SLOTS; slot++)
            if (a->nodes[i].op != b->nodes[i].op ||
                a->nodes[i].tensors[slot].size != b->nodes[i].tensors[slot].size)
                return false;
    return true;
}

static bool same_scaling(Scaling a, Scaling b) {
    return a.kind == b.kind && a.offset_db == b.offset_db && a.range_db == b.range_db;
}

bool average_add(Model *mean, int count, const Model *other, Error *err) {
    if (!names_equal(&mean->classes, &other->classes))
        return FAIL(err, "its classes differ from the first model's");
    if (!same_scaling(mean->scaling, other->scaling))
        return FAIL(err, "its input scaling differs from the first model's");
    if (!same_layers(mean, other))
        return FAIL(err, "its layers differ from the first model's");
    for (int i = 0; i < mean->node_count; i++)
        for (int slot = 0; slot < MAX_SLOTS; slot++)
            for (size_t k = 0; k < mean->nodes[i].tensors[slot].size; k++) {
                float *value = model_tensor(mean, i, slot) + k;
                *value += (model_tensor(other, i, slot)[k] - *value) / (float)(count + 1);
            }
    return true;
}
