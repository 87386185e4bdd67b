#include "nn/arena.h"

#include "base/memory.h"

static int largest_first(const void *a, const void *b) {
    size_t first = (*(Buffer *const *)a)->size, second = (*(Buffer *const *)b)->size;
    return (first < second) - (first > second);
}

static bool collide(const Buffer *a, const Buffer *b) {
    return a->birth <= b->death && b->birth <= a->death && a->offset < b->offset + b->size &&
           b->offset < a->offset + a->size;
}

size_t arena_place(Buffer **buffers, int count) {
    qsort(buffers, (size_t)count, sizeof(Buffer *), largest_first);
    size_t total = 0;
    for (int i = 0; i < count; i++) {
        Buffer *buffer = buffers[i];
        buffer->offset = 0;
        for (int placed = 0; placed < i; placed++) {
            if (collide(buffer, buffers[placed])) {
                buffer->offset = ROUND_UP(buffers[placed]->offset + buffers[placed]->size, 16);
                placed = -1;
            }
        }
        total = MAX(total, ROUND_UP(buffer->offset + buffer->size, 16));
    }
    return total;
}
