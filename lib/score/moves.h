// What changes in a clip when the threshold falls past a score; for sweep.c.
#pragma once

#include <stdint.h>
#include <string.h>

#include "score/roc.h"

enum { MOVE_COST = -1, MOVE_HITS = -2 };

typedef struct {
    uint64_t key;  // of the score
    double amount; // eFPR, hits, or seconds of a reference that relevant detections cover
    int clip;
    int target; // MOVE_*, or the reference's position in its track
} Move;

typedef struct {
    Move *items;
    size_t count, capacity;
} Moves;

// Keys rise as scores fall; the two zeros share one.
static inline uint64_t score_key(double score) {
    uint64_t bits;
    score += 0.0;
    memcpy(&bits, &score, sizeof bits);
    return bits >> 63 ? bits : ~bits ^ 1ULL << 63;
}

// To 6 decimals.
static inline bool overlap_reaches(double overlap, double criterion, double length) {
    long long microseconds = __builtin_llrint(overlap * 1e6);
    return (microseconds > 0) & (microseconds >= __builtin_llrint(criterion * length * 1e6));
}

// Sorts the moves of all clips, and plays them from the highest score down.
bool moves_to_roc(Moves *moves, const EventTrack *truth, const PsdsSetting *setting, bool keep_all,
                  Roc *roc, Error *err);
