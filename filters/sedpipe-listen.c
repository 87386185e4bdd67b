// sedpipe-listen: listens to a microphone or a camera until it is stopped, and tells of events.
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/process.h"
#include "service/service.h"

// The filters lie beside this program. If PATH led to it, PATH leads to them.
static char *filter_folder(const char *program) {
    char *path = strchr(program, '/') ? realpath(program, NULL) : NULL;
    if (path)
        path[path_base(path) - path] = '\0';
    return path;
}

static int run(const ListenSettings *settings, const char *program, const char *settings_path) {
    Error err;
    char *folder = filter_folder(program);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    process_defer_stops();
    Service *service = service_create(settings, folder ? folder : "", stdout, &err);
    if (!service && settings_path)
        error_prefix(&err, "%s", settings_path);
    int status = !service ? EXIT_USAGE : !service_run(service, &err);
    if (status)
        report("%s", err.text);
    service_free(service);
    free(folder);
    return status;
}

int main(int argc, char **argv) {
    static ListenSettings settings;
    listen_settings_init(&settings);
    const char *program = argv[0];
    Command command = {
        .name = "sedpipe-listen",
        .synopsis = "[option ...] [settings-file]",
        .summary = "Listen to a microphone or a camera, and report events as JSON lines, to a\n"
                   "command or over MQTT. The file has a line NAME = VALUE for each long option.",
        .options = settings.options};
    if (!command_parse(&command, argc, argv, stdout))
        return command.status;
    if (command.operand_count > 1)
        return report_usage("give one settings file: each source has its own process");
    const char *path = command.operand_count ? command.operands[0] : NULL;
    Error err;
    int status = listen_settings_complete(&settings, &command, path, &err)
                     ? run(&settings, program, path)
                     : report_usage("%s", err.text);
    listen_settings_free(&settings);
    return status;
}
