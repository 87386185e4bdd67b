#include "labels/match.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"

static int fold(char c) {
    return c == ' ' ? '_' : tolower((unsigned char)c);
}

int class_find(const Names *classes, const char *name) {
    int found = names_find(classes, name), alike = 0;
    if (found >= 0)
        return found;
    for (int i = 0; i < classes->count; i++) {
        const char *a = classes->items[i], *b = name;
        for (; *a && fold(*a) == fold(*b); a++)
            b++;
        if (!a[*a == '.'] && !b[*b == '.']) {
            found = i;
            alike++;
        }
    }
    return alike == 1 ? found : -1;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool labels_add_classes(const Labels *labels, Names *classes, Error *err) {
    enum { MAX_SPELLINGS = 10000 };
    const Names *names = &labels->classes.names;
    if (names->count > MAX_SPELLINGS)
        return FAIL(err, "%s: more than %d classes", labels->path, MAX_SPELLINGS);
    char **sorted = allocate(names->count, sizeof *sorted, err);
    if (!sorted)
        return false;
    for (int i = 0; i < names->count; i++)
        sorted[i] = names->items[i];
    qsort(sorted, names->count, sizeof *sorted, compare_texts);
    bool ok = true;
    for (int i = 0; ok && i < names->count; i++)
        ok = class_find(classes, sorted[i]) >= 0 || names_add(classes, sorted[i], err) >= 0;
    free(sorted);
    return ok;
}

// Only these count as extensions, since names such as Y0a_30.000_40.000 come without one too.
static int stem_length(const char *name) {
    static const char *const extensions[] = {
        ".wav",  ".flac", ".ogg", ".oga", ".opus", ".mp3",  ".aif",  ".aiff", ".aifc",
        ".au",   ".snd",  ".caf", ".w64", ".bwf",  ".rf64", ".sph",  ".nist", ".voc",
        ".wave", ".m4a",  ".aac", ".wma", ".mp4",  ".mp2",  ".webm", ".raw",  ".pcm"};
    const char *extension = path_extension(name);
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (strcasecmp(extension, extensions[i]) == 0)
            return (int)(extension - name);
    return (int)strlen(name);
}

// What a round of matching disregards; rounds run in the order of these bits' sum.
enum { NO_EXTENSION = 1, NO_FOLDERS = 2, NO_CASE = 4, ROUNDS = 8 };

typedef struct {
    char text[4096];
} Key;

static const char *key_of(const char *name, int round, Key *key) {
    if (round & NO_FOLDERS) {
        name = path_base(name);
        name = strrchr(name, '\\') ? strrchr(name, '\\') + 1 : name;
    }
    size_t length = round & NO_EXTENSION ? (size_t)stem_length(name) : strlen(name);
    if (length >= sizeof key->text)
        return name;
    for (size_t i = 0; i < length; i++)
        key->text[i] = round & NO_CASE ? (char)tolower((unsigned char)name[i]) : name[i];
    key->text[length] = '\0';
    return key->text;
}

// Two rows may name one clip as "a.wav", "A.WAV" or "a", but not as "x/a.wav" and "y/a.wav".
static bool are_spellings(const char *a, const char *b) {
    if (strlen(a) > strlen(b))
        return are_spellings(b, a);
    size_t length = strlen(a);
    return strncasecmp(a, b, length) == 0 && (!b[length] || (int)length == stem_length(b));
}

typedef struct {
    const Names *names, *clips;
    int *clip_of; // per name
    int *culprit;
    struct Claim {
        int name, round; // name + 1, or 0
    } * claims;          // per clip
    struct Holders {
        int first, second; // clip + 1, or 0
    } * holders;           // per key of the round
} Matching;

static bool claim(Matching *m, int name, struct Holders holders, int round, Error *err) {
    char **names = m->names->items, **clips = m->clips->items;
    struct Claim *earlier = &m->claims[holders.first - 1];
    if (holders.second) {
        error_set(err, "%s is ambiguous: it matches both %s and %s", names[name],
                  clips[holders.first - 1], clips[holders.second - 1]);
    } else if (!earlier->name || are_spellings(names[name], names[earlier->name - 1])) {
        m->clip_of[name] = holders.first - 1;
        *earlier = earlier->name ? *earlier : (struct Claim){name + 1, round};
        return true;
    } else if (earlier->round < round) {
        return true; // the clip has a closer match
    } else {
        error_set(err, "%s is ambiguous: both it and %s match %s", names[name],
                  names[earlier->name - 1], clips[holders.first - 1]);
    }
    *m->culprit = name;
    return false;
}

static bool index_keys(Matching *m, int round, Names *keys, Error *err) {
    Key key;
    memset(m->holders, 0, m->clips->count * sizeof *m->holders);
    for (int clip = 0; clip < m->clips->count; clip++) {
        int at = round ? names_add(keys, key_of(m->clips->items[clip], round, &key), err) : clip;
        if (at < 0)
            return false;
        *(m->holders[at].first ? &m->holders[at].second : &m->holders[at].first) = clip + 1;
    }
    return true;
}

static bool match_round(Matching *m, int round, bool *done, Error *err) {
    const Names *names = m->names;
    Names keys = {0};
    Key key;
    bool ok = index_keys(m, round, &keys, err);
    *done = true;
    for (int name = 0; ok && name < names->count; name++) {
        if (m->clip_of[name] >= 0)
            continue;
        int at = round ? names_find(&keys, key_of(names->items[name], round, &key))
                       : names_find(m->clips, names->items[name]);
        ok = at < 0 || claim(m, name, m->holders[at], round, err);
        *done &= m->clip_of[name] >= 0;
    }
    names_free(&keys);
    return ok;
}

int *match_clips(const Names *names, const Names *clips, int *culprit, Error *err) {
    Matching m = {names, clips, .culprit = culprit};
    bool done = false, ok = (m.clip_of = allocate(names->count, sizeof(int), err)) &&
                            (m.claims = allocate(clips->count, sizeof *m.claims, err)) &&
                            (m.holders = allocate(clips->count, sizeof *m.holders, err));
    for (int name = 0; ok && name < names->count; name++)
        m.clip_of[name] = -1;
    for (int round = 0; ok && !done && round < ROUNDS; round++)
        ok = match_round(&m, round, &done, err);
    free(m.claims);
    free(m.holders);
    if (ok)
        return m.clip_of;
    free(m.clip_of);
    return NULL;
}

int *labels_match_clips(const Labels *labels, const Names *clips, Error *err) {
    int culprit = -1, *clip_of = match_clips(&labels->clips.names, clips, &culprit, err);
    if (culprit >= 0)
        labels_blame(labels, &labels->clips, culprit, err);
    return clip_of;
}
