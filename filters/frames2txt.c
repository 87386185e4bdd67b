// frames2txt: any stream to a table.
#include "base/file.h"
#include "base/options.h"
#include "text/to_text.h"

static bool meta, tags, window_tags;
static const char *folder;

static const Option options[] = {
    OPTION_FLAG(0, "meta", &meta, "add # lines, so that txt2frames loses nothing"),
    OPTION_FLAG(0, "tags", &tags, "print a row of tags per clip instead of frames"),
    OPTION_FLAG(0, "window-tags", &window_tags, "print a row of tags per window instead of frames"),
    OPTION_TEXT('o', "output", "FOLDER", &folder, "write a sed_scores_eval score file per clip"),
    OPTION_FORCE,
    {0},
};

int main(int argc, char **argv) {
    static char buffer[1 << 16];
    Command command = {.name = "frames2txt",
                       .synopsis = "[--meta | --tags | --window-tags | -o folder] [file ...]",
                       .summary = "Print a stream as a table, one row per frame.",
                       .options = options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (meta + tags + window_tags + (folder != NULL) > 1)
        return report_usage("give only one of --meta, --tags, --window-tags and -o");
    TextLayout layout = meta          ? TEXT_META
                        : tags        ? TEXT_TAGS
                        : window_tags ? TEXT_WINDOW_TAGS
                        : folder      ? TEXT_SCORE_FILES
                                      : TEXT_FRAMES;
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);

    Error err;
    if (!inputs_note(command.operands, command.operand_count, &err))
        return report_failure(&err);
    StreamReader *reader = stream_open(command.operands, command.operand_count,
                                       tags || window_tags ? KIND_POSTERIOR : KIND_ANY, &err);
    bool ok = reader && stream_to_text(reader, layout, folder, stdout, &err);
    stream_close(reader);
    return ok ? 0 : report_failure(&err);
}
