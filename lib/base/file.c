#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

enum { MAX_LINK_HOPS = 40 };

static char *read_all(int fd, size_t max_bytes, size_t *size, Error *err) {
    struct stat info;
    size_t expected = fstat(fd, &info) == 0 && S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
    char *data = NULL;
    size_t capacity = 0;
    for (*size = 0;;) {
        if (MAX(expected, *size) > max_bytes) {
            error_set(err, "larger than the limit of %zu MB", max_bytes >> 20);
            break;
        }
        if (!RESERVE(data, capacity, MAX(expected, *size) + 4096, err))
            break;
        ssize_t got = read(fd, data + *size, capacity - *size - 1);
        if (got == 0) {
            data[*size] = '\0';
            return data;
        }
        if (got > 0) {
            *size += (size_t)got;
        } else if (errno != EINTR) {
            error_set(err, "%s", strerror(errno));
            break;
        }
    }
    free(data);
    return NULL;
}

int input_open(const char *path, Error *err) {
    if (!input_begin(path, err))
        return -1;
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_set(err, "%s", strerror(errno));
    return fd;
}

char *file_read(const char *path, size_t max_bytes, size_t *size, Error *err) {
    int fd = input_open(path, err);
    char *data = fd < 0 ? NULL : read_all(fd, max_bytes, size, err);
    if (fd >= 0)
        close(fd);
    if (!data)
        error_prefix(err, "%s", path);
    return data;
}

int spool_open(Error *err) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = "/var/tmp"; // /tmp may be memory
    char *path = format_text(err, "%s/sedpipe-XXXXXX", folder);
    if (!path)
        return -1;
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        error_set(err, "cannot make a temporary file in %s (TMPDIR): %s", folder, strerror(errno));
    else
        unlink(path);
    free(path);
    return fd;
}

bool spool_write(int fd, const void *bytes, size_t size, Error *err) {
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)bytes + done, size - done);
        if (put < 0 && errno != EINTR)
            return FAIL_ERRNO(err, "cannot write a temporary file (TMPDIR)");
        done += put < 0 ? 0 : (size_t)put;
    }
    return true;
}

static bool is_stdout(const char *path) {
    struct stat info, out;
    return strcmp(path, "-") == 0 || (stat(path, &info) == 0 && fstat(STDOUT_FILENO, &out) == 0 &&
                                      info.st_dev == out.st_dev && info.st_ino == out.st_ino);
}

bool output_is_direct(const char *path) {
    struct stat info;
    return is_stdout(path) || (stat(path, &info) == 0 && !S_ISREG(info.st_mode));
}

// Makes the temporary file, with the mode and, if allowed, the owner of the file it replaces.
static int open_replacement(const OutputFile *file) {
    struct stat former;
    bool exists = stat(file->target, &former) == 0;
    unlink(file->temporary); // left by a killed process that had our id
    int fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (fd >= 0 && exists) {
        bool same_group = fchown(fd, former.st_uid, former.st_gid) == 0 ||
                          fchown(fd, (uid_t)-1, former.st_gid) == 0;
        mode_t as_others = (former.st_mode & 0707) | (former.st_mode & 07) << 3;
        fchmod(fd, same_group ? former.st_mode & 0777 : as_others);
    }
    return fd;
}

static bool open_stream(OutputFile *file, bool growing, Error *err) {
    int fd;
    if (is_stdout(file->path)) {
        fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    } else if (growing || output_is_direct(file->path)) {
        fd = open(file->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    } else {
        if (!(file->target = path_follow_links(file->path, err)))
            return false;
        const char *base = path_base(file->target);
        file->temporary = format_text(err, "%.*s.%.200s.%ld.tmp", (int)(base - file->target),
                                      file->target, base, (long)getpid());
        if (!file->temporary)
            return false;
        fd = open_replacement(file);
    }
    if (fd >= 0 && (file->stream = fdopen(fd, "w")))
        return true;
    error_from_errno(err, file->path);
    if (fd >= 0)
        close(fd);
    return false;
}

static bool open_output(OutputFile *file, const char *path, bool growing, Error *err) {
    *file = (OutputFile){0};
    if (!output_begin(path, err))
        return false;
    file->path = copy_text(path, err);
    if (file->path && open_stream(file, growing, err))
        return true;
    output_discard(file);
    return false;
}

bool output_open(OutputFile *file, const char *path, Error *err) {
    return open_output(file, path, false, err);
}

bool output_open_growing(OutputFile *file, const char *path, Error *err) {
    return open_output(file, path, true, err);
}

bool output_commit(OutputFile *file, Error *err) {
    bool ok = flush_checked(file->stream, file->path, err);
    if (ok && file->temporary &&
        (fsync(fileno(file->stream)) != 0 || rename(file->temporary, file->target) != 0))
        ok = FAIL_ERRNO(err, file->path);
    if (ok)
        output_end(file->path, true);
    output_discard(file);
    return ok;
}

void output_discard(OutputFile *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    if (file->path)
        output_end(file->path, false);
    free(file->temporary);
    free(file->target);
    free(file->path);
    *file = (OutputFile){0};
}

void output_remove(const char *path) {
    Error ignored;
    char *target = output_is_direct(path) ? NULL : path_follow_links(path, &ignored);
    if (target)
        unlink(target);
    free(target);
}

bool flush_checked(FILE *stream, const char *name, Error *err) {
    return (fflush(stream) == 0 && !ferror(stream)) || FAIL_ERRNO(err, name);
}

bool is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool is_regular_file(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

char *path_follow_links(const char *path, Error *err) {
    char *current = copy_text(path, err), link[PATH_MAX];
    for (int hops = 0; current && hops < MAX_LINK_HOPS; hops++) {
        ssize_t length = readlink(current, link, sizeof link);
        if (length <= 0)
            return current;
        int folder_length = link[0] == '/' ? 0 : (int)(path_base(current) - current);
        char *next = format_text(err, "%.*s%.*s", folder_length, current, (int)length, link);
        free(current);
        current = next;
    }
    if (current)
        error_set(err, "%s: %s", path, strerror(ELOOP));
    free(current);
    return NULL;
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path) {
    const char *base = path_base(path), *dot = strrchr(base, '.');
    return dot && dot != base ? dot : base + strlen(base);
}

typedef struct Ancestor {
    struct stat info;
    const struct Ancestor *parent;
} Ancestor;

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

typedef struct {
    size_t skip; // characters of each path that are left off
    Names *files;
    int *unreadable; // or NULL, and then such a folder is an error
} Walk;

// Adds `path`, or what lies below it.
static bool walk_from(const Walk *walk, const char *path, const Ancestor *parent, Error *err) {
    Ancestor self = {.parent = parent};
    bool found = stat(path, &self.info) == 0;
    if (parent && found && !S_ISDIR(self.info.st_mode) && !S_ISREG(self.info.st_mode))
        return true;
    if (parent && !(found && S_ISDIR(self.info.st_mode))) // a broken link fails when it is read
        return names_add(walk->files, path + walk->skip, err) >= 0;
    for (const Ancestor *above = parent; above; above = above->parent)
        if (above->info.st_dev == self.info.st_dev && above->info.st_ino == self.info.st_ino)
            return true;

    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, alphasort);
    if (count < 0 && parent && walk->unreadable) {
        report("%s: %s", path, strerror(errno));
        ++*walk->unreadable;
        return true;
    }
    if (count < 0)
        return FAIL_ERRNO(err, path);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *child = ok ? format_text(err, "%s/%s", path, entries[i]->d_name) : NULL;
        ok = child && walk_from(walk, child, &self, err);
        free(child);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool folder_walk_readable(const char *folder, Names *files, int *unreadable, Error *err) {
    return walk_from(&(Walk){strlen(folder) + 1, files, unreadable}, folder, NULL, err);
}

bool folder_walk(const char *folder, Names *files, Error *err) {
    return folder_walk_readable(folder, files, NULL, err);
}

bool make_parents(char *path, Error *err) {
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        bool ok = mkdir(path, 0777) == 0 || errno == EEXIST || FAIL_ERRNO(err, path);
        *slash = '/';
        if (!ok)
            return false;
    }
    return true;
}
