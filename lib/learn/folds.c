#include "learn/folds.h"

#include "base/memory.h"

// The class that an example teaches most about, or a number below 0.
static int kind_of(const Example *example) {
    return example->label_count ? example->labels[0] : -3 - example->rejects;
}

static int by_kind(const void *left, const void *right) {
    const Segment *a = *(Segment *const *)left, *b = *(Segment *const *)right;
    const int difference = kind_of(b->example) - kind_of(a->example);
    return difference ? difference : (a > b) - (a < b);
}

// Deals out the segments from `first` to `end`, which are of one kind.
static void assign_kind(Segment **order, int first, int end, int count, int *next) {
    bool one_recording = true;
    for (int i = first; i < end; i++)
        one_recording &= order[i]->example->recording == order[first]->example->recording;
    for (int i = first; i < end; i++) {
        int earlier = one_recording ? i : 0;
        while (order[earlier]->example->recording != order[i]->example->recording)
            earlier++;
        order[i]->fold = earlier < i ? order[earlier]->fold : (*next)++ % count;
    }
}

bool folds_assign(Rows *rows, int count, Error *err) {
    Segment **order = allocate(rows->segment_count, sizeof(Segment *), err);
    if (!order)
        return false;
    int examples = 0, next = 0;
    for (int i = 0; i < rows->segment_count; i++)
        if (rows->segments[i].source == SOURCE_EXAMPLE)
            order[examples++] = &rows->segments[i];
    qsort(order, examples, sizeof(Segment *), by_kind);
    for (int first = 0, end = 0; first < examples; first = end) {
        while (end < examples && kind_of(order[end]->example) == kind_of(order[first]->example))
            end++;
        assign_kind(order, first, end, count, &next);
    }
    free(order);
    // A changed copy follows its example.
    for (int i = 0; i < rows->segment_count; i++) {
        Segment *segment = &rows->segments[i];
        if (segment->source != SOURCE_EXAMPLE)
            segment->fold = segment->example ? segment[-1].fold : i % count;
    }
    return true;
}
