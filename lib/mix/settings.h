// What scenes are like; see soundscape-mix(1). A share is a probability.
#pragma once

#include <stdint.h>

enum { MAX_EVENTS = 1000, MAX_SEMITONES = 12, MAX_SPEED = 2 };

typedef struct {
    double low, high;
} Range;

typedef struct {
    long long seed;
    int rate;
    double duration;

    Range events, distractors; // sounds drawn per scene; a burst counts as one
    double empty_share;        // of scenes, with no events
    double overlap_share;      // of events, placed without regard to others
    double burst_share;        // of sounds that are not steady
    double reshape_share;      // of steady sounds: cropped, looped, or over the scene's edges

    double semitones, speed, eq_db; // limits either way
    Range snr_db, peak_db;
    double clean_share, noise_share; // of scenes: next to no background; a generated one
    double room_share, microphone_share, clipping_share;
    double loud_share, telephone_share; // of scenes: a far louder distractor; a rate of 8 kHz
    Range room_decay;

    int buzz_class, alarm_class; // or -1
    double generated_share;      // of those classes' events

    double min_label, merge_gap; // seconds
} MixSettings;

#define MIX_DEFAULTS                                                                               \
    {                                                                                              \
        .rate = 16000, .duration = 10, .events = {1, 4}, .distractors = {0, 2},                    \
        .empty_share = 0.12, .overlap_share = 0.6, .burst_share = 0.4, .reshape_share = 0.65,      \
        .semitones = 4, .speed = 1.3, .eq_db = 8, .snr_db = {3, 30}, .peak_db = {-42, 0},          \
        .clean_share = 0.2, .noise_share = 0.35, .room_share = 0.55, .microphone_share = 0.6,      \
        .clipping_share = 0.08, .room_decay = {0.15, 0.9}, .buzz_class = -1, .alarm_class = -1,    \
        .generated_share = 0.4, .min_label = 0.25, .merge_gap = 0.15                               \
    }
