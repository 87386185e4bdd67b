#include "plot/overview.h"

#include "base/memory.h"

static void widen(Overview *overview, int column, const float *low, const float *high, bool fresh) {
    size_t at = (size_t)column * overview->width;
    for (int i = 0; i < overview->width; i++, at++) {
        overview->low[at] = fresh ? low[i] : MIN(overview->low[at], low[i]);
        overview->high[at] = fresh ? high[i] : MAX(overview->high[at], high[i]);
    }
}

bool overview_add(Overview *overview, const float *frame, Error *err) {
    size_t width = overview->width;
    if (!overview->low) {
        if (!(overview->low = allocate(width * 2 * MAX_COLUMNS, sizeof(float), err)))
            return false;
        overview->high = overview->low + MAX_COLUMNS * width;
        overview->stride = 1;
    }
    if (overview->frames == MAX_COLUMNS * overview->stride) {
        for (int from = 0; from < MAX_COLUMNS; from++)
            widen(overview, from / 2, overview->low + from * width, overview->high + from * width,
                  from % 2 == 0);
        overview->stride *= 2;
    }
    overview->columns = (int)(overview->frames / overview->stride) + 1;
    widen(overview, overview->columns - 1, frame, frame, overview->frames % overview->stride == 0);
    overview->frames++;
    return true;
}

void overview_free(Overview *overview) {
    free(overview->low);
    *overview = (Overview){.width = overview->width};
}
