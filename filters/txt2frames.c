// txt2frames: tables of frames to a stream.
#include <unistd.h>

#include "audio/presets.h"
#include "base/options.h"
#include "modelfile/model.h"
#include "stream/writer.h"
#include "text/from_text.h"

static TextHints hints = {.kind = KIND_ANY};
static const char *model_name;
static int preset;

static const Option options[] = {
    OPTION_TEXT('m', "model", "MODEL", &model_name,
                "take the model's front end, classes and profiles"),
    OPTION_CHOICE('p', "preset", PRESET_CHOICES, &preset,
                  "the front end that the frames come from"),
    OPTION_CHOICE('k', "kind", KIND_CHOICES, &hints.kind,
                  "what the values are (default: by the headings)"),
    {0},
};

int main(int argc, char **argv) {
    Command command = {.name = "txt2frames",
                       .synopsis = "[-m model | -p preset] [-k kind] [file ...]",
                       .summary = "Turn tables of frames into a stream.",
                       .options = options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (model_name && command_has(&command, "preset"))
        return report_usage("give either -m or -p");
    if (isatty(STDIN_FILENO) && !command.operand_count)
        return report_usage("name a table, or pipe one in");

    Error err;
    Model *model = NULL;
    if (!stream_check_output(STDOUT_FILENO, &err) ||
        (model_name && !(model = model_load(model_name, &err))))
        return report_failure(&err);
    FrontEnd front_end = model ? model->front_end : frontend_preset(preset);
    if (model || command_has(&command, "preset"))
        hints.front_end = &front_end;
    if (model) {
        hints.classes = &model->classes;
        hints.profiles = &model->profiles;
        hints.stride = model_stride(model);
        hints.lead = model_lead(model);
    }
    bool ok =
        stream_from_text(command.operands, command.operand_count, &hints, STDOUT_FILENO, &err);
    model_free(model);
    return ok ? 0 : report_failure(&err);
}
