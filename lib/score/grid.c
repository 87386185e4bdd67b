#include "score/sweep.h"

#include "base/memory.h"
#include "score/intersection.h"

typedef struct {
    float threshold;
    double onset; // of the detection that is open
    EventTrack detections;
} Level;

// Finds the detections at all thresholds in one pass, as the score rises and falls through them.
static bool detect_clip(const Posteriors *posteriors, int clip, int label, Level *levels, int count,
                        Error *err) {
    const ClipScores *scores = &posteriors->clips[clip];
    const Header *header = &posteriors->header;
    int open = 0;
    for (int frame = 0; frame <= scores->frame_count; frame++) {
        float score =
            frame < scores->frame_count ? scores->values[(size_t)frame * header->width + label] : 0;
        for (; open < count && score > levels[open].threshold; open++)
            levels[open].onset = clip_edge(header, scores, frame);
        for (; open > 0 && score <= levels[open - 1].threshold; open--) {
            Span span = {levels[open - 1].onset, clip_edge(header, scores, frame)};
            if (!track_add(&levels[open - 1].detections, clip, span, err))
                return false;
        }
    }
    return true;
}

bool roc_grid(Roc *const *rocs, const References *references, const Posteriors *posteriors,
              int label, const PsdsSetting *settings, int setting_count, int count, Error *err) {
    Level *levels = allocate(count, sizeof *levels, err);
    if (!levels)
        return false;
    for (int i = 0; i < count; i++)
        levels[i].threshold = (float)grid_threshold(i, count);
    bool ok = true;
    for (int clip = 0; ok && clip < references->clip_count; clip++)
        ok = detect_clip(posteriors, clip, label, levels, count, err);
    for (int i = 0; i < count; i++) {
        for (int s = 0; ok && s < setting_count; s++)
            ok =
                roc_add_point(rocs[s], references, label, &levels[i].detections, &settings[s], err);
        track_free(&levels[i].detections);
    }
    free(levels);
    return ok;
}
