#include "base/file_roles.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"

enum { KEY_BYTES = 320 }; // two 64-bit numbers in hex, and a base name

typedef struct {
    const char *path;
    FileKind kind;
    bool open, written;
} Role;

// A file's key is "DEVICE:INODE". An output also has "DEVICE:INODE/BASE" of its folder, since it
// need not exist yet.
typedef struct {
    Names keys;
    int *path_of_key;
    size_t key_capacity;
    Names paths;
    Role *roles; // by path
    size_t role_capacity;
} FileSet;

bool force_replacement;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FileSet inputs, outputs;

static bool is_dash(const char *path) {
    return strcmp(path, "-") == 0;
}

// "-" means `standard_fd`. False for what is missing, and for terminals, sockets and /dev/null,
// which can serve several purposes at once.
static bool inode_key(const char *path, int standard_fd, char key[KEY_BYTES]) {
    struct stat info;
    if ((is_dash(path) ? fstat(standard_fd, &info) : stat(path, &info)) != 0)
        return false;
    snprintf(key, KEY_BYTES, "%llx:%llx", (unsigned long long)info.st_dev,
             (unsigned long long)info.st_ino);
    return !S_ISCHR(info.st_mode) && !S_ISSOCK(info.st_mode);
}

static bool has_key(const char *path, int standard_fd, const char *key) {
    char own[KEY_BYTES];
    return inode_key(path, standard_fd, own) && strcmp(own, key) == 0;
}

static Role *find(const FileSet *set, const char *key) {
    int index = names_find(&set->keys, key);
    return index < 0 ? NULL : &set->roles[set->path_of_key[index]];
}

// As find, but passes over a file that is gone and whose inode has been given to another.
static Role *find_inode(const FileSet *set, int standard_fd, const char *key) {
    Role *role = find(set, key);
    return role && has_key(role->path, standard_fd, key) ? role : NULL;
}

static Role *find_output(const char *path) {
    int index = names_find(&outputs.paths, path);
    return index < 0 ? NULL : &outputs.roles[index];
}

static bool add(FileSet *set, const char *key, const char *path, FileKind kind, Error *err) {
    if (!RESERVE(set->roles, set->role_capacity, set->paths.count + 1, err) ||
        !RESERVE(set->path_of_key, set->key_capacity, set->keys.count + 1, err))
        return false;
    int known = set->paths.count, path_index = names_add(&set->paths, path, err);
    if (path_index < 0)
        return false;
    if (path_index == known)
        set->roles[known] = (Role){.path = set->paths.items[known], .kind = kind};
    int key_index = names_add(&set->keys, key, err);
    if (key_index >= 0)
        set->path_of_key[key_index] = path_index;
    return key_index >= 0;
}

static const char *output_name(const char *path) {
    return is_dash(path) ? "stdout" : path;
}

// Its caller names `path`.
static bool refuse_as_input(const char *path, const char *output, Error *err) {
    if (!is_dash(path) && strcmp(path, output) == 0)
        return FAIL(err, "is both an input and an output");
    return FAIL(err, "is an input, and the same file as the output %s", output_name(output));
}

static bool refuse_input(const char *path, const char *input, Error *err) {
    if (!is_dash(path) && strcmp(path, input) == 0)
        return FAIL(err, "%s: is both an input and an output", path);
    return FAIL(err, "%s: is an output, and the same file as the input %s", output_name(path),
                is_dash(input) ? "on stdin" : input);
}

static bool refuse_output(const char *path, const char *other, Error *err) {
    if (strcmp(path, other) == 0)
        return FAIL(err, "%s: is named for two outputs", output_name(path));
    return FAIL(err, "%s: is the same file as another output, %s", output_name(path),
                output_name(other));
}

static bool note(const char *path, Error *err) {
    char key[KEY_BYTES];
    if (!inode_key(path, STDIN_FILENO, key))
        return true;
    if (has_key("-", STDOUT_FILENO, key))
        return refuse_as_input(path, "-", err);
    const Role *output = find_inode(&outputs, STDOUT_FILENO, key);
    if (!output)
        return add(&inputs, key, path, FILE_GENERATED, err);
    // To read back what this run has written loses nothing.
    return output->written || output->kind == FILE_UPDATED || output->kind == FILE_STATE ||
           refuse_as_input(path, output->path, err);
}

static bool is_table_or_recording(const char *path) {
    static const char ENDINGS[] = ".tsv|.csv|.txt|.ann|.lab|.rttm|.json|.jsonl|"
                                  ".wav|.flac|.ogg|.opus|.mp3|.m4a|.aif|.aiff";
    Error unused;
    return is_regular_file(path) && parse_choice(path_extension(path), ENDINGS, &(int){0}, &unused);
}

// The checks of an output that exists already.
static bool check_existing(const char *path, const char *key, FileKind kind, Error *err) {
    const Role *input = find_inode(&inputs, STDIN_FILENO, key);
    if (kind != FILE_UPDATED && (input || has_key("-", STDIN_FILENO, key)))
        return refuse_input(path, input ? input->path : "-", err);
    const Role *other = find_inode(&outputs, STDOUT_FILENO, key);
    if (other)
        return refuse_output(path, other->path, err);
    if (has_key("-", STDOUT_FILENO, key)) // the shell has opened it for us
        return true;
    if (is_folder(path))
        return FAIL(err, "%s: %s", path, strerror(EISDIR));
    if (access(path, W_OK) != 0)
        return FAIL_ERRNO(err, path);
    if (kind == FILE_EDITABLE && is_regular_file(path) && !force_replacement)
        return FAIL(err, "%s: exists and may have been edited; --force replaces it", path);
    if (kind == FILE_DERIVED && is_table_or_recording(path))
        return FAIL(err, "%s: is a table or a recording, which no model or plot replaces", path);
    return true;
}

// The key of the folder entry that the output will be renamed to.
static bool entry_key(const char *path, char key[KEY_BYTES], Error *err) {
    char *target = path_follow_links(path, err);
    if (!target)
        return false;
    const char *base = path_base(target);
    char *folder = format_text(err, "%.*s.", (int)(base - target), target);
    bool ok = folder != NULL;
    if (ok && (!inode_key(folder, -1, key) || access(folder, W_OK | X_OK) != 0))
        ok = FAIL_ERRNO(err, path);
    if (ok)
        snprintf(key + strlen(key), KEY_BYTES - strlen(key), "/%s", base);
    free(folder);
    free(target);
    return ok;
}

static bool reserve(const char *path, FileKind kind, Error *err) {
    if (!*path)
        return FAIL(err, "an output's name is empty");
    char inode[KEY_BYTES], entry[KEY_BYTES] = "-";
    bool exists = inode_key(path, STDOUT_FILENO, inode);
    if (exists && !check_existing(path, inode, kind, err))
        return false;
    if (!output_is_direct(path) && !entry_key(path, entry, err))
        return false;
    if (is_dash(path) || !is_dash(entry)) {
        const Role *other = find(&outputs, entry);
        if (other)
            return refuse_output(path, other->path, err);
        if (!add(&outputs, entry, path, kind, err))
            return false;
    }
    return !exists || add(&outputs, inode, path, kind, err);
}

bool input_begin(const char *path, Error *err) {
    pthread_mutex_lock(&lock);
    bool ok = note(path, err);
    pthread_mutex_unlock(&lock);
    return ok;
}

bool input_note(const char *path, Error *err) {
    return !path || input_begin(path, err) || FAIL_IN(err, "%s", is_dash(path) ? "stdin" : path);
}

bool inputs_note(char *const *paths, int count, Error *err) {
    for (int i = 0; i < count; i++)
        if (!input_note(paths[i], err))
            return false;
    return true;
}

bool output_reserve(const char *path, FileKind kind, Error *err) {
    pthread_mutex_lock(&lock);
    bool ok = !path || reserve(path, kind, err);
    pthread_mutex_unlock(&lock);
    return ok;
}

bool output_begin(const char *path, Error *err) {
    pthread_mutex_lock(&lock);
    bool ok = find_output(path) || reserve(path, FILE_GENERATED, err);
    Role *role = ok ? find_output(path) : NULL;
    if (role && role->open)
        ok = refuse_output(path, path, err);
    else if (role)
        role->open = true;
    pthread_mutex_unlock(&lock);
    return ok;
}

void output_end(const char *path, bool replaced) {
    pthread_mutex_lock(&lock);
    Role *role = find_output(path);
    if (role) {
        role->open = false;
        role->written |= replaced;
        // Its new inode catches a second name for it, as where letter case is ignored.
        char key[KEY_BYTES];
        Error ignored;
        if (replaced && inode_key(path, STDOUT_FILENO, key))
            add(&outputs, key, path, role->kind, &ignored);
    }
    pthread_mutex_unlock(&lock);
}

static void clear(FileSet *set) {
    names_free(&set->keys);
    names_free(&set->paths);
    free(set->path_of_key);
    free(set->roles);
    *set = (FileSet){0};
}

void file_roles_clear(void) {
    pthread_mutex_lock(&lock);
    clear(&inputs);
    clear(&outputs);
    pthread_mutex_unlock(&lock);
}
