#include "review/cut.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "review/class_folder.h"
#include "review/cut_file.h"
#include "review/cut_names.h"

typedef struct {
    const ReviewInputs *inputs;
    const CutSettings *settings;
    char **class_folders; // per class
    uint32_t *ids;        // per clip
    bool *wanted;         // per event
    atomic_int written;
} Cutter;

static CutPlace place_of(const Cutter *self, const ReviewEvent *event) {
    return (CutPlace){self->ids[event->clip], event->onset, event->offset};
}

static bool write_cut(void *context, int thread, const Excerpt *excerpt, Error *err) {
    (void)thread;
    Cutter *self = context;
    const ReviewEvent *event = &self->inputs->list.events[excerpt->event];
    const char *class = self->class_folders[event->label];
    char *name = cut_name(self->inputs->paths[event->clip], place_of(self, event), class, err);
    char *path = name ? format_text(err, "%s/%s/%s", self->settings->folder,
                                    event->state == REJECTED ? COUNTER_FOLDER : class, name)
                      : NULL;
    bool ok = path && access(path, F_OK) == 0; // another event of the list rounds to this name
    if (path && !ok) {
        ok = cut_file_write(path, excerpt, err);
        self->written += ok;
    }
    free(path);
    free(name);
    return ok;
}

static bool name_class_folders(Cutter *self, Error *err) {
    const Names *classes = &self->inputs->list.classes;
    self->class_folders = allocate(classes->count, sizeof *self->class_folders, err);
    for (int i = 0; self->class_folders && i < classes->count; i++) {
        self->class_folders[i] = class_to_folder(classes->items[i], err);
        if (!self->class_folders[i])
            return false;
        if (strlen(self->class_folders[i]) > NAME_MAX)
            return FAIL(err, "class \"%.40s...\" is too long for a folder's name",
                        classes->items[i]);
    }
    return self->class_folders;
}

// Moves `file`, if it still lies in its class's folder, to where a rejected event belongs.
static bool move_rejected(const Cutter *self, size_t index, const char *file, int *moved,
                          Error *err) {
    const EventList *list = &self->inputs->list;
    const char *class = self->class_folders[list->events[index].label];
    const char *name = path_base(file), *folder = self->settings->folder;
    if (name != file + strlen(class) + 1 || strncmp(file, class, strlen(class)) != 0)
        return true;
    const int label = event_new_label(list, index);
    char *from = format_text(err, "%s/%s", folder, file);
    char *to = format_text(err, "%s/%s/%s", folder,
                           label < 0 ? COUNTER_FOLDER : self->class_folders[label], name);
    bool ok = from && to && make_parents(to, err);
    if (ok && access(from, F_OK) == 0 && access(to, F_OK) != 0) {
        ok = rename(from, to) == 0 || FAIL_ERRNO(err, from);
        *moved += ok;
    }
    free(from);
    free(to);
    return ok;
}

static bool follow_verdicts(const Cutter *self, int *moved, Error *err) {
    const EventList *list = &self->inputs->list;
    EarlierCuts earlier = {0};
    bool ok = earlier_cuts_read(&earlier, self->settings->folder, err);
    for (size_t i = 0; ok && i < list->count; i++) {
        const ReviewEvent *event = &list->events[i];
        if (event->state != REJECTED || !self->inputs->paths[event->clip])
            continue;
        const char *class = self->class_folders[event->label];
        const char *file = earlier_cuts_find(&earlier, place_of(self, event), class);
        ok = !file || move_rejected(self, i, file, moved, err);
    }
    earlier_cuts_free(&earlier);
    return ok;
}

// Sets `wanted`, going through the events by rank.
static bool choose_events(Cutter *self, CutCounts *counts, Error *err) {
    const EventList *list = &self->inputs->list;
    EarlierCuts earlier = {0};
    int *order = event_list_order(list, err);
    int *taken = allocate(list->classes.count, sizeof *taken, err);
    bool ok = order && taken && earlier_cuts_read(&earlier, self->settings->folder, err);
    for (size_t i = 0; ok && i < list->count; i++) {
        const ReviewEvent *event = &list->events[order[i]];
        const char *class = self->class_folders[event->label];
        if (!self->inputs->paths[event->clip] || event_new_label(list, order[i]) >= 0)
            continue;
        if (earlier_cuts_find(&earlier, place_of(self, event), class))
            counts->earlier++;
        else
            self->wanted[order[i]] = taken[event->label]++ < self->settings->per_class;
    }
    earlier_cuts_free(&earlier);
    free(order);
    free(taken);
    return ok;
}

bool cut_events(const ReviewInputs *inputs, const CutSettings *settings, CutCounts *counts,
                Error *err) {
    const EventList *list = &inputs->list;
    Cutter self = {.inputs = inputs,
                   .settings = settings,
                   .ids = allocate(list->clips.count, sizeof *self.ids, err),
                   .wanted = allocate(list->count, sizeof *self.wanted, err)};
    char *counter_folder = format_text(err, "%s/" COUNTER_FOLDER "/", settings->folder);
    bool ok = false;
    *counts = (CutCounts){0};
    if (!self.ids || !self.wanted || !counter_folder || !name_class_folders(&self, err))
        goto done;
    for (int clip = 0; clip < list->clips.count; clip++) // one that fails is reported when read
        if (inputs->paths[clip])
            recording_id(inputs->paths[clip], &self.ids[clip], err);
    if (!make_parents(counter_folder, err) || !follow_verdicts(&self, &counts->moved, err))
        goto done;
    if (!choose_events(&self, counts, err))
        goto done;
    ok = excerpts_read(inputs, self.wanted, &settings->excerpts, write_cut, &self, &counts->failed,
                       err);
    counts->written = self.written;
done:
    for (int i = 0; self.class_folders && i < list->classes.count; i++)
        free(self.class_folders[i]);
    free(self.class_folders);
    free(counter_folder);
    free(self.ids);
    free(self.wanted);
    return ok;
}
