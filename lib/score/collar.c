#include "score/collar.h"

#include <math.h>

#include "base/memory.h"

static bool fits(Span reference, Span detection, Collar collar) {
    return fabs(reference.onset - detection.onset) <= collar.seconds &&
           fabs(reference.offset - detection.offset) <=
               MAX(collar.seconds, collar.share * (reference.offset - reference.onset));
}

// The first span that does not start too early to fit `reference`.
static int first_candidate(Spans spans, Span reference, Collar collar) {
    int low = 0, high = spans.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (reference.onset - spans.items[middle].onset > collar.seconds)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_candidate(Spans spans, int i, Span reference, Collar collar) {
    return i < spans.count && spans.items[i].onset - reference.onset <= collar.seconds;
}

// One clip's part of the tracks, of the pairs and of the search's memory.
typedef struct {
    Spans references, detections;
    Collar collar;
    int *of_reference, *of_detection;
    int *reached_from; // per detection: reference + 1, or 0
    int *queue;        // of references
} Pairing;

static void flip_path(const Pairing *p, int detection) {
    while (detection >= 0) {
        int reference = p->reached_from[detection] - 1, freed = p->of_reference[reference] - 1;
        p->of_reference[reference] = detection + 1;
        p->of_detection[detection] = reference + 1;
        detection = freed;
    }
}

// Searches breadth first for a chain of swaps that frees a detection for `start`. What a failed
// search has reached can never be part of such a chain, so it keeps its marks.
static void augment(const Pairing *p, int start) {
    int tail = 0;
    p->queue[tail++] = start;
    for (int head = 0; head < tail; head++) {
        Span reference = p->references.items[p->queue[head]];
        for (int d = first_candidate(p->detections, reference, p->collar);
             is_candidate(p->detections, d, reference, p->collar); d++) {
            if (p->reached_from[d] || !fits(reference, p->detections.items[d], p->collar))
                continue;
            p->reached_from[d] = p->queue[head] + 1;
            if (p->of_detection[d]) {
                p->queue[tail++] = p->of_detection[d] - 1;
                continue;
            }
            flip_path(p, d);
            for (int i = 0; i < tail; i++)
                p->reached_from[p->of_reference[p->queue[i]] - 1] = 0;
            return;
        }
    }
}

static bool intersects(Spans spans, Span span) {
    int next = spans_after(spans, span.onset);
    return spans.count && next < spans.count && spans.items[next].onset < span.offset;
}

static bool tally_clip(const Pairing *p, Spans crowded, int clip, CollarTallies tallies,
                       Error *err) {
    Tally parts[2] = {{.clip = clip}, {.clip = clip}}; // isolated, overlapping
    for (int r = 0; r < p->references.count; r++) {
        Tally *part = &parts[intersects(crowded, p->references.items[r])];
        part->references++;
        part->hits += p->of_reference[r] > 0;
    }
    for (int d = 0; d < p->detections.count; d++)
        if (!p->of_detection[d])
            parts[intersects(crowded, p->detections.items[d])].false_alarms++;
    int hits = parts[0].hits + parts[1].hits;
    Tally all = {clip, hits, p->detections.count - hits, p->references.count};
    return tallies_add(tallies.all, all, err) &&
           (!tallies.isolated || (tallies_add(tallies.isolated, parts[0], err) &&
                                  tallies_add(tallies.overlapping, parts[1], err)));
}

static int position(const EventTrack *track, Spans spans) {
    return spans.count ? (int)(spans.items - track->spans) : 0;
}

bool collar_tally(const References *references, int label, const EventTrack *detections,
                  Collar collar, CollarTallies tallies, Pairs *pairs, Error *err) {
    const EventTrack *truth = &references->events.tracks[label];
    int *reached_from = allocate(detections->count, sizeof(int), err);
    int *queue = allocate(truth->count, sizeof(int), err);
    pairs->of_reference = allocate(truth->count, sizeof(int), err);
    pairs->of_detection = allocate(detections->count, sizeof(int), err);
    bool ok = reached_from && queue && pairs->of_reference && pairs->of_detection;
    for (int clip = 0; ok && clip < references->clip_count; clip++) {
        Pairing p = {track_spans(truth, clip), track_spans(detections, clip), collar,
                     .queue = queue};
        p.of_reference = pairs->of_reference + position(truth, p.references);
        p.of_detection = pairs->of_detection + position(detections, p.detections);
        p.reached_from = reached_from + position(detections, p.detections);
        for (int r = 0; r < p.references.count; r++)
            augment(&p, r);
        Spans crowded = tallies.isolated ? track_spans(&references->crowded, clip) : (Spans){0};
        ok = tally_clip(&p, crowded, clip, tallies, err);
    }
    free(reached_from);
    free(queue);
    return ok;
}

// A clip's unpaired events of all classes, in order of onset.
static bool gather_unpaired(const EventSet *set, const Pairs *pairs, bool of_references, int clip,
                            EventTrack *out, Error *err) {
    track_clear(out);
    for (int label = 0; label < set->class_count; label++) {
        Spans spans = track_spans(&set->tracks[label], clip);
        const int *partners = of_references ? pairs[label].of_reference : pairs[label].of_detection;
        for (int i = 0; i < spans.count; i++)
            if (!partners[position(&set->tracks[label], spans) + i] &&
                !track_add(out, 0, spans.items[i], err))
                return false;
    }
    if (out->count)
        qsort(out->spans, out->count, sizeof(Span), compare_spans);
    return true;
}

// As in sed_eval, each reference takes the first detection that fits.
static int count_substitutions(const EventTrack *missed, EventTrack *spare, Collar collar) {
    Spans spans = track_spans(spare, 0);
    int count = 0;
    for (int r = 0; r < missed->count; r++) {
        Span reference = missed->spans[r];
        for (int d = first_candidate(spans, reference, collar);
             is_candidate(spans, d, reference, collar); d++) {
            if (fits(reference, spare->spans[d], collar)) {
                spare->spans[d].offset = INFINITY; // fits nothing more
                count++;
                break;
            }
        }
    }
    return count;
}

bool collar_substitutions(const References *references, const EventSet *detections, Collar collar,
                          const Pairs *pairs, Tallies *substitutions, Error *err) {
    EventTrack missed = {0}, spare = {0};
    bool ok = true;
    for (int clip = 0; ok && clip < references->clip_count; clip++)
        ok = gather_unpaired(&references->events, pairs, true, clip, &missed, err) &&
             gather_unpaired(detections, pairs, false, clip, &spare, err) &&
             tallies_add(substitutions,
                         (Tally){clip, .hits = count_substitutions(&missed, &spare, collar)}, err);
    track_free(&missed);
    track_free(&spare);
    return ok;
}

void pairs_free(Pairs *pairs) {
    free(pairs->of_reference);
    free(pairs->of_detection);
    *pairs = (Pairs){0};
}
