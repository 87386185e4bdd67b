#include "train/history.h"

#include <math.h>

#include "base/memory.h"
#include "base/parse.h"

Entry history_recent(const History *history, size_t steps) {
    size_t count = MIN(steps, history->count);
    Entry mean = {0};
    for (size_t i = history->count - count; i < history->count; i++) {
        mean.loss += history->entries[i].loss / (float)count;
        for (int term = 0; term < TERM_COUNT; term++)
            mean.terms[term] += history->entries[i].terms[term] / (float)count;
    }
    return mean;
}

void history_print_header(FILE *out) {
    fputs(HISTORY_HEADER_START, out);
    for (int term = 0; term < TERM_COUNT; term++)
        fprintf(out, "\t%s", choice_name(TERM_NAMES, term).text);
    for (int score = 0; score < SCORE_COUNT; score++)
        fprintf(out, "\t%s", choice_name(SCORE_NAMES, score).text);
    fputc('\n', out);
}

void history_print_entry(FILE *out, const History *history, size_t index) {
    const Entry *entry = &history->entries[index];
    fprintf(out, "%zu\t%.7g\t%.7g", index + 1, entry->rate, entry->loss);
    for (int term = 0; term < TERM_COUNT; term++)
        fprintf(out, "\t%.7g", entry->terms[term]);
    for (int score = 0; score < SCORE_COUNT; score++)
        fprintf(out, isnan(entry->scores[score]) ? "\t" : "\t%.6f", entry->scores[score]);
    fputc('\n', out);
}
