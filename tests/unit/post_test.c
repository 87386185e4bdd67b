#include "unit.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "post/detector.h"
#include "post/smoother.h"

enum { MAX_FRAMES = 3000 };
static const double PERIOD = 0.064;
static Error err;

static Smoother *smoother_for(Smoothing smoothing) {
    Smoother *smoother = smoother_create(&(ClassSettings){.smoothing = smoothing}, 1, PERIOD, &err);
    assert_ok(smoother, err);
    return smoother;
}

// Pushes blocks of random size, and checks the stated look-ahead after each.
static int smooth_in_blocks(Smoother *smoother, const RawClip *clip, int parts, float *smooth,
                            Random *random) {
    const float *scores = clip->scores;
    const int count = clip->frame_count;
    int taken = 0;
    for (int at = 0, block; at < count; at += block) {
        block = 1 + (int)random_below(random, MIN(count - at, 40));
        assert_ok(smoother_push(smoother, scores + at, block, &err), err);
        taken += smoother_take(smoother, smooth + taken, count * parts);
        assert_true((at + block - (double)taken / parts) * PERIOD <=
                    smoother_look_ahead(smoother) + 1e-9);
    }
    int total = (int)smoother_end_clip(smoother, clip->last_share);
    assert_int_equal(taken + smoother_take(smoother, smooth + taken, count * parts), total);
    assert_int_equal(total, (count - 1) * parts + (int)ceil(clip->last_share * parts));
    return total;
}

// Levels that hold for a while, with or without noise, so that there are ties and plateaus.
static void draw_scores(Random *random, float *scores, int count) {
    double level = 0, noise = 0.1 * (double)random_below(random, 2);
    uint64_t hold = 1 + random_below(random, 1 << random_below(random, 11));
    for (int f = 0; f < count; f++) {
        if (random_below(random, hold) == 0)
            level = (double)random_below(random, 5) / 5;
        scores[f] = (float)(level + random_uniform(random, 0, noise));
    }
}

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float median_by_sorting(const float *scores, int count, int frame, int length) {
    float window[100];
    for (int i = 0; i < length; i++) {
        int at = frame - length / 2 + i;
        while (at < 0 || at >= count)
            at = at < 0 ? -1 - at : 2 * count - 1 - at;
        window[i] = scores[at];
    }
    qsort(window, length, sizeof *window, compare_floats);
    return window[length / 2];
}

static void medians_equal_sorting(void **state) {
    (void)state;
    Random random = random_seeded(1);
    float scores[MAX_FRAMES], smooth[MAX_FRAMES];
    for (int length = 1; length <= 70; length++) {
        Smoother *smoother = smoother_for((Smoothing){SMOOTH_MEDIAN, .length = length * PERIOD});
        for (int count = 1; count < 500; count = 3 * count + length % 2) {
            draw_scores(&random, scores, count);
            smooth_in_blocks(smoother, &(RawClip){scores, count, .last_share = 1}, 1, smooth,
                             &random);
            for (int f = 0; f < count; f++)
                assert_true(smooth[f] == median_by_sorting(scores, count, f, length));
        }
        smoother_free(smoother);
    }
}

static void boxes_do_not_depend_on_blocks(void **state) {
    (void)state;
    Random random = random_seeded(2);
    float scores[MAX_FRAMES], whole[4 * MAX_FRAMES], streamed[4 * MAX_FRAMES];
    for (int trial = 0; trial < 300; trial++) {
        Smoother *smoother =
            smoother_for((Smoothing){SMOOTH_BOXES, random_uniform(&random, 0, 1),
                                     .box_difference = 0.2 * (trial % 2), .box_ratio = trial % 3});
        int count = 1 + (int)random_below(&random, trial % 5 ? MAX_FRAMES : 8);
        draw_scores(&random, scores, count);
        RawClip clip = {scores, count, .last_share = trial % 7 ? 1 : 0.3};
        int parts = 1 + (int)random_below(&random, 4);
        smoother_subdivide(smoother, parts);
        int total = smooth_in_blocks(smoother, &clip, parts, streamed, &random);
        assert_int_equal(smooth_raw_clip(smoother, &clip, whole, &err), total);
        assert_memory_equal(whole, streamed, total * sizeof *whole);
        smoother_free(smoother);
    }
}

static void boxes_join_across_shallow_gaps_only(void **state) {
    (void)state;
    static const struct {
        double difference, ratio;
        bool joined;
    } CASES[] = {{0.2, 0, false},   {0.3, 0, true},    {0, 1.2, false},  {0, 1.5, true},
                 {0.3, 1.2, false}, {0.2, 1.5, false}, {0.3, 1.5, true}, {0, 0, false}};
    float scores[50] = {0}, smooth[50];
    for (int f = 10; f < 40; f++)
        scores[f] = f >= 20 && f < 24 ? 0.75f : 1;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Smoother *smoother =
            smoother_for((Smoothing){SMOOTH_BOXES, 0.512, CASES[i].difference, CASES[i].ratio, 0});
        assert_ok(smooth_clip(smoother, scores, 50, NULL, 0, smooth, &err), err);
        for (int f = 0; f < 50; f++) {
            float apart = scores[f] == 1, joined = scores[f] > 0 ? 29.0f / 30 : 0;
            assert_float_equal(smooth[f], (CASES[i].joined ? joined : apart), 1e-6);
        }
        smoother_free(smoother);
    }
}

static void a_long_event_has_no_hole_between_its_boxes(void **state) {
    (void)state;
    Random random = random_seeded(3);
    float scores[MAX_FRAMES] = {0};
    Smoother *smoother = smoother_for((Smoothing){SMOOTH_BOXES, 0.48, .box_difference = 0.2});
    for (int f = 300; f < 2700; f++)
        scores[f] = f / 500 % 2 ? 1 : (float)random_uniform(&random, 0.9, 1);
    assert_ok(smooth_clip(smoother, scores, MAX_FRAMES, NULL, 0, scores, &err), err);
    for (int f = 0; f < MAX_FRAMES; f++)
        assert_int_equal(scores[f] > 0.5, f >= 300 && f < 2700);
    smoother_free(smoother);
}

static void tags_act_per_window(void **state) {
    (void)state;
    const float scores[] = {0.7f, 0.7f, 0.7f, 0.7f}, tags[] = {0.4f, 0.5f};
    const TagWindow windows[] = {{0, tags}, {3, tags + 1}};
    float smooth[4];
    Smoother *gate = smoother_for((Smoothing){SMOOTH_MEDIAN, 3 * PERIOD, .tag_gate = 0.5});
    Smoother *whole = smoother_for((Smoothing){.method = SMOOTH_WHOLE});
    assert_ok(smooth_clip(gate, scores, 4, windows, 2, smooth, &err), err);
    assert_memory_equal(smooth, ((float[]){0, 0, 0, 0.7f}), sizeof smooth);
    assert_ok(smooth_clip(whole, scores, 4, windows, 2, smooth, &err), err);
    assert_memory_equal(smooth, ((float[]){0.4f, 0.4f, 0.4f, 0.5f}), sizeof smooth);
    assert_refused(smooth_clip(gate, scores, 4, NULL, 0, smooth, &err), err, "no tags");
    smoother_free(gate);
    smoother_free(whole);
}

typedef struct {
    Detection items[2 * MAX_FRAMES];
    int count;
} Found;

static bool collect(void *context, const Detection *detection, Error *unused) {
    (void)unused;
    Found *found = context;
    found->items[found->count++] = *detection;
    return true;
}

// Marks the frames of events by the definition, one pass per rule. A frame lasts a second.
static void mark_by_passes(const float *scores, int count, Decision decision, bool *on) {
    for (int f = 0; f < count; f++)
        on[f] = scores[f] > (float)decision.threshold;
    for (int f = 1; f < count; f++)
        on[f] |= on[f - 1] && scores[f] > (float)decision.release;
    for (int f = count - 2; f >= 0; f--)
        on[f] |= on[f + 1] && scores[f] > (float)decision.release;
    for (int f = 0, last = -1; f < count; last = on[f] ? f : last, f++)
        if (on[f] && last >= 0 && f - last - 1 <= decision.merge_gap)
            memset(on + last, true, f - last);
    for (int f = 0, start = 0; f <= count; f++) {
        if (f < count && on[f])
            continue;
        if (f - start < decision.min_duration)
            memset(on + start, false, f - start);
        start = f + 1;
    }
}

static void events_equal_their_definition(void **state) {
    (void)state;
    enum { COUNT = 200 };
    static Found found;
    Random random = random_seeded(4);
    for (int trial = 0; trial < 600; trial++) {
        Decision decision = {0.6, 0.6 - 0.2 * (trial % 3), trial % 4, trial % 5};
        float scores[COUNT];
        bool wanted[COUNT], got[COUNT] = {0}, live = trial % 7 == 0;
        draw_scores(&random, scores, COUNT);
        mark_by_passes(scores, COUNT, decision, wanted);
        found.count = 0;
        Detector *detector = detector_create(
            &(DetectorSetup){&decision, 1, 1, 1, live, .sink = collect, .context = &found}, &err);
        assert_ok(detector_push(detector, scores, COUNT, &err) &&
                      detector_end_clip(detector, COUNT, &err),
                  err);
        for (int i = live; i < found.count; i += 1 + live) {
            const Detection *event = &found.items[i];
            assert_true(!live || (event[-1].open && event[-1].onset == event->onset));
            assert_false(event->open || (event->onset > 0 && got[(int)event->onset - 1]));
            memset(got + (int)event->onset, true, (size_t)(event->offset - event->onset));
        }
        assert_memory_equal(got, wanted, sizeof got);
        detector_free(detector);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(medians_equal_sorting),
        cmocka_unit_test(boxes_do_not_depend_on_blocks),
        cmocka_unit_test(boxes_join_across_shallow_gaps_only),
        cmocka_unit_test(a_long_event_has_no_hole_between_its_boxes),
        cmocka_unit_test(tags_act_per_window),
        cmocka_unit_test(events_equal_their_definition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
