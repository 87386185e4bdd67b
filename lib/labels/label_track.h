// The text of an Audacity label. A track has no other columns, so thresh-events writes
//
//     [CLIP: ]CLASS[ CONFIDENCE][ CLOCK]      as in      a.wav: Dog 0.876 2024-05-01T06:30:00.250
//
// CLIP ends in an audio extension or is repeated in a fourth field, which Audacity ignores.
// CONFIDENCE has two decimals or more, so that "Take 2" and "Version 1.0" stay classes.
#pragma once

#include "labels/labels.h"

typedef struct {
    const char *clip; // NULL if it names none
    const char *class;
    double clock;     // NAN if it has none
    float confidence; // NAN if it has none
} TrackLabel;

// Cuts `text` into its parts.
TrackLabel track_label_split(char *text, const char *fourth_field);

// For the writer: whether the class's end would be read as a confidence or a clock time.
bool track_class_looks_scored(const char *class);
// Whether the clip's name must be repeated in a fourth field.
bool track_needs_clip_field(const char *clip);
