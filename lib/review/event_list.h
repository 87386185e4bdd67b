// The events under review, from one or more lists, with the verdicts that those hold.
#pragma once

#include "labels/labels.h"

enum { MAX_REVIEW_EVENTS = 1000000 };

// The page's script uses the same numbers.
typedef enum { UNREVIEWED, ACCEPTED, REJECTED } ReviewState;

typedef struct {
    double onset, offset;
    double clock;     // of the onset, in seconds since 1970; NAN if unknown
    float confidence; // NAN if unknown
    int clip, label;
    int row; // counted over all lists
    ReviewState state;
} ReviewEvent;

// Zero-initialise it.
typedef struct {
    Names clips, classes;
    ReviewEvent *events; // by clip, onset, offset, class
    size_t count, capacity;
    size_t *first;   // clip i has the events from first[i] up to first[i + 1]
    bool is_unnamed; // a clip is stdin, or is only named after its label file
} EventList;

// Rows with the same clip, times and class are one event, with the last verdict given. An event
// without a clock time gets one from a time in its recording's name. Free it even after a failure.
bool event_list_read(EventList *list, const Names *paths, const LabelOptions *options, Error *err);
void event_list_free(EventList *list);

// For a rejected event, the class of an accepted one at the same times; else -1.
int event_new_label(const EventList *list, size_t index);
// The events' indices as the classes take turns, each giving its most confident event first.
// The caller frees the result.
int *event_list_order(const EventList *list, Error *err);
