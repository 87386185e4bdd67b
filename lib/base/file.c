#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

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

char *file_read(const char *path, size_t max_bytes, size_t *size, Error *err) {
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (fd < 0) {
        error_from_errno(err, path);
        return NULL;
    }
    char *data = read_all(fd, max_bytes, size, err);
    close(fd);
    if (!data)
        error_prefix(err, "%s", path);
    return data;
}

static bool open_stream(OutputFile *file, const char *path, Error *err) {
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (strcmp(path, "-") == 0) {
        file->stream = fdopen(dup(STDOUT_FILENO), "w");
    } else if (exists && !S_ISREG(info.st_mode)) {
        file->stream = fopen(path, "w");
    } else {
        char *target = exists ? realpath(path, NULL) : NULL; // a link keeps pointing at its file
        if (target) {
            free(file->path);
            file->path = target;
        }
        const char *base = path_base(file->path);
        file->temporary = format_text(err, "%.*s.%.200s.%ld.tmp", (int)(base - file->path),
                                      file->path, base, (long)getpid());
        if (!file->temporary)
            return false;
        file->stream = fopen(file->temporary, "w");
    }
    return file->stream || FAIL_ERRNO(err, path);
}

bool output_open(OutputFile *file, const char *path, Error *err) {
    *file = (OutputFile){.path = copy_text(path, err)};
    if (file->path && open_stream(file, path, err))
        return true;
    output_discard(file);
    return false;
}

bool output_commit(OutputFile *file, Error *err) {
    bool ok = flush_checked(file->stream, file->path, err);
    if (ok && file->temporary &&
        (fsync(fileno(file->stream)) != 0 || rename(file->temporary, file->path) != 0))
        ok = FAIL_ERRNO(err, file->path);
    output_discard(file);
    return ok;
}

void output_discard(OutputFile *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (OutputFile){0};
}

bool flush_checked(FILE *stream, const char *name, Error *err) {
    return (fflush(stream) == 0 && !ferror(stream)) || FAIL_ERRNO(err, name);
}

bool is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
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

// Adds `path`, or what lies below it, without the first `skip` characters.
static bool walk(const char *path, size_t skip, const Ancestor *parent, Names *files, Error *err) {
    Ancestor self = {.parent = parent};
    bool folder = stat(path, &self.info) == 0 && S_ISDIR(self.info.st_mode);
    if (parent && !folder)
        return names_add(files, path + skip, err) >= 0;
    for (const Ancestor *above = parent; above; above = above->parent)
        if (above->info.st_dev == self.info.st_dev && above->info.st_ino == self.info.st_ino)
            return true;

    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, alphasort);
    if (count < 0)
        return FAIL_ERRNO(err, path);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *child = ok ? format_text(err, "%s/%s", path, entries[i]->d_name) : NULL;
        ok = child && walk(child, skip, &self, files, err);
        free(child);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

bool folder_walk(const char *folder, Names *files, Error *err) {
    return walk(folder, strlen(folder) + 1, NULL, files, err);
}
