// A name and a clip match if one path ends with the other. So /data/siteA/rec.wav and rec.wav both
// match siteA/rec.wav, and siteB/rec.wav does not.
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "labels/clip_name.h"
#include "labels/match.h"

enum { ROUNDS = 8 }; // each disregards what the bits of its number say

// The path without its first folder, or NULL if it has none.
static const char *tail_of(const char *path) {
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

// Two rows may name one clip as "a.wav", "A.WAV" or "a", but not as "x/a.wav" and "y/a.wav", or as
// "a.wav" and "a.mp3".
static bool are_spellings(const char *a, const char *b) {
    NormalText first, second;
    int round = NO_CASE | (has_media_extension(a) && has_media_extension(b) ? 0 : NO_EXTENSION);
    return strcmp(clip_key(a, round, &first), clip_key(b, round, &second)) == 0;
}

// The first two clips that have some key: each is an index + 1, or 0.
typedef struct {
    int first, second;
} Holders;

typedef struct {
    Names keys;
    Holders *holders; // per key
    size_t capacity;
} KeyIndex;

static bool index_add(KeyIndex *index, const char *key, int clip, Error *err) {
    int known = index->keys.count, at = names_add(&index->keys, key, err);
    if (at < 0 || !RESERVE(index->holders, index->capacity, at + 1, err))
        return false;
    if (at == known)
        index->holders[at] = (Holders){clip + 1, 0};
    else if (!index->holders[at].second)
        index->holders[at].second = clip + 1;
    return true;
}

static Holders index_find(const KeyIndex *index, const char *key) {
    int at = names_find(&index->keys, key);
    return at >= 0 && index->holders ? index->holders[at] : (Holders){0};
}

static void index_free(KeyIndex *index) {
    names_free(&index->keys);
    free(index->holders);
}

typedef struct {
    const Names *names, *clips;
    const AudioPaths *audio; // of the clips, or NULL
    Names folders;           // in the names, if there is `audio`
    int *clip_of;            // per name
    int unmatched, *culprit;
    struct Claim {
        int name, round; // name + 1, or 0
    } * claims;          // per clip
} Matching;

static bool claim(Matching *m, int name, Holders holders, int round, Error *err) {
    char **names = m->names->items, **clips = m->clips->items;
    struct Claim *earlier = &m->claims[holders.first - 1];
    if (holders.second) {
        error_set(err, "%s is ambiguous: it matches both %s and %s", names[name],
                  clips[holders.first - 1], clips[holders.second - 1]);
    } else if (!earlier->name || are_spellings(names[name], names[earlier->name - 1])) {
        m->clip_of[name] = holders.first - 1;
        m->unmatched--;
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

// The clips that end with the whole name, or else the longest clip that the name ends with.
static Holders find_holders(const KeyIndex *whole, const KeyIndex *tails, const char *key,
                            int round) {
    if (!(round & NO_FOLDERS))
        return index_find(whole, key);
    Holders holders = index_find(tails, key);
    for (const char *tail = tail_of(key); tail && !holders.first; tail = tail_of(tail))
        holders = index_find(whole, tail);
    return holders;
}

// The length of the folders that all absolute paths among the clips start with; *first is one.
static size_t common_root(const Names *clips, const char **first) {
    size_t length = 0;
    for (int clip = 0; clip < clips->count; clip++) {
        const char *name = clips->items[clip];
        if (*name != '/')
            continue;
        if (!length) {
            *first = name;
            length = strlen(name);
        }
        while (strncmp(name, *first, length) != 0 || name[length - 1] != '/')
            length--;
    }
    return length;
}

// A Raven table has /r/a.wav and /r/sub/a.wav for a folder's clips a.wav and sub/a.wav. Both end
// with a.wav, so the path below their common root counts as a clip's whole name too.
static bool index_below_root(const Names *clips, int round, KeyIndex *whole, Error *err) {
    const char *first;
    size_t root = common_root(clips, &first);
    NormalText buffer;
    for (int clip = 0; root > 1 && clip < clips->count; clip++)
        if (clips->items[clip][0] == '/' &&
            !index_add(whole, clip_key(clips->items[clip] + root, round, &buffer), clip, err))
            return false;
    return true;
}

static bool is_other_recording(const Matching *m, int name, Holders holders, int round) {
    const char *audio = audio_paths_get(m->audio, holders.first - 1);
    return audio && round & NO_FOLDERS && !holders.second &&
           path_names_other_recording(m->names->items[name], m->clips->items[holders.first - 1],
                                      audio, &m->folders);
}

static bool match_round(Matching *m, int round, Error *err) {
    KeyIndex whole = {0}, tails = {0};
    NormalText buffer;
    bool ok = round & NO_FOLDERS || index_below_root(m->clips, round, &whole, err);
    for (int clip = 0; ok && clip < m->clips->count; clip++) {
        const char *key = clip_key(m->clips->items[clip], round, &buffer);
        ok = index_add(&whole, key, clip, err);
        for (key = tail_of(key); ok && key && round & NO_FOLDERS; key = tail_of(key))
            ok = index_add(&tails, key, clip, err);
    }
    for (int name = 0; ok && name < m->names->count; name++) {
        if (m->clip_of[name] >= 0)
            continue;
        const char *key = clip_key(m->names->items[name], round, &buffer);
        Holders holders = find_holders(&whole, &tails, key, round);
        if (holders.first && !is_other_recording(m, name, holders, round))
            ok = claim(m, name, holders, round, err);
    }
    index_free(&whole);
    index_free(&tails);
    return ok;
}

static int *match_with_audio(const Names *names, const Names *clips, const AudioPaths *audio,
                             int *culprit, Error *err) {
    Matching m = {names, clips, audio, .unmatched = names->count, .culprit = culprit};
    m.clip_of = allocate(names->count, sizeof *m.clip_of, err);
    m.claims = allocate(clips->count, sizeof *m.claims, err);
    bool ok = m.clip_of && m.claims;
    for (int name = 0; ok && name < names->count; name++) {
        int clip = m.clip_of[name] = names_find(clips, names->items[name]);
        if (clip >= 0)
            ok = claim(&m, name, (Holders){clip + 1, 0}, -1, err);
    }
    if (ok && m.unmatched && audio)
        ok = add_named_folders(names, &m.folders, err);
    for (int round = 0; ok && m.unmatched && round < ROUNDS; round++)
        ok = match_round(&m, round, err);
    free(m.claims);
    names_free(&m.folders);
    if (ok)
        return m.clip_of;
    free(m.clip_of);
    return NULL;
}

int *match_clips(const Names *names, const Names *clips, int *culprit, Error *err) {
    return match_with_audio(names, clips, NULL, culprit, err);
}

int *labels_match_clips(const Labels *labels, const Names *clips, Error *err) {
    const Names *names = &labels->clips.names;
    int culprit = -1, *clip_of = match_with_audio(names, clips, labels->audio, &culprit, err);
    if (culprit >= 0)
        labels_blame(labels, &labels->clips, culprit, err);
    // Audacity calls its export "Labels 1.txt", and a pipe has no name at all.
    if (clip_of && labels->clip_is_guessed && clips->count == 1 && clip_of[0] < 0 &&
        !file_names_other_recording(labels->path, names->items[0], clips->items[0],
                                    audio_paths_get(labels->audio, 0)))
        clip_of[0] = 0;
    return clip_of;
}

const char *clip_in_other_folder(const char *name, const Names *clips) {
    NormalText wanted_buffer, buffer;
    const char *wanted = path_base(clip_key(name, NO_EXTENSION, &wanted_buffer));
    for (int clip = 0; clip < clips->count; clip++)
        if (strcmp(path_base(clip_key(clips->items[clip], NO_EXTENSION, &buffer)), wanted) == 0)
            return clips->items[clip];
    return NULL;
}
