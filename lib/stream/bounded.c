#include "stream/bounded.h"

// What follows a value's first byte: a big-endian count of `count_bytes`, then `fixed` bytes, then
// either as many bytes as counted or `children` values for each.
typedef struct {
    unsigned char count_bytes, fixed, children;
} Layout;

enum { FIRST_TYPED = 0xc0, NEVER_USED = 0xc1, FIRST_NEGATIVE = 0xe0 };

static const Layout TYPED[FIRST_NEGATIVE - FIRST_TYPED] = {
    {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, {0, 0, 0},             // nil, unused, false, true
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        // bin
    {1, 1, 0}, {2, 1, 0}, {4, 1, 0},                        // ext
    {0, 4, 0}, {0, 8, 0},                                   // float
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             // uint
    {0, 1, 0}, {0, 2, 0}, {0, 4, 0}, {0, 8, 0},             // int
    {0, 2, 0}, {0, 3, 0}, {0, 5, 0}, {0, 9, 0}, {0, 17, 0}, // fixext
    {1, 0, 0}, {2, 0, 0}, {4, 0, 0},                        // str
    {2, 0, 1}, {4, 0, 1}, {2, 0, 2}, {4, 0, 2},             // array, map
};

// False if the head is not all there.
static bool measure(const unsigned char *at, size_t size, uint64_t *bytes, uint64_t *children) {
    Layout layout = {0};
    uint64_t count = 0;
    if (*at >= FIRST_TYPED && *at < FIRST_NEGATIVE) {
        layout = TYPED[*at - FIRST_TYPED];
    } else if (*at >= 0x80 && *at < FIRST_TYPED) { // fixmap, fixarray, fixstr
        layout.children = *at < 0x90 ? 2 : *at < 0xa0;
        count = *at & (layout.children ? 0x0f : 0x1f);
    }
    if (size <= layout.count_bytes)
        return false;
    for (int i = 1; i <= layout.count_bytes; i++)
        count = count << 8 | at[i];
    *bytes = 1 + layout.count_bytes + layout.fixed + (layout.children ? 0 : count);
    *children = count * layout.children;
    return true;
}

static bool enter(Scan *scan, uint64_t children, Error *err) {
    if (children > MAX_VALUES - scan->values)
        return FAIL(err, "claims more than the limit of %d values", MAX_VALUES);
    if (scan->depth == MAX_NESTING)
        return FAIL(err, "nested deeper than the limit of %d", MAX_NESTING);
    scan->values += children;
    scan->left[++scan->depth] = children;
    return true;
}

ScanResult scan_value(Scan *scan, const char *bytes, size_t size, size_t max_bytes, Error *err) {
    while (scan->size == 0 || scan->depth > 0) {
        if (scan->size >= size)
            return SCAN_SHORT;
        const unsigned char *at = (const unsigned char *)bytes + scan->size;
        uint64_t length, children;
        if (!measure(at, size - scan->size, &length, &children))
            return SCAN_SHORT;
        if (*at == NEVER_USED) {
            error_set(err, "damaged: not msgpack");
            return SCAN_REFUSED;
        }
        if (length > max_bytes - scan->size) {
            error_set(err, "claims more than the limit of %zu MB", max_bytes >> 20);
            return SCAN_REFUSED;
        }
        scan->size += length;
        scan->left[scan->depth]--;
        if (children && !enter(scan, children, err))
            return SCAN_REFUSED;
        while (scan->depth > 0 && scan->left[scan->depth] == 0)
            scan->depth--;
    }
    return scan->size <= size ? SCAN_WHOLE : SCAN_SHORT;
}

bool document_parse(Document *document, const char *bytes, size_t size, Error *err) {
    Scan scan = {0};
    ScanResult result = scan_value(&scan, bytes, size, SIZE_MAX, err);
    if (result != SCAN_WHOLE)
        return result == SCAN_SHORT && FAIL(err, "cut short");
    if (document->zone)
        msgpack_zone_clear(document->zone);
    else if (!(document->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE)))
        return FAIL(err, "out of memory");
    document->size = 0;
    return msgpack_unpack(bytes, scan.size, &document->size, document->zone, &document->root) ==
               MSGPACK_UNPACK_SUCCESS ||
           FAIL(err, "out of memory");
}

void *document_allocate(Document *document, size_t count, size_t size, Error *err) {
    // A zone does not align for doubles, so there is room to round up.
    char *memory = msgpack_zone_malloc_no_align(document->zone, count * size + 7);
    if (!memory) {
        error_set(err, "out of memory");
        return NULL;
    }
    return memory + (-(uintptr_t)memory & 7);
}

void document_free(Document *document) {
    msgpack_zone_free(document->zone);
    *document = (Document){0};
}
