// Within lib/labels: adds to Labels with places and details.
#pragma once

#include "labels/labels.h"

// The index of `name`, whose place is kept if it is new; -1 on failure.
int mentions_add(Mentions *mentions, const char *name, Place place, Error *err);
bool labels_append(Labels *labels, Event event, const char *class, EventDetails details,
                   Error *err);
const char *labels_file(const Labels *labels, Place place);
// Puts "PATH:LINE: " before the message. Returns false.
bool labels_blame_place(const Labels *labels, Place place, Error *err);
