#include "base/pages.h"

#include <sys/mman.h>

#include "base/memory.h"

enum { HUGE_PAGE_FLOATS = (2 << 20) / sizeof(float) };

float *allocate_floats_tightly(size_t count, Error *err) {
    float *memory = allocate_floats(count, err);
#ifdef MADV_NOHUGEPAGE
    const size_t rest = count % HUGE_PAGE_FLOATS;
    if (memory && count > HUGE_PAGE_FLOATS && rest)
        madvise(memory + count - rest, rest * sizeof(float), MADV_NOHUGEPAGE);
#endif
    return memory;
}
