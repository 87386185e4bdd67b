#include "score/segment.h"

#include <limits.h>
#include <math.h>

#include "base/memory.h"

// Where a run of active segments starts or stops, so that long clips cost no more than short ones.
typedef struct {
    double segment; // first, to sort by
    int side, step; // side 0 is the references, 1 the detections
} Edge;

typedef struct {
    Edge *items;
    size_t count, capacity;
} Edges;

static bool add_edges(Edges *edges, Spans spans, double seconds, int side, Error *err) {
    double reach = 0;
    for (int i = 0; i < spans.count; i++) {
        double start = MAX(reach, floor(spans.items[i].onset / seconds));
        double stop = ceil(spans.items[i].offset / seconds);
        if (stop > start) {
            if (!RESERVE(edges->items, edges->capacity, edges->count + 2, err))
                return false;
            edges->items[edges->count++] = (Edge){start, side, 1};
            edges->items[edges->count++] = (Edge){stop, side, -1};
            reach = stop;
        }
    }
    return true;
}

static bool tally_edges(Edges *edges, int clip, Tallies *tallies, Error *err) {
    if (edges->count)
        qsort(edges->items, edges->count, sizeof(Edge), compare_doubles);
    double both = 0, sums[2] = {0};
    int active[2] = {0};
    for (size_t i = 0; i + 1 < edges->count; i++) {
        double length = edges->items[i + 1].segment - edges->items[i].segment;
        active[edges->items[i].side] += edges->items[i].step;
        both += length * MIN(active[0], active[1]);
        sums[0] += length * active[0];
        sums[1] += length * active[1];
    }
    edges->count = 0;
    if (MAX(sums[0], sums[1]) > INT_MAX)
        return FAIL(err, "a clip has more than %d active segments", INT_MAX);
    return tallies_add(tallies, (Tally){clip, (int)both, (int)(sums[1] - both), (int)sums[0]}, err);
}

static bool tally_tracks(const EventTrack *truth, const EventTrack *detections, int track_count,
                         int clip_count, double seconds, Tallies *tallies, Error *err) {
    Edges edges = {0};
    bool ok = true;
    for (int clip = 0; ok && clip < clip_count; clip++) {
        for (int i = 0; ok && i < track_count; i++)
            ok = add_edges(&edges, track_spans(&truth[i], clip), seconds, 0, err) &&
                 add_edges(&edges, track_spans(&detections[i], clip), seconds, 1, err);
        ok = ok && tally_edges(&edges, clip, tallies, err);
    }
    free(edges.items);
    return ok;
}

bool segment_tally(const References *references, int label, const EventTrack *detections,
                   double seconds, Tallies *tallies, Error *err) {
    return tally_tracks(&references->events.tracks[label], detections, 1, references->clip_count,
                        seconds, tallies, err);
}

bool segment_pairings(const References *references, const EventSet *detections, double seconds,
                      Tallies *pairings, Error *err) {
    return tally_tracks(references->events.tracks, detections->tracks, references->class_count,
                        references->clip_count, seconds, pairings, err);
}
