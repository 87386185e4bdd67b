#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

static void *checked(void *memory, Error *err) {
    if (!memory)
        error_set(err, "out of memory");
    return memory;
}

void *allocate(size_t count, size_t size, Error *err) {
    return checked(calloc(MAX(count, 1), size), err);
}

float *allocate_floats(size_t count, Error *err) {
    if (count > SIZE_MAX / 8)
        return checked(NULL, err);
    size_t bytes = MAX(count, 1) * sizeof(float);
    size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    bytes = ROUND_UP(bytes, alignment);
    float *memory = aligned_alloc(alignment, bytes);
#ifdef MADV_HUGEPAGE
    if (memory && alignment == HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return checked(memory, err);
}

float *allocate_floats_tightly(size_t count, Error *err) {
    float *memory = allocate_floats(count, err);
#ifdef MADV_NOHUGEPAGE
    const size_t bytes = count * sizeof(float), rest = bytes % HUGE_PAGE;
    if (memory && bytes > HUGE_PAGE && rest)
        madvise((char *)memory + bytes - rest, rest, MADV_NOHUGEPAGE);
#endif
    return memory;
}

void keep_freed_memory(void) {
#ifdef __GLIBC__
    enum { KEPT = 32 << 20 }; // the largest threshold that glibc takes
    mallopt(M_MMAP_THRESHOLD, KEPT);
    mallopt(M_TOP_PAD, KEPT);
#endif
}

char *copy_text(const char *text, Error *err) {
    return checked(strdup(text), err);
}

char *format_text(Error *err, const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text, err);
}

bool grow_array(void *items_pointer, size_t *capacity, size_t count, size_t size, Error *err) {
    size_t wanted = MAX(count, 2 * *capacity);
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = checked(wanted > SIZE_MAX / size ? NULL : realloc(items, wanted * size), err);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = wanted;
    return true;
}
