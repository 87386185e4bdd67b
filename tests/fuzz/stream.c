// Whatever the reader accepts is written again, and that must be accepted too.
#include "fuzz.h"

#include "stream/reader.h"
#include "stream/writer.h"

static bool copy_stream(char *path, int fd) {
    Error err;
    Record record = {0};
    StreamReader *reader = stream_open(&path, 1, KIND_ANY, &err);
    StreamWriter *writer = reader ? stream_create(fd, stream_header(reader), &err) : NULL;
    while (writer && record.type != RECORD_END) {
        if (!stream_read(reader, &record, &err)) {
            record.type = RECORD_OTHER;
            break;
        }
        Record *clone = record_clone(&record, stream_header(reader)->width, &err);
        require(clone && stream_write(writer, clone, &err));
        free(clone);
    }
    stream_writer_free(writer);
    stream_close(reader);
    close(fd);
    return record.type == RECORD_END;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unlink("copy");
    if (copy_stream(as_file(data, size), creat("copy", 0666)))
        require(copy_stream("copy", open("/dev/null", O_WRONLY)));
    return 0;
}
