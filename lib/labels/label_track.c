#include "labels/label_track.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "labels/clip_name.h"
#include "labels/clock.h"

static float parse_confidence(const char *word) {
    bool has_decimals =
        (*word == '0' || *word == '1') && word[1] == '.' && strspn(word + 2, "0123456789") >= 2;
    if (!has_decimals)
        return NAN;
    char *end;
    float confidence = strtof(word, &end);
    return *end || confidence > 1 ? NAN : confidence;
}

bool track_class_looks_scored(const char *class) {
    const char *blank = strrchr(class, ' ');
    return blank && !(isnan(parse_confidence(blank + 1)) && isnan(clock_parse(blank + 1)));
}

bool track_needs_clip_field(const char *clip) {
    return !has_media_extension(clip) || strstr(clip, ": ");
}

// The length of a name with an audio extension at the start of `text`, or 0.
static size_t track_clip_length(const char *text) {
    enum { LONGEST = 8 }; // of an extension, with a letter before it
    for (const char *colon = text; (colon = strstr(colon, ": ")); colon++) {
        char end[LONGEST + 1] = "";
        size_t length = (size_t)(colon - text), size = length < LONGEST ? length : LONGEST;
        if (has_media_extension(memcpy(end, colon - size, size)))
            return length;
    }
    return 0;
}

TrackLabel track_label_split(char *text, const char *fourth_field) {
    TrackLabel label = {NULL, text, NAN, NAN};
    size_t length = strlen(fourth_field);
    if (!length || strncmp(text, fourth_field, length) != 0 || strncmp(text + length, ": ", 2) != 0)
        length = track_clip_length(text);
    if (length) {
        text[length] = '\0';
        label.clip = text;
        text += length + 2;
        label.class = text;
    }
    char *blank = strrchr(text, ' ');
    label.clock = blank ? clock_parse(blank + 1) : NAN;
    if (blank && !isnan(label.clock)) {
        *blank = '\0';
        blank = strrchr(text, ' ');
    }
    label.confidence = blank ? parse_confidence(blank + 1) : NAN;
    if (blank && !isnan(label.confidence))
        *blank = '\0';
    return label;
}
