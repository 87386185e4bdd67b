#include "post/subdivide.h"

#include <math.h>

#include "post/boxes.h"

static const double EXACT = 1e-6, NEAR = 5e-4; // seconds

static int common_divisor(int a, int b) {
    return b ? common_divisor(b, a % b) : a;
}

// False, with the header unchanged, if its clock cannot count that finely.
static bool divide_period(Header *header, int parts) {
    int divisor = common_divisor(header->hop, parts), factor = parts / divisor;
    if (header->rate > MAX_FRAME_CLOCK / factor || header->lead > MAX_HOP / factor)
        return false;
    header->hop /= divisor;
    header->rate *= factor;
    header->lead *= factor;
    return true;
}

// The most seconds by which an edge would move.
static double edge_error(const Header *header, const ClassSettings *classes, int parts) {
    double period = frame_period(header), worst = 0;
    for (int c = 0; c < header->width; c++) {
        if (classes[c].smoothing.method != SMOOTH_BOXES)
            continue;
        double steps = boxes_half_step(&classes[c].smoothing, period) * parts;
        worst = fmax(worst, fabs(steps - round(steps)) * period / parts);
    }
    return worst;
}

int subdivide_frames(Header *header, const ClassSettings *classes) {
    int best = 1;
    double least = INFINITY;
    for (int parts = 1; parts <= MAX_FRAME_PARTS && least > EXACT; parts++) {
        Header finer = *header;
        double error = edge_error(header, classes, parts);
        bool is_better = error <= EXACT || (least > NEAR && error < least - EXACT);
        if (is_better && divide_period(&finer, parts)) {
            best = parts;
            least = error;
        }
    }
    divide_period(header, best);
    return best;
}
