#include <math.h>
#include <xxhash.h>

#include "audio/presets.h"
#include "base/memory.h"
#include "base/random.h"
#include "folder.h"
#include "import/exchange.h"
#include "import/safetensors.h"
#include "modelfile/architectures.h"
#include "modelfile/calibration.h"
#include "modelfile/description.h"
#include "unit.h"

static Error err;

// With the training-only branches, and random values.
static Model *made(int architecture, int preset) {
    Names classes = {0};
    assert_ok(name_classes(&classes, 3, &err), err);
    FrontEnd front_end = frontend_preset(preset);
    Model *model = model_create(&(Blueprint){architecture, 0.25, true, .discriminator = true},
                                &front_end, &classes, &err);
    assert_ok(model, err);
    names_free(&classes);
    Random random = random_seeded(1);
    for (TensorCursor at = {0}; model_next_tensor(model, &at);)
        for (size_t i = 0; i < at.tensor->size; i++)
            at.values[i] = (float)random_uniform(&random, 0, 1);
    model->scaling = (Scaling){SCALING_LEVEL, -31.1, 20};
    model->provenance = (Provenance){copy_text("a = \"1\"\nb = \u00e9", &err), -5, 1234};
    assert_ok(names_add(&model->calibration.without_int8, "gru0", &err) == 0, err);
    calibration_grant(model, 0.003);
    return model;
}

static char *packed(const Model *model, size_t *size) {
    char *bytes = model_pack(model, size, &err);
    assert_ok(bytes, err);
    return bytes;
}

static char *exported(const Model *model, size_t *size) {
    char *bytes;
    FILE *out = open_memstream(&bytes, size);
    assert_ok(model_export(model, out, &err), err);
    fclose(out);
    return bytes;
}

// Frees `copy`.
static void assert_same(const Model *model, Model *copy) {
    assert_ok(copy, err);
    assert_int_equal(copy->value_count, model->value_count);
    assert_memory_equal(copy->values, model->values, model->value_count * sizeof(float));
    assert_true(copy->scaling.offset_db == model->scaling.offset_db);
    assert_string_equal(copy->provenance.recipe, model->provenance.recipe);
    char *got = model_to_json(copy, &err), *wanted = model_to_json(model, &err);
    assert_string_equal(got, wanted);
    free(got);
    free(wanted);
    model_free(copy);
}

static void every_architecture_survives_each_copy(void **state) {
    (void)state;
    for (int architecture = 0; architecture <= ARCHITECTURE_TINY; architecture++) {
        Model *model = made(architecture, architecture % 2);
        size_t size;
        assert_same(model, model_clone(model, &err));
        char *bytes = packed(model, &size);
        assert_same(model, model_unpack(bytes, size, &err));
        free(bytes);
        bytes = exported(model, &size);
        assert_same(model, model_import(bytes, size, &(ImportOptions){0}, &err));
        free(bytes);
        model_free(model);
    }
}

static void dacrnn_has_13_convolutions_and_ends_in_one_band(void **state) {
    (void)state;
    for (int preset = PRESET_DCASE; preset <= PRESET_DACRNN; preset++) {
        Model *model = made(ARCHITECTURE_DACRNN, preset);
        int convs = 0, shortcuts = 0;
        for (int i = 0; i < model->node_count; i++) {
            convs += model->nodes[i].op == OP_CONV;
            shortcuts += model->nodes[i].op == OP_ADD;
        }
        const Shape *embedding = &model->nodes[model->outputs[OUTPUT_EMBEDDING]].shape;
        assert_int_equal(convs, 13);
        assert_int_equal(shortcuts, 3);
        assert_int_equal(embedding->dims[1], 1);
        assert_int_equal(model->window / model->stride, 156);
        model_free(model);
    }
}

static void stripping_keeps_the_inference_tensors(void **state) {
    (void)state;
    Model *model = made(ARCHITECTURE_TINY, PRESET_DCASE);
    Model *stripped = model_for_inference(model, &err);
    assert_ok(stripped, err);
    assert_int_equal(stripped->node_count, model->node_count - 9);
    assert_int_equal(stripped->outputs[OUTPUT_DOMAIN], -1);
    for (TensorCursor at = {0}; model_next_tensor(stripped, &at);)
        assert_memory_equal(at.values, model_tensor(model, at.node, at.slot),
                            at.tensor->size * sizeof(float));
    model_free(stripped);
    model_free(model);
}

#define NODE(name) (model->nodes[model_find_node(model, name)])
#define REFUSED_AFTER(change, cause)                                                               \
    do {                                                                                           \
        Model *model = model_clone(good, &err);                                                    \
        assert_ok(model, err);                                                                     \
        change;                                                                                    \
        assert_refused(model_lay_out(model, &err), err, cause);                                    \
        model_free(model);                                                                         \
    } while (0)

static void what_cannot_run_is_refused(void **state) {
    (void)state;
    Model *good = made(ARCHITECTURE_DACRNN, PRESET_DCASE);
    REFUSED_AFTER(NODE("conv1").width = 24, "node conv1_glu: its inputs, 313x64x32 and 313x64x24");
    REFUSED_AFTER(NODE("conv1").groups = 3, "16 inputs and 32 outputs do not make 3 groups");
    REFUSED_AFTER(NODE("gru0").width = 1 << 15, "node gru0: width: 32768 is not within 1 to");
    REFUSED_AFTER(NODE("gru0").width = NODE("gru1").width = 4096, "parameters; the limit");
    REFUSED_AFTER(NODE("conv0").width = 4096, "outputs per window");
    REFUSED_AFTER(NODE("gru1").op = OP_CONV, "its input is 156x256, not an image");
    REFUSED_AFTER(NODE("conv3").inputs[0] = 99, "not an earlier node");
    REFUSED_AFTER(NODE("conv6_sum").input_count = 1, "add does not take 1 inputs");
    REFUSED_AFTER(NODE("gru0_input").list.dims[0] = 7, "156x1x128 cannot become 7x-1");
    REFUSED_AFTER(model->front_end.bands = 64, "node conv12_pool: it leaves nothing along axis 1");
    REFUSED_AFTER(model->window = 3, "it leaves nothing along axis 0");
    REFUSED_AFTER(model->patch_step = 100, "its width depends on the length of the input");
    REFUSED_AFTER(NODE("frames").width = 4, "output frames: it is 4 wide and should be 3");
    REFUSED_AFTER(model->outputs[OUTPUT_EMBEDDING] = 1, "output embedding: it has 626 rows");
    REFUSED_AFTER(NODE("gru1").training_only = true, "its input gru1 is for training only");
    REFUSED_AFTER(model->outputs[OUTPUT_ATTENTION] = -1, "output attention: no layer");
    REFUSED_AFTER(NODE("gru1").name[3] = '0', "two nodes have this name");
    model_free(good);
}

static void replace(char *bytes, size_t size, const char *old, const char *new) {
    char *at = memmem(bytes, size, old, strlen(old));
    assert_non_null(at);
    memmove(at, new, strlen(old));
}

static void seal(char *bytes, size_t size) {
    XXH64_canonicalFromHash((XXH64_canonical_t *)(bytes + size - 8), XXH3_64bits(bytes, size - 8));
}

static void a_foreign_model_is_refused_with_the_cause(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"\xa3gru", "\xa3rnn", "node gru0: unknown op rnn"},
        {"pad_top", "padding", "node conv0: unknown setting padding"},
        {"version\2", "version\3", "needs a newer sedpipe"},
        {"shape\x94\x10", "shape\x94\x11", "tensor conv0.weight: wrong shape"},
        {"gru1.bias_hh", "gru9.bias_hh", "tensor gru1.bias_hh: missing"},
    };
    Model *model = made(ARCHITECTURE_TINY, PRESET_DCASE);
    for (size_t i = 0, size; i < COUNT_OF(cases); i++) {
        char *bytes = packed(model, &size);
        replace(bytes, size, cases[i][0], cases[i][1]);
        assert_refused(model_unpack(bytes, size, &err), err, "checksum does not match");
        seal(bytes, size);
        assert_refused(model_unpack(bytes, size, &err), err, cases[i][2]);
        free(bytes);
    }
    model_tensor(model, 2, SLOT_VARIANCE)[0] = -1;
    assert_refused(model_pack(model, &(size_t){0}, &err), err, "negative variance");
    model->values[0] = NAN;
    assert_refused(model_pack(model, &(size_t){0}, &err), err, "conv0.weight holds NaN");
    model_free(model);
}

// Whatever a damaged description still loads as must be fit to be saved again.
static void damage_is_refused_or_harmless(void **state) {
    (void)state;
    Model *model = made(ARCHITECTURE_TINY, PRESET_DCASE);
    size_t sizes[2];
    char *files[2] = {packed(model, &sizes[0]), exported(model, &sizes[1])};
    Random random = random_seeded(2);
    for (int trial = 0; trial < 600; trial++) {
        bool is_export = trial % 2, cut = trial % 5 == 0;
        size_t size = cut ? 1 + random_below(&random, sizes[is_export] - 1) : sizes[is_export];
        char *bytes = memcpy(allocate(size, 1, &err), files[is_export], size);
        if (!cut)
            bytes[random_below(&random, 4000 << is_export)] ^= (char)(1 << trial / 2 % 8);
        if (!cut && !is_export)
            seal(bytes, size);
        Model *read = is_export ? model_import(bytes, size, &(ImportOptions){0}, &err)
                                : model_unpack(bytes, size, &err);
        assert_false(cut && read);
        if (read)
            free(packed(read, &size));
        model_free(read);
        free(bytes);
    }
    free(files[0]);
    free(files[1]);
    model_free(model);
}

static Model *mapped(char *bytes, size_t size) {
    seal(bytes, size);
    FILE *file = fopen("m.bin", "w");
    assert_true(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    return model_map("m.bin", &err);
}

// As it is written, and with a byte more before the tensors, as in a file that lacks their padding.
static void mapping_gives_the_same_tensors_and_checks(void **state) {
    (void)state;
    Model *model = made(ARCHITECTURE_TINY, PRESET_DCASE);
    size_t size;
    char *written = packed(model, &size);
    char *bytes = memcpy(allocate(size + 2, 1, &err), written, size);
    free(written);
    for (int shifted = 0; shifted <= 1; shifted++) {
        Model *read = mapped(bytes, size);
        assert_ok(read, err);
        assert_int_equal(read->mapped_bytes, shifted ? 0 : size);
        assert_int_equal(read->calibration.precision, PRECISION_FAST);
        for (TensorCursor at = {0}; model_next_tensor(model, &at);)
            assert_memory_equal(model_tensor(read, at.node, at.slot), at.values,
                                at.tensor->size * sizeof(float));
        model_free(read);

        char *weight = memmem(bytes, size, model->values, 16);
        memcpy(weight, &(float){2}, sizeof(float));
        assert_ok(read = mapped(bytes, size), err);
        assert_int_equal(read->calibration.precision, PRECISION_FP32);
        assert_int_equal(read->calibration.without_int8.count, 0);
        model_free(read);
        memcpy(weight, &(float){INFINITY}, sizeof(float));
        assert_refused(mapped(bytes, size), err, "conv0.weight");
        memcpy(weight, model->values, sizeof(float));

        char *padding = (char *)memmem(bytes, size, "padding", 7) + 7; // type, length, bytes
        memmove(padding + 3, padding + 2, size++ - (padding + 2 - bytes));
        padding[1]++;
    }
    free(bytes);
    model_free(model);
}

static void narrow_and_wide_floats_are_converted(void **state) {
    (void)state;
    static const char file[] = "\xa2\0\0\0\0\0\0\0"
                               "{\"h\":{\"dtype\":\"F16\",\"shape\":[2],\"data_offsets\":[0,4]},"
                               "\"b\":{\"dtype\":\"BF16\",\"shape\":[2],\"data_offsets\":[4,8]},"
                               "\"d\":{\"dtype\":\"F64\",\"shape\":[],\"data_offsets\":[8,16]}} "
                               "\x00\xbe\x01\x00"
                               "\xc0\xbf\x80\x7f"
                               "\0\0\0\0\0\0\x04\x40";
    Safetensors tensors;
    float values[2];
    Tensor pair = {.rank = 1, .shape = {2}, .size = 2}, scalar = {.size = 1};
    assert_ok(safetensors_open(&tensors, file, sizeof file - 1, &err), err);
    assert_ok(safetensors_read(&tensors, "h", &pair, values, &err), err);
    assert_true(values[0] == -1.5f && values[1] == 0x1p-24f);
    assert_ok(safetensors_read(&tensors, "d", &scalar, values, &err), err);
    assert_true(values[0] == 2.5f);
    assert_refused(safetensors_read(&tensors, "b", &pair, values, &err), err, "infinity");
    assert_true(values[0] == -1.5f);
    assert_refused(safetensors_read(&tensors, "d", &pair, values, &err), err, "should be [2]");
    safetensors_close(&tensors);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_architecture_survives_each_copy),
        cmocka_unit_test(dacrnn_has_13_convolutions_and_ends_in_one_band),
        cmocka_unit_test(stripping_keeps_the_inference_tensors),
        cmocka_unit_test(what_cannot_run_is_refused),
        cmocka_unit_test(a_foreign_model_is_refused_with_the_cause),
        cmocka_unit_test(damage_is_refused_or_harmless),
        cmocka_unit_test_setup_teardown(mapping_gives_the_same_tensors_and_checks, enter_new_folder,
                                        remove_new_folder),
        cmocka_unit_test(narrow_and_wide_floats_are_converted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
