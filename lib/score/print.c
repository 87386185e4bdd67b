#include "score/print.h"

#include <jansson.h>
#include <math.h>

#include "base/memory.h"
#include "labels/fields.h"

typedef struct {
    const char *name;
    double value;
    bool is_count, applies;
} Fact;

static bool add_facts(Summary *summary, const char *prefix, const Fact *facts, size_t count,
                      Error *err) {
    for (const Fact *fact = facts; fact < facts + count; fact++) {
        Figure figure = {.label = ALL_CLASSES, fact->value, fact->is_count};
        snprintf(figure.name, sizeof figure.name, "%s", prefix);
        if (fact->applies && !summary_add(summary, figure, fact->name, err))
            return false;
    }
    return true;
}

static bool add_setting(Summary *summary, const PsdsSetting *s, Error *err) {
    const Fact facts[] = {
        {"_dtc", s->dtc, .applies = true},
        {"_gtc", s->gtc, .applies = true},
        {"_cttc", s->cttc, .applies = s->alpha_ct > 0},
        {"_alpha_ct", s->alpha_ct, .applies = true},
        {"_alpha_st", s->alpha_st, .applies = true},
        {"_max_efpr", s->max_efpr, .applies = true},
    };
    return add_facts(summary, s->name, facts, COUNT_OF(facts), err);
}

bool summary_add_method(Summary *summary, const TestSet *set, const ClipStatistics *statistics,
                        Bootstrap bootstrap, Error *err) {
    const Criteria *c = &statistics->criteria;
    bool events = statistics->tallies[MEASURE_COLLAR],
         swept = statistics->rocs && !set->point_count;
    const Fact facts[] = {
        {"clips", set->clips.count, .is_count = true, .applies = true},
        {"missing_clips", set->missing, .is_count = true, .applies = set->missing},
        {"tagged_clips", statistics->tagged_clips, .is_count = true, .applies = statistics->tags},
        {"hours", set->references.seconds / 3600, .applies = set->references.seconds > 0},
        {"classes", set->references.classes_in_use, .is_count = true,
         .applies = set->has_references},
        {"operating_points", set->point_count, .is_count = true, .applies = set->point_count},
        {"thresholds", c->thresholds, .is_count = true, .applies = swept && c->thresholds},
        {"all_thresholds", 1, .is_count = true, .applies = swept && !c->thresholds},
        {"collar_seconds", c->collar.seconds, .applies = events},
        {"collar_share", c->collar.share, .applies = events},
        {"segment_seconds", c->segment_seconds, .applies = events},
        {"intersection_share", c->intersection_share, .applies = events},
        {"tag_threshold", c->tag_threshold, .applies = statistics->tags},
        {"resamples", bootstrap.resamples, .is_count = true, .applies = bootstrap.resamples},
        {"confidence", bootstrap.confidence, .applies = bootstrap.resamples},
    };
    bool ok = add_facts(summary, "", facts, COUNT_OF(facts), err);
    for (int i = 0; ok && statistics->rocs && i < c->psds_count; i++)
        ok = add_setting(summary, &c->psds[i], err);
    return ok;
}

static void print_value(FILE *out, const Figure *figure) {
    if (isnan(figure->value))
        fputs("\tn/a\n", out);
    else
        fprintf(out, "\t%.*f\n", figure->is_count ? 0 : 6, figure->value);
}

bool summary_print(FILE *out, const Summary *summary, const Names *classes, bool per_class,
                   Error *err) {
    const Figure *end = summary->items + summary->count;
    for (const Figure *figure = summary->items; figure < end; figure++) {
        if (figure->label == ALL_CLASSES && !isnan(figure->value)) {
            fputs(figure->name, out);
            print_value(out, figure);
        }
    }
    fputs(VERSION_FIGURE "\t" SEDPIPE_VERSION "\n", out);
    for (const Figure *figure = summary->items; per_class && figure < end; figure++) {
        if (figure->label == ALL_CLASSES)
            continue;
        char *name = format_text(err, "%s/%s", figure->name, classes->items[figure->label]);
        if (!name)
            return false;
        tsv_put(out, name);
        print_value(out, figure);
        free(name);
    }
    return true;
}

static json_t *json_of(const Figure *figure) {
    return isnan(figure->value) ? json_null()
           : figure->is_count   ? json_integer((json_int_t)figure->value)
                                : json_real(figure->value);
}

bool summary_print_json(FILE *out, const Summary *summary, const Names *classes, Error *err) {
    json_t *root = json_object(), *per_class = json_object();
    bool ok = true;
    for (int c = 0; ok && c < classes->count; c++)
        ok = json_object_set_new(per_class, classes->items[c], json_object()) == 0 ||
             FAIL(err, "class \"%s\" is not UTF-8, which JSON needs", classes->items[c]);
    for (const Figure *f = summary->items; ok && f < summary->items + summary->count; f++) {
        json_t *in =
            f->label == ALL_CLASSES ? root : json_object_get(per_class, classes->items[f->label]);
        ok = json_object_set_new(in, f->name, json_of(f)) == 0 || FAIL(err, "out of memory");
    }
    json_object_set_new(root, VERSION_FIGURE, json_string(SEDPIPE_VERSION));
    ok = ok && ((json_object_set(root, "per_class", per_class) == 0 &&
                 json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(12)) == 0 &&
                 fputc('\n', out) != EOF) ||
                FAIL_ERRNO(err, "stdout"));
    json_decref(per_class);
    json_decref(root);
    return ok;
}
