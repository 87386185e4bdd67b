#include "labels/heading.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

static const struct {
    const char *names;
    Unit unit;
} UNITS[] = {
    {"s|sec|secs|second|seconds|hms|mm:ss|m:ss|h:mm:ss|hh:mm:ss|mm:ss.sss|hh:mm:ss.sss",
     {UNIT_TIME, 1, 1}},
    {"ms|msec|msecs|millis|millisecond|milliseconds", {UNIT_TIME, 1, 1e3}},
    {"us|µs|μs|usec|microseconds", {UNIT_TIME, 1, 1e6}},
    {"min|mins|minute|minutes", {UNIT_TIME, 60, 1}},
    {"h|hr|hrs|hour|hours", {UNIT_TIME, 3600, 1}},
    {"percent|pct", {UNIT_PERCENT, 1, 100}},
    {"sample|samples|frame|frames", {UNIT_OTHER, 1, 1}},
};

// The text from `start` up to `end`.
typedef struct {
    const char *start, *end;
} Words;

static bool is_letter(char c) {
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80;
}

static const char *next_letter(const char *text, const char *end) {
    while (text < end && !is_letter(*text))
        text++;
    return text;
}

static bool same_letters(Words a, Words b) {
    for (;; a.start++, b.start++) {
        a.start = next_letter(a.start, a.end);
        b.start = next_letter(b.start, b.end);
        if (a.start == a.end || b.start == b.end)
            return a.start == a.end && b.start == b.end;
        if (tolower((unsigned char)*a.start) != tolower((unsigned char)*b.start))
            return false;
    }
}

static int position_among(Words words, const char *names) {
    if (next_letter(words.start, words.end) == words.end)
        return -1;
    for (int position = 0;; position++) {
        if (same_letters(words, (Words){names, names + strcspn(names, "|([")}))
            return position;
        names = strchr(names, '|');
        if (!names++)
            return -1;
    }
}

static Unit unit_named(Words words, int otherwise) {
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (position_among(words, UNITS[i].names) >= 0)
            return UNITS[i].unit;
    return (Unit){otherwise, 1, 1};
}

// A word starts after punctuation or at a capital, as in start_ms and startMs.
static Words last_word(Words words) {
    while (words.end > words.start && !is_letter(words.end[-1]))
        words.end--;
    const char *start = words.end;
    while (start > words.start && is_letter(start[-1])) {
        start--;
        if (start > words.start && isupper((unsigned char)*start) &&
            islower((unsigned char)start[-1]))
            break;
    }
    return (Words){start, words.end};
}

// Sets *name to the heading without its unit.
static Unit split_unit(const char *heading, Words *name) {
    const char *bracket = heading + strcspn(heading, "([");
    *name = (Words){heading, bracket};
    if (strchr(heading, '%'))
        return (Unit){UNIT_PERCENT, 1, 100};
    if (*bracket) {
        Words inside = {bracket, bracket + strcspn(bracket, ")]")};
        Unit unit = unit_named(inside, UNIT_OTHER);
        return unit.kind == UNIT_OTHER ? unit_named(last_word(inside), UNIT_OTHER) : unit;
    }
    Words word = last_word(*name);
    Unit unit = word.start > heading ? unit_named(word, UNIT_NONE) : (Unit){UNIT_NONE, 1, 1};
    if (unit.kind == UNIT_NONE)
        return unit;
    name->end = word.start;
    word = last_word(*name);
    if (position_among(word, "in") >= 0)
        name->end = word.start;
    return unit;
}

Unit heading_unit(const char *heading) {
    return split_unit(heading, &(Words){0});
}

int heading_rank(const char *heading, const char *names) {
    Words name;
    split_unit(heading, &name);
    int whole = position_among((Words){heading, heading + strcspn(heading, "([")}, names);
    return whole >= 0 ? whole : position_among(name, names);
}

int heading_find(const Fields *header, const char *names) {
    enum { AFTER_ALL_NAMES = 1 << 20 };
    int best = -1, best_rank = INT_MAX;
    for (int field = 0; field < header->count && best_rank; field++) {
        int rank = heading_rank(header->items[field], names);
        if (rank < 0)
            continue;
        Unit unit = heading_unit(header->items[field]);
        rank = 2 * rank + (unit.times != unit.over) + AFTER_ALL_NAMES * (unit.kind == UNIT_OTHER);
        if (rank < best_rank) {
            best = field;
            best_rank = rank;
        }
    }
    return best;
}
