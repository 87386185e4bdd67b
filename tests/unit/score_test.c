// The fast algorithms against slow ones, on seeded cases.
#include "unit.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/random.h"
#include "score/summary.h"

enum { CLASSES = 3, CLIPS = 12, FRAMES = 40, LEVELS = 20 };

static Error err;

typedef struct {
    Posteriors posteriors;
    Event events[2 * CLIPS * CLASSES * 3];
    int event_count;
    double durations[2 * CLIPS];
} Case;

// A clip depends only on its key. Scores lie between the thresholds of a grid of LEVELS.
static void add_clip(Case *c, Random key) {
    int index = c->posteriors.names.count;
    char name[16];
    snprintf(name, sizeof name, "%d", index);
    ClipScores *clip = posteriors_add_clip(&c->posteriors, name, &err);
    assert_ok(clip, err);
    Event *first = c->events + c->event_count;
    for (int label = 0; label < CLASSES; label++) {
        for (int n = (int)random_below(&key, 4); n > 0; n--) {
            double onset = random_uniform(&key, 0, 9);
            c->events[c->event_count++] =
                (Event){onset, onset + random_uniform(&key, 0.1, 2), index, label};
        }
    }
    qsort(first, c->events + c->event_count - first, sizeof *first, compare_events);
    for (int frame = 0; frame < FRAMES; frame++) {
        int lift[CLASSES] = {0};
        float scores[CLASSES];
        for (const Event *event = first; event < c->events + c->event_count; event++)
            if (event->onset <= frame / 4.0 && frame / 4.0 < event->offset)
                lift[event->label] = 7;
        for (int label = 0; label < CLASSES; label++)
            scores[label] = (float)(1 + lift[label] + random_below(&key, LEVELS - 7)) / LEVELS;
        assert_ok(clip_scores_add_frames(clip, scores, 1, CLASSES, &err), err);
    }
    c->durations[index] = clip->duration = 9.6; // cuts the last two frames short
}

// Clip i is there copies[i] times.
static Case make_case(int seed, Weights copies) {
    Case c = {.posteriors.header = {KIND_POSTERIOR, CLASSES, .hop = 1, .rate = 4}};
    for (int i = 0; i < CLIPS; i++)
        for (int copy = 0; copy < weight_of(copies, i); copy++)
            add_clip(&c, random_fork(random_seeded(seed), i));
    return c;
}

static double psds_of(Case c, Criteria criteria, Weights weights) {
    References references;
    ClipStatistics statistics = {.references = &references, criteria};
    Summary summary = {0};
    assert_ok(references_create(&references, c.events, c.event_count, c.durations,
                                c.posteriors.names.count, CLASSES, &err) &&
                  statistics_add_scores(&statistics, &c.posteriors, NULL, &err) &&
                  summarise(&statistics, weights, &summary, &err),
              err);
    double value = summary_value(&summary, "psds");
    summary_free(&summary);
    statistics_free(&statistics);
    references_free(&references);
    posteriors_free(&c.posteriors);
    return value;
}

static void sweep_equals_one_threshold_at_a_time(void **state) {
    (void)state;
    double sum = 0;
    for (int seed = 0; seed < 200; seed++) {
        PsdsSetting setting = {"psds", 0.31, 0.43, 0.29, seed % 2, 0.5, seed % 3 ? 3000 : 50};
        Criteria criteria = {.psds = {setting}, 1};
        double swept = psds_of(make_case(seed, NULL), criteria, NULL);
        criteria.thresholds = LEVELS;
        assert_true(fabs(swept - psds_of(make_case(seed, NULL), criteria, NULL)) < 1e-9);
        sum += swept;
    }
    assert_true(sum > 50);
}

static void weights_equal_copies(void **state) {
    (void)state;
    static const int copies[CLIPS] = {3, 0, 1, 2, 0, 0, 1, 1, 4, 0, 2, 1};
    Criteria criteria = {.psds = {{"psds", 0.7, 0.7, 0, 0, 1, 800}}, 1, .for_resampling = true};
    for (int seed = 0; seed < 50; seed++)
        assert_true(fabs(psds_of(make_case(seed, NULL), criteria, copies) -
                         psds_of(make_case(seed, copies), criteria, NULL)) < 1e-9);
}

static int most_pairs(Spans truth, Spans detections, unsigned taken) {
    if (!truth.count)
        return 0;
    Spans rest = {truth.items + 1, truth.count - 1};
    int most = most_pairs(rest, detections, taken);
    for (int d = 0; d < detections.count; d++) {
        if (taken >> d & 1 || fabs(truth.items->onset - detections.items[d].onset) > 0.5 ||
            fabs(truth.items->offset - detections.items[d].offset) > 0.5)
            continue;
        int pairs = 1 + most_pairs(rest, detections, taken | 1U << d);
        most = MAX(most, pairs);
    }
    return most;
}

static void collar_pairs_as_many_as_can_be(void **state) {
    (void)state;
    Random random = random_seeded(1);
    for (int round = 0; round < 500; round++) {
        Event events[6];
        EventTrack detections = {0};
        for (int i = 0; i < 6; i++) {
            double onset = 0.3 * i + random_uniform(&random, 0, 0.3);
            events[i] = (Event){.onset = 0.3 * i, 0.3 * i + random_uniform(&random, 0, 0.29)};
            Span span = {onset, onset + random_uniform(&random, 0, 1)};
            assert_ok(track_add(&detections, 0, span, &err), err);
        }
        References references;
        Tallies tallies = {0};
        Pairs pairs = {0};
        assert_ok(references_create(&references, events, 6, NULL, 1, 1, &err) &&
                      collar_tally(&references, 0, &detections, (Collar){0.5, 0},
                                   (CollarTallies){.all = &tallies}, &pairs, &err),
                  err);
        assert_int_equal(tallies.items->hits, most_pairs(track_spans(references.events.tracks, 0),
                                                         track_spans(&detections, 0), 0));
        free(tallies.items);
        pairs_free(&pairs);
        track_free(&detections);
        references_free(&references);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweep_equals_one_threshold_at_a_time),
        cmocka_unit_test(weights_equal_copies),
        cmocka_unit_test(collar_pairs_as_many_as_can_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
