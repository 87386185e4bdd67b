// From clips to the networks' inputs: crops, mixup, augmentation, pseudo-labels and padding.
#include <math.h>

#include "audio/presets.h"
#include "base/memory.h"
#include "modelfile/architectures.h"
#include "train/augment.h"
#include "train/batch.h"
#include "train/pseudo_labels.h"
#include "unit.h"

enum { BANDS = 128, STRIDE = 4, CLASSES = 2, WINDOW = 162, OUTPUTS = WINDOW / STRIDE, CLIPS = 3 };
static const float QUIET = -20, LOUD = 40;
static const double PERIOD = 0.064;

// Class c is loud in band c, so that features tell where labels should be.
typedef struct {
    Recipe recipe;
    Model *model;
    Network *network;
    Pass *student, *teacher;
    Batch batch;
    Clip clips[CLIPS];
} Fixture;

static Clip make_clip(int frames, int label, int first, int end) {
    Error err;
    Clip clip = {.frames = frames, .kind = DATA_STRONG, .event_count = 1};
    assert_ok((clip.values = allocate_floats((size_t)frames * BANDS, &err)) &&
                  (clip.events = allocate(1, sizeof(Event), &err)),
              err);
    clip.events[0] = (Event){first * PERIOD, end * PERIOD, 0, label};
    for (int i = 0; i < frames * BANDS; i++) {
        int frame = i / BANDS / STRIDE;
        clip.values[i] = i % BANDS == label && frame >= first && frame < end ? LOUD : QUIET;
    }
    return clip;
}

static int set_up(void **state) {
    Error err;
    Fixture *f = *state = allocate(1, sizeof *f, &err);
    Names classes = {0};
    FrontEnd front_end = frontend_preset(PRESET_DCASE);
    assert_ok(f && names_add(&classes, "a", &err) >= 0 && names_add(&classes, "b", &err) >= 0 &&
                  (f->model = model_create(&(Blueprint){.architecture = ARCHITECTURE_TINY},
                                           &front_end, &classes, &err)),
              err);
    names_free(&classes);
    f->model->window = WINDOW;
    f->model->fill_window = false;
    f->model->scaling = (Scaling){SCALING_FIXED, 0, 1};
    f->recipe = (Recipe){.mixup_alpha = 1, .noise = 2};
    assert_ok((f->network = network_create(f->model, MODE_TEACHER, PRECISION_FP32, NULL, &err)) &&
                  (f->student = pass_create(f->network, CLIPS, NULL, &err)) &&
                  (f->teacher = pass_create(f->network, CLIPS, NULL, &err)) &&
                  batch_init(&f->batch, &f->recipe, f->model, CLIPS, random_seeded(0), NULL, &err),
              err);
    f->recipe.noise = 0;
    f->clips[0] = make_clip(1000, 0, 110, 120);
    f->clips[1] = make_clip(WINDOW, 1, 15, 30);
    f->clips[2] = make_clip(41, 1, 2, 5);
    for (int i = 0; i < CLIPS; i++)
        f->batch.picks[i] = (Pick){&f->clips[i], DATA_STRONG, i == 0 ? 100 * STRIDE : 0};
    return 0;
}

static int tear_down(void **state) {
    Fixture *f = *state;
    for (int i = 0; i < CLIPS; i++)
        clip_free(&f->clips[i]);
    batch_free(&f->batch);
    pass_free(f->student);
    pass_free(f->teacher);
    network_free(f->network);
    model_free(f->model);
    free(f);
    return 0;
}

static void feed(Fixture *f, int seed) {
    Error err;
    assert_ok(batch_load(&f->batch, random_seeded(seed), &err), err);
    batch_feed(&f->batch, f->student, f->teacher);
}

// What the student hears in the middle of one of the example's output frames.
static float heard(const Fixture *f, int clip, int frame, int band) {
    return pass_input(f->student,
                      clip)[((f->batch.starts[clip] + frame) * STRIDE + 2) * BANDS + band];
}

static void crops_cover_touched_frames(void **state) {
    Fixture *f = *state;
    f->batch.picks[0].first++; // so that the event straddles two more edges
    feed(f, 0);
    for (int frame = 0; frame < OUTPUTS; frame++) {
        assert_int_equal(f->batch.examples[0].labels[frame * CLASSES], frame >= 9 && frame < 20);
        assert_int_equal(f->batch.examples[1].labels[frame * CLASSES + 1],
                         frame >= 15 && frame < 30);
    }
    assert_int_equal(f->batch.examples[2].outputs, 10);
    f->batch.picks[0].first = 0;
    feed(f, 0);
    assert_true(f->batch.examples[0].tags[0] == 0); // the event lies outside the crop
}

static void labels_follow_the_sound(void **state) {
    Fixture *f = *state;
    f->recipe = (Recipe){
        .shift = 1, .warp = 0.4, .time_masks = 2, .time_mask = 0.5, .place_randomly = true};
    int moved = 0, placed = 0;
    for (int seed = 0; seed < 30; seed++) {
        feed(f, seed);
        for (int i = 0; i < CLIPS; i++)
            for (int at = 0; at < f->batch.examples[i].outputs * CLASSES; at++)
                assert_int_equal(f->batch.examples[i].labels[at],
                                 heard(f, i, at / CLASSES, at % CLASSES) == LOUD);
        moved += f->batch.examples[1].labels[10 * CLASSES + 1] > 0;
        placed += f->batch.starts[2] > 0;
        assert_true((f->batch.starts[2] + 10) * STRIDE <= WINDOW);
    }
    assert_true(moved > 3 && placed > 20);
}

static void mixup_adds_magnitudes_and_keeps_hard_edges(void **state) {
    Fixture *f = *state;
    feed(f, 0);
    Example *out = &f->batch.examples[0], *crops = f->batch.crops;
    crops[1].real = 1;
    for (int tenths = 1; tenths <= 3; tenths += 2) {
        double weight = tenths / 10.0;
        augment_example(&f->recipe, &f->batch.geometry, &crops[1], &crops[0], weight,
                        random_seeded(0), out);
        assert_float_equal(out->features[17 * STRIDE * BANDS + 1],
                           20 * log10(weight * 100 + (1 - weight) * 0.1), 1e-3);
        assert_float_equal(out->labels[17 * CLASSES], 1 - weight, 1e-6);
        assert_float_equal(out->labels[17 * CLASSES + 1], weight, 1e-6);
        assert_float_equal(out->tags[1], weight, 1e-6);
        assert_float_equal(out->real, weight, 1e-6);
        assert_true(out->hard[17 * CLASSES] && out->hard[17 * CLASSES + 1] == (weight >= 0.2));
    }
}

static void mixup_weights_are_beta(void **state) {
    (void)state;
    Random random = random_seeded(0);
    double sum = 0, squares = 0;
    for (int i = 0; i < 20000; i++) {
        double off_centre = mixup_weight(&random, 0.2) - 0.5;
        sum += off_centre;
        squares += off_centre * off_centre;
    }
    assert_float_equal(sum / 20000, 0, 0.01);
    assert_float_equal(squares / 20000, 1 / (4 * (2 * 0.2 + 1)), 0.003);
}

static void groups_mix_apart_unless_all_mix(void **state) {
    Fixture *f = *state;
    f->recipe.mixup = 1;
    f->batch.picks[2].kind = DATA_WEAK;
    for (f->recipe.mixup_over = MIX_GROUPS; f->recipe.mixup_over <= MIX_ALL;
         f->recipe.mixup_over++) {
        int crossed = 0;
        for (int seed = 0; seed < 10; seed++) {
            feed(f, seed);
            crossed += f->batch.partners[2] != 2;
            assert_int_equal(batch_needs_pseudo_labels(&f->batch), f->recipe.mixup_over == MIX_ALL);
        }
        assert_int_equal(crossed > 0, f->recipe.mixup_over == MIX_ALL);
    }
}

// All of the model's values are 0 but a bias, so the teacher hears both classes everywhere.
static void pseudo_labels_are_binary_and_gated(void **state) {
    Fixture *f = *state;
    Error err;
    float *bias = model_tensor(f->model, f->model->outputs[OUTPUT_FRAMES], SLOT_BIAS);
    bias[0] = bias[1] = 1;
    network_repack(f->network, NULL);
    f->batch.picks[1].kind = DATA_WEAK;
    f->batch.picks[2].kind = DATA_UNLABELLED;
    feed(f, 0);
    batch_feed_crops(&f->batch, f->teacher);
    pass_forward(f->teacher, f->batch.frames, random_seeded(0));
    Example *crops = f->batch.crops;
    float scratch[OUTPUTS * CLASSES];
    assert_ok(pseudo_label(f->model, f->teacher, 0.5, scratch, crops, CLIPS, &err), err);
    assert_true(crops[0].labels[0] == 0 && crops[0].label_weight == 1);
    assert_true(crops[1].labels[0] == 0 && crops[1].labels[1] == 1 && crops[1].tag_weight == 1);
    assert_true(crops[2].labels[0] == 1 && crops[2].tags[0] == 1 && crops[2].tag_weight == 0.5);
    assert_true(crops[2].label_weight == 0.5 && !crops[2].has_edges);
}

static double deviation(const Pass *pass, const Clip *clip) {
    double sum = 0;
    for (int i = 0; i < WINDOW * BANDS; i++)
        sum += pow(pass_input(pass, 1)[i] - clip->values[i], 2);
    return sqrt(sum / (WINDOW * BANDS));
}

static void noise_is_dealt_to_one_network(void **state) {
    Fixture *f = *state;
    f->recipe = (Recipe){.noise = 2, .noise_to = NOISE_EITHER};
    int to_student = 0;
    for (int seed = 0; seed < 20; seed++) {
        feed(f, seed);
        double student = deviation(f->student, &f->clips[1]);
        double teacher = deviation(f->teacher, &f->clips[1]);
        assert_true(fmin(student, teacher) == 0);
        assert_float_equal(fmax(student, teacher), 2, 0.1);
        to_student += student > 0;
    }
    assert_in_range(to_student, 4, 16);
}

static void filters_are_bounded_straight_pieces(void **state) {
    Fixture *f = *state;
    f->recipe.filter = 6;
    for (int seed = 0; seed < 50; seed++) {
        feed(f, seed);
        const float *frame = pass_input(f->student, 1);
        int bends = 0;
        for (int band = 1, last_bend = 0; band < BANDS - 1; band++) {
            assert_float_equal(frame[band], QUIET, 6);
            if (fabsf(frame[band - 1] - 2 * frame[band] + frame[band + 1]) > 1e-4) {
                assert_true(band - last_bend >= 6 && BANDS - band >= 6);
                last_bend = band;
                bends++;
            }
        }
        assert_in_range(bends, 2, 4);
        assert_memory_equal(frame, frame + BANDS, BANDS * sizeof(float));
        assert_memory_not_equal(frame, pass_input(f->teacher, 1), BANDS * sizeof(float));
    }
}

static void band_masks_and_limits(void **state) {
    Fixture *f = *state;
    int masked = 0, cut = 0;
    for (int seed = 0; seed < 10; seed++) {
        f->recipe = (Recipe){.band_masks = 2, .band_mask = 12};
        feed(f, seed);
        int changed = 0;
        for (int band = 0; band < BANDS; band++)
            changed += heard(f, 1, 0, band) != QUIET;
        assert_true(changed <= 24);
        masked += changed;
        f->recipe = (Recipe){.band_limit = 1};
        feed(f, seed);
        assert_true(heard(f, 1, 0, BANDS / 2) == QUIET);
        cut += heard(f, 1, 0, 0) < QUIET && heard(f, 1, 0, BANDS - 1) < QUIET;
    }
    assert_true(masked > 60 && cut > 6);
}

// Patches of 0.96 s every 0.48 s: the frames start at 0, 0.72, 1.2 and 1.68 s.
static void soft_labels_are_means_over_time(void **state) {
    Fixture *f = *state;
    Error err;
    float scores[] = {0, 0.25f, 1, 0.25f, 0, 0.25f, 0.5f, 0.25f};
    Clip clip = f->clips[0];
    clip.event_count = 0;
    clip.soft = (SoftLabels){.hop = 7680,
                             .rate = 16000,
                             .lead = 3840,
                             .classes = CLASSES,
                             .frames = 4,
                             .values = scores};
    Example *crop = &f->batch.crops[0];
    for (int skipped = 0; skipped < 30; skipped++) {
        assert_ok(clip_crop(&clip, DATA_STRONG, skipped * STRIDE, &f->batch.geometry, crop, &err),
                  err);
        for (int i = 0; i < OUTPUTS; i++) {
            int at = skipped + i; // 0.72 s is frame 11.25, 1.2 s is 18.75, and 1.68 s is 26.25
            float want = at == 11 || at == 18 ? 0.75f
                         : at > 11 && at < 18 ? 1
                         : at == 26           ? 0.375f
                         : at > 26            ? 0.5f
                                              : 0;
            assert_float_equal(crop->labels[i * CLASSES], want, 1e-5);
            assert_float_equal(crop->labels[i * CLASSES + 1], 0.25, 1e-5);
        }
        assert_float_equal(crop->tags[0], skipped < 18 ? 1 : skipped == 18 ? 0.75 : 0.5, 1e-5);
        assert_true(crop->label_weight == 1 && !crop->has_edges);
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(crops_cover_touched_frames),
        TEST(soft_labels_are_means_over_time),
        TEST(labels_follow_the_sound),
        TEST(mixup_adds_magnitudes_and_keeps_hard_edges),
        TEST(mixup_weights_are_beta),
        TEST(groups_mix_apart_unless_all_mix),
        TEST(pseudo_labels_are_binary_and_gated),
        TEST(noise_is_dealt_to_one_network),
        TEST(filters_are_bounded_straight_pieces),
        TEST(band_masks_and_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
