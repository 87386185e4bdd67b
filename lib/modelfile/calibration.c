#include "modelfile/calibration.h"

#include "kernel/scan.h"

// Of all that decides the values inside the network. Stripping the model does not change it.
static int64_t fingerprint(const Model *model) {
    const double settings[] = {model->scaling.kind, model->scaling.offset_db,
                               model->scaling.range_db, model->causal};
    uint64_t hash = KERNELS(scan_kernels)->hash(settings, sizeof settings, 0);
    for (int i = 0; i < model->node_count; i++) {
        const Node *node = &model->nodes[i];
        for (int slot = 0; !node->training_only && slot < MAX_SLOTS; slot++)
            if (node->tensors[slot].name)
                hash = KERNELS(scan_kernels)
                           ->hash(model_tensor(model, i, slot),
                                  node->tensors[slot].size * sizeof(float), hash);
    }
    return (int64_t)(hash >> 11); // 53 bits survive any reader of JSON
}

void calibration_grant(Model *model, double error) {
    model->calibration.precision = PRECISION_FAST;
    model->calibration.error = error;
    model->calibration.fingerprint = fingerprint(model);
}

void calibration_drop(Model *model) {
    names_free(&model->calibration.without_int8);
    model->calibration = (PrecisionMark){0};
}

bool calibration_holds(const Model *model) {
    return model->calibration.precision == PRECISION_FAST &&
           model->calibration.fingerprint == fingerprint(model);
}

void calibration_pack(Packer *packer, const Model *model) {
    const PrecisionMark *calibration = &model->calibration;
    pack_map(packer, "calibration", 4);
    pack_choice(packer, "precision", PRECISION_CHOICES, calibration->precision);
    pack_real(packer, "error", calibration->error);
    pack_names(packer, "without_int8", &calibration->without_int8);
    pack_int(packer, "fingerprint", calibration->fingerprint);
}

bool calibration_unpack(const Value *map, Model *model, Error *err) {
    PrecisionMark *calibration = &model->calibration;
    const Value *mark = map_find(map, "calibration");
    if (!mark)
        return true;
    if (!get_map(mark, NULL, &mark, err) ||
        !get_choice(mark, "precision", PRECISION_CHOICES, &calibration->precision, err) ||
        !get_real(mark, "error", 0, 1, &calibration->error, err) ||
        !get_names(mark, "without_int8", MAX_NODES, &calibration->without_int8, err) ||
        !get_wide(mark, "fingerprint", 0, INT64_MAX, &calibration->fingerprint, err))
        return FAIL_IN(err, "calibration");
    return true;
}
