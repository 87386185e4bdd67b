// embed-search: embeddings and an example to the most similar moments, as an event list.
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/options.h"
#include "kernel/variant.h"
#include "post/event_format.h"
#include "search/scan.h"
#include "stream/reader.h"

static const double MAX_DEFAULT_SECONDS = 5;

static TextList examples;
static int wanted = 20, threads;
static const char *label;
static double seconds;

static const Option options[] = {
    OPTION_TEXTS(
        'q', "query", "EXAMPLE", &examples,
        "an embedding stream, or a searched clip's moment: a.wav@12.5-14; may be repeated"),
    OPTION_INT('n', "count", "COUNT", &wanted, 1, MAX_MATCHES, "matches to print (default: 20)"),
    OPTION_TEXT('l', "label", "CLASS", &label, "the matches' class (default: the example's name)"),
    OPTION_REAL(0, "length", "SECONDS", &seconds, 0.01, MAX_WINDOW_SECONDS,
                "the length of a match (default: the example's, up to 5)"),
    OPTION_THREADS(&threads),
    {0},
};

static bool print_matches(const Embeddings *embeddings, const Matches *matches, const char *class,
                          Error *err) {
    Names classes = {0};
    if (names_add(&classes, class, err) < 0)
        return false;
    EventTable table = {.out = stdout, .classes = &classes, .confidence = true};
    for (int clip = 0; clip < embeddings->names.count; clip++)
        table.clock |= !isnan(embeddings->clips[clip].start_time);
    event_table_head(&table);
    for (size_t i = 0; i < matches->count; i++) {
        const Match *match = &matches->items[i];
        const int index = embeddings_clip_at(embeddings, match->span.first);
        const EmbeddedClip *clip = &embeddings->clips[index];
        const double end = floor(clip->duration * 1000 + 1e-6) / 1000;
        const Header *header = &embeddings->header;
        double onset = frame_edge(header, match->span.first - clip->first, clip->frames, end);
        double offset = frame_edge(header, match->span.end - clip->first, clip->frames, end);
        table.clip = embeddings->names.items[index];
        struct ClockSpan span = {.start = clip->start_time};
        table.times = (ClipClock){&span, .count = !isnan(clip->start_time)};
        event_table_row(&table, &(Detection){.onset = onset,
                                             .offset = offset,
                                             .confidence = fminf(fmaxf(match->score, 0), 1)});
    }
    names_free(&classes);
    return flush_checked(stdout, "stdout", err);
}

static bool search(const Embeddings *embeddings, Error *err) {
    Whitening whitening = {0};
    Query query = {0};
    Matches matches = {0};
    Pool *pool = pool_create(threads, err);
    bool ok = false;
    if (!pool || !whitening_estimate(&whitening, embeddings, err))
        goto done;
    for (int i = 0; i < examples.count; i++)
        if (!query_add(&query, examples.items[i], embeddings, &whitening, err))
            goto done;
    if (!query_finish(&query, &whitening, err))
        goto done;
    if (!seconds)
        seconds = fmin(query.seconds / query.examples, MAX_DEFAULT_SECONDS);
    if (!scan_embeddings(embeddings, &whitening, &query, seconds, wanted, pool, &matches, err))
        goto done;
    if (!print_matches(embeddings, &matches, label ? label : query.name, err))
        goto done;
    ok = stream_complete(embeddings->failed, err);
done:
    free(matches.items);
    query_free(&query);
    whitening_free(&whitening);
    pool_free(pool);
    return ok;
}

int main(int argc, char **argv) {
    Command command = {.name = "embed-search",
                       .synopsis = "-q example [-n count] [option ...] [embeddings ...]",
                       .summary = "Find the moments most like an example, and print them as an "
                                  "event list, best first.\n"
                                  "Embeddings come from: wav2mel ... | crnn-fwd --emit embedding",
                       .options = options};
    threads = usable_cores();
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!examples.count)
        return report_usage("-q must name an example");
    if (label && !*label)
        return report_usage("--label may not be empty");
    for (int i = 0; i < examples.count; i++)
        if (!command.operand_count && strcmp(examples.items[i], "-") == 0)
            return report_usage("the example comes from stdin, so name the embeddings to search");

    Error err;
    Embeddings embeddings = {0};
    bool ok = variant_from_environment(&err) &&
              embeddings_open(&embeddings, command.operands, command.operand_count, &err) &&
              search(&embeddings, &err);
    embeddings_close(&embeddings);
    return ok ? EXIT_SUCCESS : report_failure(&err);
}
