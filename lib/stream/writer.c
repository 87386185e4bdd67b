#include "stream/writer.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/memory.h"
#include "stream/codec.h"
#include "stream/pipe.h"

struct StreamWriter {
    int fd, width;
    bool live, may_be_endless, endless;
    Packer pending;
};

static atomic_bool outlasted;

bool stream_outlasted_reader(void) {
    return outlasted;
}

// Sends what is pending and then `payload`, which is not copied on the way.
static bool flush(StreamWriter *writer, const void *payload, size_t size, Error *err) {
    if (!packer_check(&writer->pending, err))
        return false;
    struct iovec parts[] = {{writer->pending.bytes, writer->pending.size}, {(void *)payload, size}};
    writer->pending.size = 0;
    while (parts[0].iov_len + parts[1].iov_len) {
        ssize_t sent = writev(writer->fd, parts, COUNT_OF(parts));
        if (sent < 0 && errno == EPIPE && writer->endless)
            outlasted = true;
        if (sent < 0 && errno != EINTR)
            return FAIL_ERRNO(err, writer->fd == STDOUT_FILENO ? "stdout" : "output");
        for (struct iovec *part = parts; sent > 0 && part < parts + COUNT_OF(parts); part++) {
            size_t taken = MIN((size_t)sent, part->iov_len);
            part->iov_base = (char *)part->iov_base + taken;
            part->iov_len -= taken;
            sent -= (ssize_t)taken;
        }
    }
    return true;
}

bool stream_check_output(int fd, Error *err) {
    return !isatty(fd) || FAIL(err, "will not write a binary stream to a terminal: redirect it, "
                                    "or pipe it to frames2txt or the next stage");
}

StreamWriter *stream_create(int fd, const Header *header, Error *err) {
    StreamWriter *writer = stream_check_output(fd, err) ? allocate(1, sizeof *writer, err) : NULL;
    if (!writer)
        return NULL;
    *writer = (StreamWriter){.fd = fd, .width = header->width, .live = header->live};
    writer->may_be_endless = header->kind == KIND_AUDIO || header->kind == KIND_LOGMEL;
    pipe_enlarge(fd);
    packer_init(&writer->pending);
    header_pack(&writer->pending, header);
    if (flush(writer, NULL, 0, err))
        return writer;
    stream_writer_free(writer);
    return NULL;
}

static bool write_blocks(StreamWriter *writer, const Record *record, Error *err) {
    Record block = {.type = RECORD_FRAMES, .extras = record->extras};
    for (int done = 0; done < record->frame_count; done += block.frame_count) {
        block.frame_count = MIN(record->frame_count - done, BLOCK_FLOATS / writer->width);
        record_pack(&writer->pending, &block, writer->width);
        if (!flush(writer, record->values + (size_t)done * writer->width,
                   record_value_count(&block, writer->width) * sizeof(float), err))
            return false;
    }
    return true;
}

bool stream_write(StreamWriter *writer, const Record *record, Error *err) {
    if (record->type == RECORD_FRAMES)
        return write_blocks(writer, record, err);
    if (record->type == RECORD_CLIP_START && record->clip.has_index && writer->may_be_endless &&
        !writer->endless) {
        writer->endless = true;
        if (signal_hooks.outlast_reader)
            signal_hooks.outlast_reader();
    }
    record_pack(&writer->pending, record, writer->width);
    bool frames_follow =
        record->type == RECORD_TAGS || (record->type == RECORD_CLIP_START && !writer->live);
    return frames_follow || flush(writer, NULL, 0, err);
}

bool stream_write_frames(StreamWriter *writer, const float *values, int frame_count, Error *err) {
    Record record = {.type = RECORD_FRAMES, .values = values, .frame_count = frame_count};
    return write_blocks(writer, &record, err);
}

void stream_writer_free(StreamWriter *writer) {
    if (writer)
        packer_free(&writer->pending);
    free(writer);
}
