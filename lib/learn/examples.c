#include "learn/examples.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "labels/match.h"

enum { PIECE_SECONDS = 10, MAX_PIECES = 600 };

bool examples_start(Examples *examples, const Clips *clips, const Names *old_classes, Error *err) {
    *examples = (Examples){.clips = clips, .old_count = old_classes->count};
    return names_copy(&examples->classes, old_classes, err);
}

void examples_close(Examples *examples) {
    names_free(&examples->classes);
    free(examples->items);
}

// Only the exact name means an old class: a folder "knock" must not change a tagger's "Knock".
static int add_class(Examples *examples, const char *name, Error *err) {
    const Names *classes = &examples->classes;
    int similar = -1;
    for (int c = 0; c < classes->count && (similar < 0 || !examples->taught[similar]); c++) {
        Names one = {0};
        const bool added = names_add(&one, classes->items[c], err) >= 0;
        if (added && class_find(&one, name) >= 0)
            similar = c;
        names_free(&one);
        if (!added)
            return -1;
    }
    if (similar >= 0 && examples->taught[similar]) {
        error_set(err, "one class is named twice, as %s and %s", classes->items[similar], name);
        return -1;
    }
    if (classes->count == MAX_CLASSES) {
        error_set(err, "a model has at most %d classes", MAX_CLASSES);
        return -1;
    }
    if (similar >= 0)
        report("%s is a new class; call it %s to refine the model's own", name,
               classes->items[similar]);
    return names_add(&examples->classes, name, err);
}

int examples_name_class(Examples *examples, const char *name, Error *err) {
    int class = names_find(&examples->classes, name);
    if (class < 0)
        class = add_class(examples, name, err);
    if (class >= 0)
        examples->taught[class] = true;
    return class;
}

bool examples_add(Examples *examples, const Example *example, Error *err) {
    const char *name = examples->clips->names.items[example->clip];
    if (!examples->clips->items[example->clip].frames)
        return FAIL(err, "%s: the clip is empty", name);
    if (example->label_count && example->offset - example->onset > MAX_EXAMPLE_SECONDS)
        return FAIL(err, "%s: an example may last %d s; cut it, or give times with -s", name,
                    MAX_EXAMPLE_SECONDS);
    if (!RESERVE(examples->items, examples->capacity, examples->count + 1, err))
        return false;
    examples->items[examples->count++] = *example;
    return true;
}

Example example_of_clip(const Clips *clips, int clip) {
    return (Example){clip, .offset = clips->items[clip].duration, .rejects = REJECTS_ANY,
                     .recording = (uint64_t)clip};
}

bool example_has(const Example *example, int class) {
    for (int i = 0; i < example->label_count; i++)
        if (example->labels[i] == class)
            return true;
    return false;
}

bool example_add_label(Example *example, int class, Error *err) {
    if (example_has(example, class))
        return true;
    if (example->label_count == MAX_EXAMPLE_LABELS)
        return FAIL(err, "more than %d classes at once", MAX_EXAMPLE_LABELS);
    example->labels[example->label_count++] = class;
    return true;
}

int examples_count_of(const Examples *examples, int class) {
    int count = 0;
    for (int i = 0; i < examples->count; i++)
        count += example_has(&examples->items[i], class);
    return count;
}

// 0 for an example that is kept whole: one with labels, or a rejected detection.
static int64_t count_pieces(const Example *example) {
    if (example->label_count || example->rejects >= 0)
        return 0;
    return MAX(1, llround((example->offset - example->onset) / PIECE_SECONDS));
}

// Of hours of counter-examples, evenly spread pieces are enough.
static bool cut_counter_examples(Examples *examples, Error *err) {
    Example *whole = examples->items;
    const int count = examples->count;
    int64_t total = 0, seen = 0;
    for (int i = 0; i < count; i++)
        total += count_pieces(&whole[i]);
    if (total > MAX_PIECES)
        report("using %d of %lld pieces of counter-examples, evenly spread", MAX_PIECES,
               (long long)total);
    examples->items = NULL;
    examples->count = 0;
    examples->capacity = 0;
    bool ok = true;
    for (const Example *example = whole; ok && example < whole + count; example++) {
        const int64_t pieces = count_pieces(example);
        if (!pieces)
            ok = examples_add(examples, example, err);
        for (int64_t i = 0; ok && i < pieces; i++, seen++) {
            const double length = (example->offset - example->onset) / (double)pieces;
            Example piece = *example;
            piece.onset += (double)i * length;
            piece.offset = piece.onset + length;
            if (total <= MAX_PIECES || seen * MAX_PIECES % total < MAX_PIECES)
                ok = examples_add(examples, &piece, err);
        }
    }
    free(whole);
    return ok;
}

bool examples_finish(Examples *examples, Error *err) {
    int taught = 0;
    for (int c = 0; c < examples->classes.count; c++) {
        const int count = examples->taught[c] ? examples_count_of(examples, c) : 0;
        taught += examples->taught[c];
        if (c >= examples->old_count && count < MIN_CLASS_EXAMPLES)
            return FAIL(err, "class %s has %s; a new class needs %d, and does better with 5",
                        examples->classes.items[c], count ? "only one example" : "no example",
                        MIN_CLASS_EXAMPLES);
    }
    if (taught > MAX_TAUGHT_CLASSES)
        return FAIL(err, "%d classes; at most %d can be learned at once", taught,
                    MAX_TAUGHT_CLASSES);
    if (!cut_counter_examples(examples, err))
        return false;
    if (examples->count > MAX_EXAMPLES)
        return FAIL(err, "%d examples; the limit is %d, and crnn-train takes more", examples->count,
                    MAX_EXAMPLES);
    return true;
}
