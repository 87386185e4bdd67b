// As the threshold falls, detections appear, grow and join: they form a tree with at most one node
// per frame. One pass with a stack visits each node once, and scores it in constant time from
// running sums of the references' seconds. What it adds to its children's counts is a Move.
#include "score/sweep.h"

#include <math.h>

#include "base/memory.h"
#include "score/moves.h"

// Walks along one class's references in a clip.
typedef struct {
    Spans spans;
    int next;      // the first that ends after the current time
    Span upcoming; // that one, or else one at infinity
    double passed; // seconds in those before it
    double cost;   // of a cross-trigger
} Cursor;

typedef struct {
    double time;
    int next;    // as in the cursor of the class being swept
    bool inside; // of that reference
} Position;

typedef struct {
    double cost;
    int hits; // references that lie wholly inside relevant detections
} DetectionCounts;

typedef struct {
    double score; // the lowest in the detection
    Position start;
    DetectionCounts children;
} Node;

typedef struct {
    const References *references;
    const PsdsSetting *setting;
    double false_positive_cost;
    double floor; // scores up to here are never thresholds
    int clip, first_reference;
    Cursor *cursors; // the class being swept, then the others that the clip has
    int cursor_count;
    Node *stack;
    double *covered; // [1 + stack depth][cursor_count]: seconds so far, now and at each start
    size_t stack_capacity, covered_capacity;
    Moves moves;
} Sweep;

static Span span_or_never(Spans spans, int index) {
    return index < spans.count ? spans.items[index] : (Span){INFINITY, INFINITY};
}

static Cursor cursor_start(const EventTrack *track, int clip, double cost) {
    Spans spans = track_spans(track, clip);
    return (Cursor){spans, .upcoming = span_or_never(spans, 0), .cost = cost};
}

static void start_clip(Sweep *s, int clip, int label) {
    const References *r = s->references;
    const EventTrack *own = &r->lasting.tracks[label];
    s->clip = clip;
    s->first_reference = clip < own->clip_count ? own->first[clip] : 0;
    s->cursors[0] = cursor_start(own, clip, 0);
    s->cursor_count = 1;
    for (int i = r->first_present[clip]; i < r->first_present[clip + 1]; i++)
        if (s->setting->alpha_ct > 0 && r->present[i] != label)
            s->cursors[s->cursor_count++] =
                cursor_start(&r->lasting.tracks[r->present[i]], clip,
                             cross_trigger_cost(r, s->setting, r->present[i]));
}

static Position advance(Sweep *s, double time) {
    double *covered = s->covered;
    for (Cursor *c = s->cursors, *end = c + s->cursor_count; c < end; c++) {
        while (c->upcoming.offset <= time) {
            c->passed += c->upcoming.offset - c->upcoming.onset;
            c->upcoming = span_or_never(c->spans, ++c->next);
        }
        *covered++ = c->passed + (time - MIN(c->upcoming.onset, time));
    }
    return (Position){time, s->cursors[0].next, s->covered[0] > s->cursors[0].passed};
}

static void add_move(Sweep *s, double score, int target, double amount) {
    s->moves.items[s->moves.count] = (Move){score_key(score), amount, s->clip, target};
    s->moves.count += amount != 0;
}

// A reference that the detection covers in part is counted later, together with its other parts.
static void add_part(Sweep *s, const Node *node, double parent_score, int reference, Span span) {
    Span whole = s->cursors[0].spans.items[reference];
    double seconds = MIN(span.offset, whole.offset) - MAX(span.onset, whole.onset);
    int target = s->first_reference + reference;
    // As a detection grows, the last move is mostly that of its child giving way to it.
    Move *moves = s->moves.items;
    size_t count = s->moves.count;
    if (count && moves[count - 1].target == target &&
        moves[count - 1].key == score_key(node->score))
        moves[count - 1].amount += seconds;
    else
        add_move(s, node->score, target, seconds);
    if (parent_score > -INFINITY)
        add_move(s, parent_score, target, -seconds);
}

enum { MAX_MOVES_PER_NODE = 6 };

static DetectionCounts count_node(Sweep *s, int depth, Position end, double parent_score) {
    const Node *node = &s->stack[depth];
    const double *before = s->covered + (size_t)(depth + 1) * s->cursor_count;
    Position start = node->start;
    double length = end.time - start.time;
    DetectionCounts counts = {0};
    if (overlap_reaches(s->covered[0] - before[0], s->setting->dtc, length)) {
        counts.hits = MAX(0, end.next - start.next - start.inside);
        if (start.inside)
            add_part(s, node, parent_score, start.next, (Span){start.time, end.time});
        if (end.inside && !(start.inside && start.next == end.next))
            add_part(s, node, parent_score, end.next, (Span){start.time, end.time});
    } else if (length > 0) {
        counts.cost = s->false_positive_cost;
        // Most classes are far from the criterion, and are spared its rounding.
        const double too_little = MAX(s->setting->cttc * length - 1e-5, 0);
        for (int i = 1; i < s->cursor_count; i++) {
            double overlap = s->covered[i] - before[i];
            if (overlap > too_little && overlap_reaches(overlap, s->setting->cttc, length))
                counts.cost += s->cursors[i].cost;
        }
    }
    add_move(s, node->score, MOVE_COST, counts.cost - node->children.cost);
    if (counts.hits != node->children.hits)
        add_move(s, node->score, MOVE_HITS, counts.hits - node->children.hits);
    return counts;
}

// Ends the detections whose scores are all above `score`. The stack's scores rise to its top, and
// its bottom is a sentinel.
static bool close_nodes(Sweep *s, int *depth, double score, Position end, Error *err) {
    while (s->stack[*depth].score > score) {
        if (!RESERVE(s->moves.items, s->moves.capacity, s->moves.count + MAX_MOVES_PER_NODE, err))
            return false;
        Node *node = &s->stack[*depth], *below = node - 1;
        DetectionCounts counts = count_node(s, *depth, end, MAX(score, below->score));
        if (below->score < score) { // its parent starts where it did
            node->score = score;
            node->children = counts;
        } else {
            below->children.cost += counts.cost;
            below->children.hits += counts.hits;
            --*depth;
        }
    }
    return true;
}

static bool make_room(Sweep *s, int depth, Error *err) {
    return RESERVE(s->stack, s->stack_capacity, depth + 1, err) &&
           RESERVE(s->covered, s->covered_capacity, (size_t)(depth + 2) * s->cursor_count, err);
}

static bool open_node(Sweep *s, int depth, double score, Position start, Error *err) {
    if (!make_room(s, depth, err))
        return false;
    s->stack[depth] = (Node){.score = score, start};
    for (int i = 0; i < s->cursor_count; i++)
        s->covered[(size_t)(depth + 1) * s->cursor_count + i] = s->covered[i];
    return true;
}

// `scores` are the clip's of one class.
static bool sweep_clip(Sweep *s, const Header *header, const ClipScores *clip, const double *scores,
                       Error *err) {
    const double floor = s->floor;
    int depth = 0;
    if (!make_room(s, depth, err))
        return false;
    s->stack[0] = (Node){.score = -INFINITY};
    for (int frame = 0; frame <= clip->frame_count; frame++) {
        while (!depth && frame < clip->frame_count && scores[frame] <= floor)
            frame++;
        double score = frame < clip->frame_count ? scores[frame] : floor;
        score = score > floor ? score : -INFINITY;
        if (score == s->stack[depth].score)
            continue;
        Position now = advance(s, clip_edge(header, clip, frame));
        if (!(score > s->stack[depth].score ? open_node(s, ++depth, score, now, err)
                                            : close_nodes(s, &depth, score, now, err)))
            return false;
    }
    return true;
}

// One class's scores side by side, where each setting finds them in the cache.
typedef struct {
    double *scores; // clip after clip
    double *peaks;  // of the clips without the class, rising
    int peak_count;
} ClassScores;

// -INFINITY if the frame that has it takes no time.
static double peak_score(const Header *header, const ClipScores *clip, const double *scores) {
    double peak = -INFINITY;
    int at = 0;
    for (int frame = 0; frame < clip->frame_count; frame++) {
        at = scores[frame] > peak ? frame : at;
        peak = MAX(scores[frame], peak);
    }
    bool lasts = clip->frame_count && clip_edge(header, clip, at + 1) > clip_edge(header, clip, at);
    return lasts ? peak : -INFINITY;
}

// A short clip ends before the processor starts to fetch ahead, so the next one is asked for.
static void copy_column(const ClipScores *clip, const ClipScores *next, size_t width, size_t column,
                        double *scores) {
    size_t frames = clip->frame_count;
    if (clip->precise) {
        memcpy(scores, clip->precise + column * frames, frames * sizeof *scores);
        return;
    }
    for (size_t frame = 0; frame < frames; frame++) {
        if (frame < (size_t)next->frame_count)
            __builtin_prefetch(next->values + frame * width + column);
        scores[frame] = clip->values[frame * width + column];
    }
}

static bool gather(ClassScores *to, const References *r, int label, const Posteriors *posteriors,
                   int column, Error *err) {
    size_t total = 0, width = posteriors->header.width;
    for (int i = 0; i < r->clip_count; i++)
        total += posteriors->clips[i].frame_count;
    to->scores = allocate(total, sizeof *to->scores, err);
    to->peaks = allocate(r->clip_count, sizeof *to->peaks, err);
    if (!to->scores || !to->peaks)
        return false;
    double *scores = to->scores;
    for (int i = 0; i < r->clip_count; i++) {
        const ClipScores *clip = &posteriors->clips[i];
        copy_column(clip, i + 1 < r->clip_count ? clip + 1 : clip, width, column, scores);
        if (!track_spans(&r->lasting.tracks[label], i).count)
            to->peaks[to->peak_count++] = peak_score(&posteriors->header, clip, scores);
        scores += clip->frame_count;
    }
    qsort(to->peaks, to->peak_count, sizeof *to->peaks, compare_doubles);
    return true;
}

// A clip without the class has a false positive at every threshold below its peak. Once enough
// clips have one, no lower threshold is within max_efpr, which spares most frames the sweep.
static double find_floor(const Sweep *s, const ClassScores *class) {
    double affordable = floor(s->setting->max_efpr / s->false_positive_cost);
    if (affordable >= class->peak_count)
        return -INFINITY;
    return class->peaks[class->peak_count - 1 - (int)affordable];
}

bool roc_sweep(Roc *const *rocs, const References *references, int label,
               const Posteriors *posteriors, int column, const PsdsSetting *settings,
               int setting_count, bool for_resampling, Error *err) {
    Sweep s = {references, .false_positive_cost = false_positive_cost(references)};
    ClassScores class = {0};
    s.cursors = allocate(references->class_count, sizeof *s.cursors, err);
    bool ok = s.cursors && gather(&class, references, label, posteriors, column, err);
    for (int i = 0; ok && i < setting_count; i++) {
        s.setting = &settings[i];
        s.floor = for_resampling ? -INFINITY : find_floor(&s, &class);
        s.moves.count = 0;
        const double *scores = class.scores;
        for (int clip = 0; ok && clip < references->clip_count; clip++) {
            start_clip(&s, clip, label);
            ok = sweep_clip(&s, &posteriors->header, &posteriors->clips[clip], scores, err);
            scores += posteriors->clips[clip].frame_count;
        }
        ok = ok && moves_to_roc(&s.moves, &references->lasting.tracks[label], s.setting,
                                for_resampling, rocs[i], err);
    }
    free(class.scores);
    free(class.peaks);
    free(s.cursors);
    free(s.stack);
    free(s.covered);
    free(s.moves.items);
    return ok;
}
