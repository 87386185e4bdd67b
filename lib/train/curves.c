// A history as two charts: the losses, and the validation scores.
#include <math.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/parse.h"
#include "plot/chart.h"
#include "train/history.h"

enum { MAX_POINTS = 200 };

typedef struct {
    ChoiceName name;
    double x[MAX_POINTS], y[MAX_POINTS];
} Series;

// Takes the float at `offset` in each entry, as means over equal stretches. NANs are passed over.
// The line has no points if `drop_zero` and all values are 0.
static Line trace(const History *history, size_t offset, bool drop_zero, Series *series) {
    Line line = {.name = series->name.text, .x = series->x, .y = series->y};
    size_t stretch = CEIL_DIV(history->count, MAX_POINTS);
    bool all_zero = true;
    for (size_t first = 0; first < history->count; first += stretch) {
        double count = 0, steps = 0, sum = 0;
        for (size_t i = first; i < MIN(first + stretch, history->count); i++) {
            float value = *(const float *)((const char *)&history->entries[i] + offset);
            if (isnan(value))
                continue;
            count++;
            steps += (double)i + 1;
            sum += value;
        }
        if (count == 0)
            continue;
        all_zero = all_zero && sum == 0;
        series->x[line.count] = steps / count;
        series->y[line.count++] = sum / count;
    }
    if (drop_zero && all_zero)
        line.count = 0;
    return line;
}

bool history_draw(const History *history, const char *path, Error *err) {
    Series series[1 + TERM_COUNT + SCORE_COUNT], *next = series;
    Line losses[1 + TERM_COUNT], scores[SCORE_COUNT];
    Range steps = {0, (double)history->count};
    LineChart charts[] = {
        {"Training loss", "step", "loss", .x = steps, .lines = losses},
        {"Validation", "step", "score", .x = steps, .y = {0, 1}, .lines = scores}};
    next->name = (ChoiceName){"total"};
    losses[0] = trace(history, offsetof(Entry, loss), false, next++);
    losses[charts[0].line_count++].strong = true;
    for (int term = 0; term < TERM_COUNT; term++) {
        next->name = choice_name(TERM_NAMES, term);
        Line line = trace(history, offsetof(Entry, terms) + term * sizeof(float), true, next++);
        if (line.count > 0)
            losses[charts[0].line_count++] = line;
    }
    for (int score = 0; score < SCORE_COUNT; score++) {
        next->name = choice_name(SCORE_NAMES, score);
        Line line = trace(history, offsetof(Entry, scores) + score * sizeof(float), false, next++);
        line.dots = true;
        if (line.count > 0)
            scores[charts[1].line_count++] = line;
    }
    OutputFile file;
    if (!output_open(&file, path, err))
        return false;
    chart_lines(file.stream, charts, charts[1].line_count > 0 ? 2 : 1);
    return output_commit(&file, err);
}
