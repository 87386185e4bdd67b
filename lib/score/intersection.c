#include "score/intersection.h"

#include "base/memory.h"

// Shares are added up as pandas does it, so that one that equals a criterion on paper falls on the
// same side of it as in psds_eval.
typedef struct {
    double sum, lost;
} Share;

static void share_add(Share *share, double part) {
    double corrected = part - share->lost, sum = share->sum + corrected;
    share->lost = sum - share->sum - corrected;
    share->sum = sum;
}

static bool share_reaches(Share share, double criterion) {
    return share.sum > 0 && share.sum >= criterion;
}

static double overlap(Span a, Span b) {
    return MIN(a.offset, b.offset) - MAX(a.onset, b.onset);
}

static bool is_covered(Span span, Spans by, double criterion) {
    if (!by.count)
        return false;
    Share share = {0};
    for (int i = spans_after(by, span.onset); i < by.count && by.items[i].onset < span.offset; i++)
        share_add(&share, overlap(span, by.items[i]) / (span.offset - span.onset));
    return share_reaches(share, criterion);
}

static double cross_triggers(const References *references, int label, int clip, Span detection,
                             const PsdsSetting *setting) {
    double cost = 0;
    for (int i = references->first_present[clip]; i < references->first_present[clip + 1]; i++) {
        int other = references->present[i];
        Spans spans = track_spans(&references->lasting.tracks[other], clip);
        if (other != label && is_covered(detection, spans, setting->cttc))
            cost += cross_trigger_cost(references, setting, other);
    }
    return cost;
}

typedef struct {
    const References *references;
    int label;
    const EventTrack *detections;
    const PsdsSetting *setting;
    EventTrack relevant; // of the clip at hand, cut so that they do not overlap
    double cross_trigger_cost;
} Matcher;

static bool match_clip(Matcher *m, int clip, Tally *tally, Error *err) {
    Spans truth = track_spans(&m->references->lasting.tracks[m->label], clip);
    Spans detections = track_spans(m->detections, clip);
    double duration = m->references->durations[clip], reach = 0;
    *tally = (Tally){clip, .references = truth.count};
    m->cross_trigger_cost = 0;
    track_clear(&m->relevant);
    for (int i = 0; i < detections.count; i++) {
        Span span = detections.items[i];
        if (span.offset == span.onset)
            continue;
        if (!is_covered(span, truth, m->setting->dtc)) {
            tally->false_alarms += span.onset < duration || duration == 0;
            if (m->setting->alpha_ct > 0)
                m->cross_trigger_cost +=
                    cross_triggers(m->references, m->label, clip, span, m->setting);
        } else if (span.offset > reach) {
            if (!track_add(&m->relevant, 0, (Span){MAX(span.onset, reach), span.offset}, err))
                return false;
            reach = span.offset;
        }
    }
    for (int i = 0; m->relevant.count && i < truth.count; i++)
        tally->hits += is_covered(truth.items[i], track_spans(&m->relevant, 0), m->setting->gtc);
    return true;
}

bool intersection_tally(const References *references, int label, const EventTrack *detections,
                        double share, Tallies *tallies, Error *err) {
    Matcher matcher = {references, label, detections,
                       .setting = &(PsdsSetting){.dtc = share, share}};
    Tally tally;
    bool ok = true;
    for (int clip = 0; ok && clip < references->clip_count; clip++)
        ok = match_clip(&matcher, clip, &tally, err) && tallies_add(tallies, tally, err);
    track_free(&matcher.relevant);
    return ok;
}

bool roc_add_point(Roc *roc, const References *references, int label, const EventTrack *detections,
                   const PsdsSetting *setting, Error *err) {
    Matcher matcher = {references, label, detections, .setting = setting};
    Tally tally;
    bool ok = RESERVE(roc->items, roc->capacity, roc->count + detections->clip_count, err);
    for (int clip = 0; ok && clip < detections->clip_count; clip++) {
        if (!track_spans(detections, clip).count || !(ok = match_clip(&matcher, clip, &tally, err)))
            continue;
        double cost = tally.false_alarms * false_positive_cost(references);
        roc->items[roc->count++] =
            (Change){cost + matcher.cross_trigger_cost, clip, tally.hits, POINT_OPEN};
    }
    if (roc->count)
        roc->items[roc->count - 1].point = POINT_CLOSED;
    track_free(&matcher.relevant);
    return ok;
}
