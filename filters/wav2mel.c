// wav2mel: audio to log-mel frames.
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "audio/convert.h"
#include "audio/frontend_options.h"
#include "audio/monitor.h"
#include "audio/presets.h"
#include "audio/timestamp.h"
#include "base/file_roles.h"
#include "base/options.h"
#include "base/pool.h"
#include "kernel/variant.h"
#include "modelfile/causal.h"
#include "modelfile/model.h"
#include "stream/pipe.h"
#include "stream/writer.h"

static ConvertSettings settings = {.decoding = {.raw = RAW_NONE, .raw_channels = 1},
                                   .dead_after = DEFAULT_DEAD_SECONDS};
static FrontEndOptions asked;
static int preset = PRESET_DCASE;
static const char *model_name, *list, *clip_name, *start;
static bool print_files;

static const Option options[] = {
    OPTION_CHOICE('p', "preset", PRESET_CHOICES, &preset,
                  "front end to start from (default: dcase)"),
    OPTION_TEXT('m', "model", "MODEL", &model_name, "take the model's front end"),
    OPTION_TEXT('l', "list", "FILE", &list, "also read the files named in FILE, one per line"),
    OPTION_TEXT(0, "name", "NAME", &clip_name, "name the clip on standard input (default: -)"),
    OPTION_FLAG(0, "print-files", &print_files,
                "only print each input's path and clip name, each ended by a NUL"),
    OPTION_FLAG(0, "skip-empty", &settings.skip_empty,
                "count files with no samples as skipped, not as failed"),
    OPTION_INT('c', "channel", "N", &settings.decoding.channel, 1, MAX_CHANNELS,
               "take channel N (default: the mean of all)"),
    OPTION_CHOICE(0, "raw", RAW_CHOICES, &settings.decoding.raw,
                  "input is samples of this type with no header"),
    OPTION_INT(0, "rate", "HZ", &settings.decoding.raw_rate, MIN_AUDIO_RATE, MAX_AUDIO_RATE,
               "sample rate of raw input"),
    OPTION_INT(0, "channels", "N", &settings.decoding.raw_channels, 1, MAX_CHANNELS,
               "channels of raw input (default: 1)"),
    OPTION_FLAG(0, "live", &settings.decoding.live,
                "make this and every later stage give results as early as it can"),
    OPTION_REAL(0, "dead-after", "SECONDS", &settings.dead_after, 0, MAX_DEAD_SECONDS,
                "report a live source that stalls or is digitally silent this long (default: 5)"),
    OPTION_TEXT(0, "start-time", "TIME", &start,
                "clock time of the start: 2024-05-01T06:30:00, or from: name, file, now"),
    FRONT_END_OPTIONS(&asked),
    OPTION_THREADS(&settings.threads),
    {0},
};

static bool check_usage(const Command *command, Error *err) {
    bool raw = command_has(command, "raw");
    if (model_name && command_has(command, "preset"))
        return FAIL(err, "give either -m or -p");
    if (raw && !command_has(command, "rate"))
        return FAIL(err, "--raw needs --rate");
    if (!raw && (command_has(command, "rate") || command_has(command, "channels")))
        return FAIL(
            err, "--rate and --channels describe --raw input; --resample sets the analysis rate");
    settings.start = !start                       ? START_NONE
                     : strcmp(start, "name") == 0 ? START_IN_NAME
                     : strcmp(start, "file") == 0 ? START_IN_FILE
                     : strcmp(start, "now") == 0  ? START_NOW
                                                  : START_GIVEN;
    if (settings.start == START_IN_FILE && (raw || settings.decoding.live))
        return FAIL(err, "--start-time file needs a whole file with a header, not --raw or --live");
    if (settings.start == START_GIVEN && !timestamp_parse(start, &settings.start_time, err))
        return FAIL_IN(err, "--start-time");
    return frontend_apply_options(&settings.front_end, &asked, command, err);
}

static bool is_pipe(const char *path) {
    struct stat status;
    return (strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status)) == 0 &&
           !S_ISREG(status.st_mode);
}

static int convert(Inputs *inputs) {
    Error err;
    int64_t failed;
    if (clip_name && inputs->paths.count && !inputs_rename(inputs, clip_name, &err))
        return report_usage("--name: %s", err.text);
    if (!inputs_note(inputs->paths.items, inputs->paths.count, &err))
        return report_failure(&err);
    if (print_files)
        return inputs_print(inputs, stdout, &err) ? inputs->failed != 0 : report_failure(&err);
    if (settings.start == START_GIVEN && inputs->paths.count > 1)
        return report_usage("one start time cannot fit several files: use --start-time name");
    if (inputs->paths.count == 1 && is_pipe(inputs->paths.items[0])) {
        settings.decoding.may_be_paced = true;
        settings.live_implied = settings.decoding.raw != RAW_NONE && !settings.decoding.live;
        settings.decoding.live |= settings.live_implied;
        if (settings.decoding.live)
            interrupt_defer();
    }
    if (!convert_to_logmel(inputs, &settings, STDOUT_FILENO, &failed, &err))
        return stream_outlasted_reader() ? 0 : report_failure(&err);
    return failed != 0;
}

int main(int argc, char **argv) {
    Command command = {.name = "wav2mel",
                       .synopsis = "[-p preset | -m model] [option ...] [file | folder ...]",
                       .summary = "Turn audio into a stream of log-mel frames.",
                       .options = options};
    Error err;
    settings.threads = usable_cores();
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    Model *model = model_name ? model_load(model_name, &err) : NULL;
    if (model_name && !model)
        return report_failure(&err);
    settings.front_end = model ? model->front_end : frontend_preset(preset);
    settings.first_frames = model && model->causal ? model_reach(model) + 1 : 0;
    model_free(model);
    if (!check_usage(&command, &err))
        return report_usage("%s", err.text);

    Inputs inputs = {0};
    bool ready = variant_from_environment(&err) &&
                 (print_files || stream_check_output(STDOUT_FILENO, &err)) &&
                 inputs_gather(&inputs, command.operands, command.operand_count, list,
                               settings.decoding.raw != RAW_NONE, &err);
    int status = ready ? convert(&inputs) : report_failure(&err);
    inputs_free(&inputs);
    return status;
}
