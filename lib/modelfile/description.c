#include "modelfile/description.h"

#include "base/memory.h"
#include "modelfile/calibration.h"
#include "modelfile/nodes.h"
#include "stream/settings.h"

enum { MODEL_VERSION = 2, MAX_DECIBELS = 1000 };

static const Field SCALING_FIELDS[] = {
    {"kind", FIELD_CHOICE, offsetof(Scaling, kind), 0, 0, SCALING_CHOICES},
    {"offset_db", FIELD_REAL, offsetof(Scaling, offset_db), -MAX_DECIBELS, MAX_DECIBELS, NULL},
    {"range_db", FIELD_REAL, offsetof(Scaling, range_db), 0, MAX_DECIBELS, NULL},
    {0},
};

static const Field MODEL_FIELDS[] = {
    {"window", FIELD_INT, offsetof(Model, window), 1, MAX_MODEL_WINDOW, NULL},
    {"fill_window", FIELD_BOOL, offsetof(Model, fill_window), 0, 0, NULL},
    {"pooling", FIELD_CHOICE, offsetof(Model, pooling), 0, 0, POOLING_CHOICES},
    {0},
};

// Version 1 has none of these.
static const Field OPTIONAL_FIELDS[] = {
    {"patch_step", FIELD_INT, offsetof(Model, patch_step), 0, MAX_MODEL_WINDOW, NULL},
    {"min_window", FIELD_INT, offsetof(Model, min_window), 0, MAX_MODEL_WINDOW, NULL},
    {"causal", FIELD_BOOL, offsetof(Model, causal), 0, 0, NULL},
    {0},
};

static void pack_provenance(Packer *packer, const Provenance *provenance) {
    pack_map(packer, "provenance", provenance->recipe ? 3 : 2);
    if (provenance->recipe)
        pack_text(packer, "recipe", provenance->recipe);
    pack_int(packer, "seed", provenance->seed);
    pack_int(packer, "steps", provenance->steps);
}

void description_pack(Packer *packer, const Model *model, int more_pairs) {
    const bool calibrated = calibration_holds(model);
    pack_map(packer, NULL,
             9 + calibrated + fields_count(MODEL_FIELDS) + fields_count(OPTIONAL_FIELDS) +
                 more_pairs);
    pack_text(packer, MODEL_MAGIC_KEY, MODEL_MAGIC);
    pack_int(packer, "version", MODEL_VERSION);
    pack_frontend(packer, "front_end", &model->front_end);
    pack_map(packer, "scaling", fields_count(SCALING_FIELDS));
    fields_pack(packer, SCALING_FIELDS, &model->scaling);
    fields_pack(packer, MODEL_FIELDS, model);
    fields_pack(packer, OPTIONAL_FIELDS, model);
    pack_names(packer, "classes", &model->classes);
    pack_profiles(packer, "profiles", &model->profiles, model->classes.count);
    pack_provenance(packer, &model->provenance);
    if (calibrated)
        calibration_pack(packer, model);
    nodes_pack(packer, model);
}

static bool get_provenance(const Value *map, Provenance *provenance, Error *err) {
    return get_map(map, "provenance", &map, err) &&
           (!map_find(map, "recipe") || get_text(map, "recipe", &provenance->recipe, err)) &&
           get_wide(map, "seed", INT64_MIN, INT64_MAX, &provenance->seed, err) &&
           get_wide(map, "steps", 0, INT64_MAX, &provenance->steps, err);
}

static bool get_version(const Value *map, int *version, Error *err) {
    if (!value_is_text(map_find(map, MODEL_MAGIC_KEY), MODEL_MAGIC))
        return FAIL(err, "not a sedpipe model");
    return get_int(map, "version", 1, INT32_MAX, version, err) &&
           (*version <= MODEL_VERSION ||
            FAIL(err, "a model of format version %d needs a newer sedpipe", *version));
}

static bool get_settings(const Value *map, Model *model, Error *err) {
    const Value *scaling;
    return get_frontend(map, "front_end", &model->front_end, err) &&
           get_map(map, "scaling", &scaling, err) &&
           fields_unpack(scaling, SCALING_FIELDS, true, &model->scaling, err) &&
           fields_unpack(map, MODEL_FIELDS, true, model, err) &&
           fields_unpack(map, OPTIONAL_FIELDS, false, model, err) &&
           get_names(map, "classes", MAX_MODEL_CLASSES, &model->classes, err) &&
           get_profiles(map, "profiles", model->classes.count, &model->profiles, err) &&
           get_provenance(map, &model->provenance, err) && calibration_unpack(map, model, err);
}

Model *description_unpack(const Value *map, Error *err) {
    int version;
    Model *model = get_version(map, &version, err) ? model_empty(err) : NULL;
    if (model && get_settings(map, model, err) &&
        (version == 1 ? nodes_unpack_version1 : nodes_unpack)(map, model, err))
        return model;
    model_free(model);
    return NULL;
}
