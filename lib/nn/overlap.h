// A tagger's patches overlap, and so do the results of its first convolutions, except in the rows
// that the padding reaches. Such a layer's patches lie in one tall image, each a few rows below the
// last, and only the rows that differ from the last patch's are computed. Internal to lib/nn.
#pragma once

#include "modelfile/ops.h"

// Rows `first` .. `end` - 1 of a patch's value hold no trace of the padding. The next patch has
// them too, `shift` rows higher. A shift of 0 says that nothing is shared.
typedef struct {
    int shift, first, end;
} Overlap;

// Of a convolution's output, from that of its input.
static inline Overlap overlap_after(Overlap in, const Sliding *down) {
    const int reach = (down->size - 1) * down->dilation + 1;
    const int last_start = in.end - reach + down->before;
    const Overlap out = {in.shift / down->stride,
                         (in.first + down->before + down->stride - 1) / down->stride,
                         last_start / down->stride + 1};
    const bool shares = in.shift % down->stride == 0 && last_start >= 0;
    return shares && out.shift && out.end - out.shift > out.first ? out : (Overlap){0};
}
