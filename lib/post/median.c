#include "post/median.h"

#include <math.h>

#include "base/memory.h"

// Up to here, a sorted window that is rewritten without branches beats the heaps.
enum { SHORT_WINDOW = 25 };

typedef struct {
    float value;
    int age_slot; // its place in `ring`
} Entry;

// A long window is two heaps that share their root, the median, at entries[0]. Positive indices
// hold the greater values and negative ones the lesser; the parent of i is i / 2 on both sides.
struct SlidingMedian {
    int length, oldest;
    Entry *entries;
    int *ring; // each value's index in `entries`, in order of arrival
    float recent[SHORT_WINDOW], sorted[SHORT_WINDOW + 1];
};

SlidingMedian *median_create(int length, Error *err) {
    SlidingMedian *median =
        allocate(1, sizeof *median + length * (sizeof(Entry) + sizeof(int)), err);
    if (!median)
        return NULL;
    Entry *first = (Entry *)(median + 1);
    *median = (SlidingMedian){
        .length = length, .entries = first + length / 2, .ring = (int *)(first + length)};
    for (int i = 0; i < length; i++) {
        first[i].age_slot = i;
        median->ring[i] = i - length / 2;
    }
    return median;
}

static float replace_in_sorted(SlidingMedian *median, float value) {
    float *sorted = median->sorted, leaving = median->recent[median->oldest], below = -INFINITY;
    median->recent[median->oldest] = value;
    sorted[median->length] = INFINITY;
    for (int i = 0; i < median->length; i++) {
        float kept = sorted[i + (sorted[i] >= leaving)], lesser = MIN(kept, value);
        sorted[i] = MAX(below, lesser);
        below = kept;
    }
    return sorted[median->length / 2];
}

// Swaps an entry with its parent if they are out of order.
static bool rise(SlidingMedian *median, int at) {
    Entry child = median->entries[at], parent = median->entries[at / 2];
    if (at > 0 ? child.value >= parent.value : child.value <= parent.value)
        return false;
    median->entries[at] = parent;
    median->entries[at / 2] = child;
    median->ring[parent.age_slot] = at;
    median->ring[child.age_slot] = at / 2;
    return true;
}

// Moves the parent of `child` away from the root until it is in order.
static void sink(SlidingMedian *median, int child) {
    const Entry *entries = median->entries;
    int side = child > 0 ? 1 : -1, last = (median->length - (side > 0)) / 2;
    for (; child * side <= last; child *= 2) {
        bool has_sibling = child != side && child * side < last;
        if (has_sibling)
            child += side * (entries[child + side].value * (float)side <
                             entries[child].value * (float)side);
        if (!rise(median, child))
            break;
    }
}

static float replace_in_heaps(SlidingMedian *median, float value) {
    int at = median->ring[median->oldest];
    median->entries[at].value = value;
    while (at != 0 && rise(median, at))
        at /= 2;
    if (at != 0) {
        sink(median, 2 * at);
    } else {
        sink(median, 1);
        sink(median, -1);
    }
    return median->entries[0].value;
}

float median_push(SlidingMedian *median, float value) {
    float result = median->length <= SHORT_WINDOW ? replace_in_sorted(median, value)
                                                  : replace_in_heaps(median, value);
    if (++median->oldest == median->length)
        median->oldest = 0;
    return result;
}
