#include "score/moves.h"

#include "base/memory.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static void sort_by_digit(const Move *from, Move *to, size_t count, int shift) {
    size_t starts[DIGITS] = {0}, sum = 0;
    for (size_t i = 0; i < count; i++)
        starts[from[i].key >> shift & (DIGITS - 1)]++;
    for (int digit = 0; digit < DIGITS; digit++) {
        size_t size = starts[digit];
        starts[digit] = sum;
        sum += size;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

// A radix sort on the bits in which keys differ: three passes for scores that were floats.
static const Move *sort_moves(Move *moves, Move *spare, size_t count) {
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= moves[i].key ^ moves[0].key;
    for (int shift = 0; shift < 64 && differing >> shift; shift += DIGIT_BITS) {
        shift += __builtin_ctzll(differing >> shift);
        sort_by_digit(moves, spare, count, shift);
        Move *sorted = spare;
        spare = moves;
        moves = sorted;
    }
    return moves;
}

// The change in hits when a reference's coverage changes.
static int cover(Span reference, double *covered, double amount, double gtc) {
    double length = reference.offset - reference.onset;
    int before = overlap_reaches(*covered, gtc, length);
    *covered += amount;
    return overlap_reaches(*covered, gtc, length) - before;
}

// Returns how many changes it takes to reach the last point within max_efpr.
static size_t play(const Move *moves, size_t count, const EventTrack *truth,
                   const PsdsSetting *setting, double *covered, Roc *roc) {
    size_t useful = 0;
    double cost = 0;
    for (size_t i = 0; i < count; i++) {
        Move move = moves[i];
        Change change = {.clip = move.clip};
        if (move.target == MOVE_COST)
            cost += change.cost = move.amount;
        else if (move.target == MOVE_HITS)
            change.hits = (int)move.amount;
        else
            change.hits =
                cover(truth->spans[move.target], &covered[move.target], move.amount, setting->gtc);
        roc->items[roc->count] = change;
        roc->count += change.hits || change.cost != 0;
        if (roc->count && (i + 1 == count || moves[i + 1].key != move.key)) {
            roc->items[roc->count - 1].point = POINT_CARRIED;
            useful = cost <= setting->max_efpr ? roc->count : useful;
        }
    }
    return useful;
}

bool moves_to_roc(Moves *moves, const EventTrack *truth, const PsdsSetting *setting, bool keep_all,
                  Roc *roc, Error *err) {
    if (!moves->count)
        return true;
    Moves spare = {0};
    Roc all = {0};
    double *covered = allocate(truth->count, sizeof *covered, err);
    bool ok = covered && RESERVE(spare.items, spare.capacity, moves->count, err) &&
              RESERVE(all.items, all.capacity, moves->count, err);
    if (ok) {
        const Move *sorted = sort_moves(moves->items, spare.items, moves->count);
        size_t useful = play(sorted, moves->count, truth, setting, covered, &all);
        roc->count = keep_all ? all.count : useful;
        if ((ok = RESERVE(roc->items, roc->capacity, roc->count + 1, err)))
            memcpy(roc->items, all.items, roc->count * sizeof(Change));
    }
    free(covered);
    free(spare.items);
    free(all.items);
    return ok;
}
