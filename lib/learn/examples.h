// What the user's folders and tables say: stretches of clips, with the classes that they hold.
#pragma once

#include "labels/labels.h"
#include "learn/clips.h"

enum { MAX_EXAMPLE_LABELS = 16, MAX_EXAMPLES = 4000, MAX_TAUGHT_CLASSES = 100 };
enum { MAX_EXAMPLE_SECONDS = 3600, MIN_CLASS_EXAMPLES = 2 };
enum { REJECTS_NONE = -2, REJECTS_ANY = -1 };

typedef struct {
    int clip;
    double onset, offset;
    bool timed; // the sound fills the stretch; else it is somewhere in it
    int labels[MAX_EXAMPLE_LABELS], label_count; // none for a counter-example
    int rejects;        // the old class whose detections here are false, or REJECTS_*
    uint64_t recording; // examples of one recording are held out together
} Example;

typedef struct {
    const Clips *clips;
    Names classes; // the base's, then the new ones
    int old_count;
    bool taught[MAX_CLASSES]; // a folder or a table names the class
    Example *items;
    int count;
    size_t capacity;
} Examples;

// Free `examples` even after a failure.
bool examples_start(Examples *examples, const Clips *clips, const Names *old_classes, Error *err);
// Adds every clip as an example of its folder's class.
bool examples_from_folders(Examples *examples, Error *err);
// Adds the rows of a table of LABELS_VERDICTS or LABELS_WEAK, and marks its clips in `named`.
bool examples_from_table(Examples *examples, const Labels *labels, bool timed, bool *named,
                         Error *err);
// Cuts long counter-examples into pieces, and checks that there is something to learn.
bool examples_finish(Examples *examples, Error *err);
void examples_close(Examples *examples);

// For the two sources above. Marks a class as taught, adding it if it is new. -1 on failure.
int examples_name_class(Examples *examples, const char *name, Error *err);
bool examples_add(Examples *examples, const Example *example, Error *err);
// A counter-example of the whole clip.
Example example_of_clip(const Clips *clips, int clip);
bool example_add_label(Example *example, int class, Error *err);

bool example_has(const Example *example, int class);
// How many examples hold the class.
int examples_count_of(const Examples *examples, int class);
