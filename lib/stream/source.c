#include "stream/source.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "stream/pipe.h"

enum { READ_BYTES = 256 << 10, SKIPPING_READ_BYTES = 1024, GRACE_SECONDS = 2 };

// Takes what is there, without waiting for more. The count of new bytes; 0 at the end, or -1.
static ssize_t fill(Source *source, Error *err) {
    if (source->start) {
        memmove(source->bytes, source->bytes + source->start, source->end - source->start);
        source->position += (int64_t)source->start;
        source->end -= source->start;
        source->start = 0;
    }
    if (!RESERVE(source->bytes, source->capacity, source->end + READ_BYTES, err))
        return -1;
    size_t wanted = source->skips_bins && source->is_file ? SKIPPING_READ_BYTES : READ_BYTES;
    for (bool wait = source->patient || pipe_can_be_cancelled();; wait = true) {
        if (wait && !pipe_wait(source->fd, GRACE_SECONDS))
            return 0;
        ssize_t got = read(source->fd, source->bytes + source->end, wanted);
        if (got >= 0) {
            source->end += (size_t)got;
            return got;
        }
        if (errno != EINTR && errno != EAGAIN) {
            error_set(err, "%s", strerror(errno));
            return -1;
        }
    }
}

static bool looks_like_audio(const char *bytes, size_t size) {
    static const char *const MAGICS[] = {"RIFF", "RIFX", "RF64", "riff", "fLaC",     "OggS",
                                         "FORM", "caff", ".snd", "ID3",  "\xff\xfb", "\xff\xf3"};
    for (size_t i = 0; i < COUNT_OF(MAGICS); i++)
        if (size >= strlen(MAGICS[i]) && memcmp(bytes, MAGICS[i], strlen(MAGICS[i])) == 0)
            return true;
    return false;
}

bool starts_a_map(unsigned char first) {
    return (first & 0xf0) == 0x80 || first == 0xde || first == 0xdf;
}

static bool check_start(const char *bytes, size_t size, Error *err) {
    if (starts_a_map((unsigned char)*bytes))
        return true;
    if (looks_like_audio(bytes, size))
        return FAIL(err, "audio, not a sedpipe stream: pass it through wav2mel first");
    if (!memchr(bytes, '\0', size) && memchr(bytes, '\n', size))
        return FAIL(err, "text, not a sedpipe stream: txt2frames converts tables of frames");
    return FAIL(err, "not a sedpipe stream");
}

bool source_open(Source *source, const char *path, Error *err) {
    *source = (Source){.fd = input_open(path, err)};
    if (source->fd < 0)
        return false;
    struct stat info;
    if (fstat(source->fd, &info) != 0)
        return FAIL(err, "%s", strerror(errno));
    if (isatty(source->fd))
        return FAIL(err, "a terminal, not a stream: name a file, or pipe a stream in");
    source->is_file = S_ISREG(info.st_mode);
    if (source->is_file) // stdin need not be at the file's start
        source->position = lseek(source->fd, 0, SEEK_CUR);
    pipe_enlarge(source->fd);
    ssize_t got = fill(source, err);
    if (got == 0)
        return FAIL(err, source->is_file ? "empty, not a sedpipe stream"
                                         : "empty: the stage before wrote no stream");
    return got > 0 && check_start(source->bytes, source->end, err);
}

// All of a record of `size` bytes is here but the end of its last value. If that is a bin, this
// seeks past it and parses the record. Else it returns false, and the record is read as usual.
static bool skip_last_bin(Source *source, size_t size, Document *document) {
    Error unused;
    if (!RESERVE(source->bytes, source->capacity, source->start + size, &unused) ||
        !document_parse(document, source->bytes + source->start, size, &unused))
        return false;
    const msgpack_object *map = &document->root;
    if (map->type != MSGPACK_OBJECT_MAP || !map->via.map.size ||
        map->via.map.ptr[map->via.map.size - 1].val.type != MSGPACK_OBJECT_BIN ||
        lseek(source->fd, (off_t)(source->start + size - source->end), SEEK_CUR) < 0)
        return false;
    source->start = source->end = source->start + size;
    return true;
}

SourceResult source_next(Source *source, Document *document, Error *err) {
    for (Scan scan = {0};;) {
        const char *bytes = source->bytes + source->start;
        size_t size = source->end - source->start;
        ScanResult result = scan_value(&scan, bytes, size, MAX_RECORD_BYTES, err);
        if (result == SCAN_REFUSED) {
            error_prefix(err, "record at byte %lld",
                         (long long)source->position + (long long)source->start);
            return SOURCE_FAILED;
        }
        if (result == SCAN_WHOLE) {
            source->start += scan.size;
            return document_parse(document, bytes, scan.size, err) ? SOURCE_VALUE : SOURCE_FAILED;
        }
        if (source->skips_bins && source->is_file && scan.size > size && scan.depth == 0 &&
            skip_last_bin(source, scan.size, document))
            return SOURCE_VALUE;
        ssize_t got = fill(source, err);
        if (got <= 0)
            return got < 0 ? SOURCE_FAILED : size ? SOURCE_CUT : SOURCE_END;
    }
}

void source_close(Source *source) {
    if (source->fd >= 0)
        close(source->fd);
    free(source->bytes);
    *source = (Source){.fd = -1};
}
