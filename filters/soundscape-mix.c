// soundscape-mix: a bank of isolated sounds to labelled scenes.
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/parse.h"
#include "base/pool.h"
#include "kernel/variant.h"
#include "labels/match.h"
#include "mix/series.h"
#include "stream/writer.h"

static MixSettings mix = MIX_DEFAULTS;
static Series series = {.domain = DOMAIN_SYNTHETIC, .fd = STDOUT_FILENO};
static const char *buzz, *beeps;

enum { EVENTS, DISTRACTORS, SNR, PEAK, DECAY };
static struct {
    const char *option;
    Range *target;
    double min, max;
    const char *text;
} ranges[] = {
    [EVENTS] = {"events", &mix.events, 0, MAX_EVENTS, NULL},
    [DISTRACTORS] = {"distractors", &mix.distractors, 0, MAX_EVENTS, NULL},
    [SNR] = {"snr", &mix.snr_db, -40, 100, NULL},
    [PEAK] = {"peak", &mix.peak_db, -70, 0, NULL},
    [DECAY] = {"decay", &mix.room_decay, 0.05, 10, NULL},
};

#define OPTION_RANGE(name, which, help) OPTION_TEXT(0, name, "LOW,HIGH", &ranges[which].text, help)
#define OPTION_SHARE(name, target, help) OPTION_REAL(0, name, "SHARE", target, 0, 1, help)

static const Option options[] = {
    OPTION_WIDE('n', "count", "N", &series.count, 1, 1e15, "scenes to make (default: endless)"),
    OPTION_WIDE(0, "seed", "N", &mix.seed, 0, 1e15, "seed of the series of scenes (default: 0)"),
    OPTION_WIDE(0, "start", "N", &series.start, 0, 1e15, "the first scene's number (default: 0)"),
    OPTION_TEXT('o', "output", "FOLDER", &series.folder, "write WAV files and label tables there"),
    OPTION_TEXT('s', "strong", "FILE", &series.strong_path, "write the strong labels there"),
    OPTION_FLAG(0, "force", &force_replacement,
                "replace these scenes' rows in existing label tables"),
    OPTION_TEXT(0, "prefix", "TEXT", &series.prefix,
                "what the scenes' names start with (default: mix-SEED-)"),
    OPTION_CHOICE(0, "domain", DOMAIN_CHOICES, &series.domain,
                  "the domain that the stream's clips are marked with (default: synthetic)"),
    OPTION_REAL(0, "duration", "SECONDS", &mix.duration, 0.5, 600,
                "length of a scene (default: 10)"),
    OPTION_INT(0, "rate", "HZ", &mix.rate, 8000, 192000, "sample rate (default: 16000)"),
    OPTION_RANGE("events", EVENTS, "labelled sounds per scene (default: 1,4)"),
    OPTION_RANGE("distractors", DISTRACTORS, "unlabelled sounds per scene (default: 0,2)"),
    OPTION_SHARE("empty", &mix.empty_share, "share of scenes with no events (default: 0.12)"),
    OPTION_SHARE("overlap", &mix.overlap_share,
                 "share of events that may overlap others (default: 0.6)"),
    OPTION_SHARE("bursts", &mix.burst_share, "share of short sounds that repeat (default: 0.4)"),
    OPTION_SHARE("reshape", &mix.reshape_share,
                 "share of sounds that are cropped or looped (default: 0.65)"),
    OPTION_REAL(0, "pitch", "SEMITONES", &mix.semitones, 0, MAX_SEMITONES,
                "greatest change of pitch (default: 4)"),
    OPTION_REAL(0, "speed", "FACTOR", &mix.speed, 1, MAX_SPEED,
                "greatest change of speed (default: 1.3)"),
    OPTION_REAL(0, "eq", "DB", &mix.eq_db, 0, 24,
                "greatest gain of a sound's filters (default: 8)"),
    OPTION_RANGE("snr", SNR, "dB of a sound over the background (default: 3,30)"),
    OPTION_RANGE("peak", PEAK, "dB of a scene's peak (default: -42,0)"),
    OPTION_SHARE("clean", &mix.clean_share,
                 "share of scenes with next to no background (default: 0.2)"),
    OPTION_SHARE("noise", &mix.noise_share,
                 "share of backgrounds that are generated noise (default: 0.35)"),
    OPTION_SHARE("reverb", &mix.room_share,
                 "share of scenes that get a room's reverberation (default: 0.55)"),
    OPTION_RANGE("decay", DECAY, "seconds of a room's reverberation (default: 0.15,0.9)"),
    OPTION_SHARE("microphone", &mix.microphone_share,
                 "share of scenes filtered as by a microphone (default: 0.6)"),
    OPTION_SHARE("clipping", &mix.clipping_share, "share of scenes that clip (default: 0.08)"),
    OPTION_SHARE("loud", &mix.loud_share,
                 "share of scenes with a distractor far louder than the events (default: 0)"),
    OPTION_SHARE("telephone", &mix.telephone_share,
                 "share of scenes that lose all above 4 kHz, as 8 kHz audio has (default: 0)"),
    OPTION_TEXT(0, "buzz", "CLASS", &buzz, "add generated motor buzz to this class"),
    OPTION_TEXT(0, "beeps", "CLASS", &beeps, "add generated beeps and bells to this class"),
    OPTION_SHARE("generated", &mix.generated_share,
                 "share of generated sounds in the classes of --buzz and --beeps (default: 0.4)"),
    OPTION_REAL(0, "min-label", "SECONDS", &mix.min_label, 0, 10, "shortest label (default: 0.25)"),
    OPTION_REAL(0, "merge-gap", "SECONDS", &mix.merge_gap, 0, 10,
                "join a class's labels across gaps up to this long (default: 0.15)"),
    OPTION_THREADS(&series.threads),
    {0},
};

static bool parse_range(const char *text, double min, double max, bool whole, Range *range,
                        Error *err) {
    const char *comma = strchr(text, ',');
    char *low = format_text(err, "%.*s", (int)strcspn(text, ","), text);
    bool ok = low && parse_real(low, min, max, &range->low, err) &&
              parse_real(comma ? comma + 1 : low, range->low, max, &range->high, err);
    free(low);
    return ok && (!whole || (range->low == (int)range->low && range->high == (int)range->high) ||
                  FAIL(err, "\"%s\" does not count in whole numbers", text));
}

static bool check_usage(const Command *command, Error *err) {
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (ranges[i].text && !parse_range(ranges[i].text, ranges[i].min, ranges[i].max,
                                           i <= DISTRACTORS, ranges[i].target, err))
            return FAIL_IN(err, "--%s", ranges[i].option);
    if (command->operand_count != 1)
        return FAIL(err, "name one bank");
    if (series.strong_path && !series.folder && strcmp(series.strong_path, "-") == 0)
        return FAIL(err, "the labels cannot share stdout with the stream");
    return series.count || !(series.folder || series.strong_path) ||
           FAIL(err, "files cannot be endless: give -n");
}

static bool find_class(const Bank *bank, const char *name, int *index, Error *err) {
    return !name || (*index = class_find(&bank->foreground.kinds, name)) >= 0 ||
           FAIL(err, "the bank has no class \"%s\"", name);
}

int main(int argc, char **argv) {
    Command command = {.name = "soundscape-mix",
                       .synopsis = "[-n count] [-o folder] [option ...] bank",
                       .summary = "Mix a bank of isolated sounds into labelled scenes.",
                       .options = options};
    Error err;
    series.threads = usable_cores();
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (!check_usage(&command, &err))
        return report_usage("%s", err.text);
    static char prefix[32];
    snprintf(prefix, sizeof prefix, "mix-%lld-", mix.seed);
    series.prefix = series.prefix ? series.prefix : prefix;

    Bank bank;
    bool ok = bank_open(&bank, command.operands[0], mix.rate, &err) &&
              variant_from_environment(&err) && find_class(&bank, buzz, &mix.buzz_class, &err) &&
              find_class(&bank, beeps, &mix.alarm_class, &err) &&
              series_write(&series, &bank, &mix, &err);
    bank_free(&bank);
    return ok || stream_outlasted_reader() ? EXIT_SUCCESS : report_failure(&err);
}
