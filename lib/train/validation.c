#include "train/validation.h"

#include <math.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/progress.h"
#include "evaluate/evaluation.h"
#include "evaluate/replay.h"
#include "nn/predictor.h"

// The clips of one kind, in the scorer's terms.
typedef struct {
    const Clip **clips;
    int count;
    ClipLabels labels;
    double *durations;
} Selection;

static bool select_clips(Selection *set, const ClipList *list, int kind, Error *err) {
    size_t events = 0;
    for (int i = 0; i < list->count; i++)
        events += list->items[i]->event_count;
    ClipLabels *labels = &set->labels;
    if (!(set->clips = allocate(list->count, sizeof(Clip *), err)) ||
        !(set->durations = allocate(list->count, sizeof(double), err)) ||
        !(labels->events = allocate(events, sizeof(Event), err)) ||
        !(labels->first = allocate(list->count + 1, sizeof(size_t), err)) ||
        !(labels->named = allocate(list->count, sizeof(bool), err)))
        return false;
    events = 0;
    for (int i = 0; i < list->count; i++) {
        const Clip *clip = list->items[i];
        if (clip->kind != kind)
            continue;
        for (int event = 0; event < clip->event_count; event++) {
            labels->events[events] = clip->events[event];
            labels->events[events++].clip = set->count;
        }
        set->clips[set->count] = clip;
        set->durations[set->count] = clip->duration;
        labels->named[set->count++] = true;
        labels->first[set->count] = events;
    }
    qsort(labels->events, events, sizeof(Event), compare_events);
    return true;
}

// `buffer` holds a window.
static bool predict_clip(Predictor *predictor, const Model *model, const Clip *clip, float *buffer,
                         Error *err) {
    bool ok = predictor_take(predictor, &(Record){RECORD_CLIP_START, .clip.name = clip->name}, err);
    for (int64_t first = 0; ok && first < clip->frames; first += model->window) {
        Record frames = {RECORD_FRAMES, .values = buffer,
                         .frame_count = (int)MIN(model->window, clip->frames - first)};
        ok = clip_read(clip, first, frames.frame_count, model->front_end.bands, buffer, err) &&
             predictor_take(predictor, &frames, err);
    }
    Record end = {RECORD_CLIP_END, .duration = clip->duration, .whole = true};
    return ok && predictor_take(predictor, &end, err);
}

static bool keep_record(void *context, const Record *record, Error *err) {
    Posteriors *posteriors = context;
    if (record->type == RECORD_END)
        return true;
    if (record->type == RECORD_CLIP_START)
        return posteriors_add_clip(posteriors, record->clip.name, err);
    ClipScores *clip = &posteriors->clips[posteriors->names.count - 1];
    int classes = posteriors->header.width;
    if (record->type == RECORD_CLIP_END) {
        clip->duration = record->duration;
        return true;
    }
    return record->type == RECORD_TAGS
               ? clip_scores_add_tags(clip, record->values, classes, err)
               : clip_scores_add_frames(clip, record->values, record->frame_count, classes, err);
}

// Gathers what crnn-fwd would write.
static bool predict(const Ensemble *ensemble, const Selection *set, Pool *pool,
                    Posteriors *posteriors, Error *err) {
    const Model *model = ensemble->models[0];
    const FrontEnd *front_end = &model->front_end;
    Header header = {KIND_LOGMEL,     front_end->bands,      front_end->hop,
                     front_end->rate, .has_front_end = true, .front_end = *front_end};
    float *buffer = allocate_floats((size_t)model->window * front_end->bands, err);
    Predictor *predictor =
        buffer ? predictor_create(ensemble, &header, NULL, pool, keep_record, posteriors, err)
               : NULL;
    bool ok = predictor && header_copy(&posteriors->header, predictor_header(predictor), err);
    for (int i = 0; ok && i < set->count; i++) {
        char name[16]; // clips of two corpora may share a name
        snprintf(name, sizeof name, "%d", i);
        Clip clip = *set->clips[i];
        clip.name = name;
        progress_show("validating: clip %d of %d", i + 1, set->count);
        ok = predict_clip(predictor, model, &clip, buffer, err);
    }
    ok = ok && predictor_take(predictor, &(Record){.type = RECORD_END}, err);
    predictor_free(predictor);
    free(buffer);
    return ok;
}

static bool summarise_set(const Selection *set, int kind, const Posteriors *posteriors, Pool *pool,
                          Summary *summary, Error *err) {
    bool strong = kind == DATA_STRONG;
    References references;
    ClipStatistics statistics = {&references, .criteria = criteria_default()};
    bool ok =
        references_create(&references, set->labels.events,
                          strong ? set->labels.first[set->count] : 0, set->durations, set->count,
                          posteriors->header.width, err) &&
        evaluate_posteriors(&statistics, posteriors, strong ? NULL : &set->labels, pool, err) &&
        summarise(&statistics, NULL, summary, err);
    statistics_free(&statistics);
    references_free(&references);
    return ok;
}

static bool score_kind(const Ensemble *ensemble, const ClipList *clips, int kind, Pool *pool,
                       Summary *summary, Error *err) {
    const Profiles *profiles = &ensemble->models[0]->profiles;
    Selection set = {0};
    Posteriors raw = {0}, smooth = {0};
    bool ok = select_clips(&set, clips, kind, err);
    if (!ok || set.count == 0)
        goto done;
    ok = predict(ensemble, &set, pool, &raw, err);
    if (ok && kind == DATA_STRONG)
        ok = replay_smoothing(&raw, 0, ensemble->width,
                              profiles->items[profiles->preferred].classes, &smooth, err);
    ok = ok && summarise_set(&set, kind, kind == DATA_STRONG ? &smooth : &raw, pool, summary, err);
done:
    posteriors_free(&smooth);
    posteriors_free(&raw);
    clip_labels_free(&set.labels);
    free(set.durations);
    free(set.clips);
    return ok;
}

bool validation_score(Model *model, const ClipList *clips, Pool *pool, float scores[SCORE_COUNT],
                      Error *err) {
    const EnsembleOptions options = {PRECISION_FP32, POOLING_AS_TRAINED, .temperature = 1};
    Ensemble *ensemble = ensemble_create((const Model *[]){model}, 1, &options, pool, err);
    Summary strong = {0}, weak = {0};
    bool ok = ensemble && score_kind(ensemble, clips, DATA_STRONG, pool, &strong, err) &&
              score_kind(ensemble, clips, DATA_WEAK, pool, &weak, err);
    for (int score = 0; score < SCORE_COUNT; score++)
        scores[score] = (float)summary_value(score == SCORE_TAG ? &weak : &strong,
                                             choice_name(SCORE_NAMES, score).text);
    summary_free(&strong);
    summary_free(&weak);
    ensemble_free(ensemble);
    return ok;
}

bool validation_check(const ClipList *clips, const Recipe *recipe, Error *err) {
    bool by_events = recipe->select != SELECT_F1 && recipe->select != SELECT_LAST;
    for (int i = 0; i < clips->count; i++)
        if (clips->items[i]->event_count > 0 &&
            (!by_events || clips->items[i]->kind == DATA_STRONG))
            return true;
    return clips->count == 0 ||
           FAIL(err, "the validation clips have no %s to score", by_events ? "events" : "labels");
}

// fmax turns a missing score into 0.
double validation_merit(const float scores[SCORE_COUNT], int select) {
    if (select == SELECT_F1)
        return fmax(0, scores[SCORE_INTERSECTION]) + fmax(0, scores[SCORE_TAG]);
    return fmax(0, scores[select == SELECT_PSDS1   ? SCORE_PSDS1
                          : select == SELECT_PSDS2 ? SCORE_PSDS2
                                                   : SCORE_COLLAR]);
}
