#include "audio/ffmpeg.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "audio/amr.h"
#include "base/file.h"
#include "base/memory.h"
#include "stream/pipe.h"

// Those that read nothing but the file itself.
static char demuxers[] = "mov,matroska,amr,aac,asf,avi,flv,wv,ape,ac3,eac3,mpeg,mpegts,"
                         "wav,w64,ogg,flac,mp3,aiff,au,caf,nistsphere,voc";

// Returns an errno. `descriptors` become the process's stdin, stdout and stderr.
// A `paused_length` above 0 fills the frames that cannot be decoded with silence, to so many
// seconds.
static int spawn(pid_t *process, char *protocols, char *input, double paused_length,
                 const int descriptors[3]) {
    char filter[128] = "anull";
    if (paused_length > 0)
        snprintf(filter, sizeof filter,
                 "aresample=async=1:min_hard_comp=0.001:first_pts=0,apad=whole_dur=%.2f",
                 paused_length);
    // clang-format off
    char *arguments[] = {
        "ffmpeg", "-nostdin", "-loglevel", paused_length > 0 ? "fatal" : "error", "-max_error_rate", "1",
        "-protocol_whitelist", protocols, "-format_whitelist", demuxers,
        "-i", input, "-af", filter,
        "-map", "0:a:0", "-map_metadata", "-1", "-c:a", "pcm_f32le", "-f", "wav", "pipe:1", NULL};
    // clang-format on
    posix_spawn_file_actions_t actions;
    int failure = posix_spawn_file_actions_init(&actions);
    if (failure)
        return failure;
    for (int fd = 0; fd < 3 && !failure; fd++)
        failure = posix_spawn_file_actions_adddup2(&actions, descriptors[fd], fd);
    if (!failure)
        failure = posix_spawnp(process, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

bool ffmpeg_start(Ffmpeg *self, Bytes *bytes, int64_t origin, const char *format, Error *err) {
    int ends[2];
    if ((self->messages = spool_open(err)) < 0)
        return false;
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_from_errno(err, "cannot start ffmpeg");
        close(self->messages);
        return false;
    }
    // With "file:", no name can pass for an option or another protocol. Stdin may stand at an
    // offset, and a copy of a pipe has a hole in the place of its ID3 tags.
    long long start = bytes->path ? 0 : bytes->origin + origin;
    char *input = start ? format_text(err, "subfile,,start,%lld,end,0,,:file:/dev/stdin", start)
                        : format_text(err, "file:%s", bytes->path ? bytes->path : "/dev/stdin");
    char *protocols = start ? "subfile,file" : "file";
    int descriptors[3] = {bytes->fd, ends[1], self->messages};
    double paused_length = amr_length_with_pauses(bytes, origin);
    int failure =
        input ? spawn(&self->process, protocols, input, paused_length, descriptors) : ENOMEM;
    free(input);
    close(ends[1]);
    if (failure) {
        self->process = 0;
        close(ends[0]);
        close(self->messages);
        if (failure == ENOENT)
            return FAIL(err, "reading %s needs ffmpeg, which is not installed", format);
        return FAIL(err, "cannot start ffmpeg: %s", strerror(failure));
    }
    self->output = ends[0];
    pipe_enlarge(self->output);
    return true;
}

void ffmpeg_hand_over(Ffmpeg *self, Bytes *bytes) {
    bytes_close(bytes);
    bytes_adopt_pipe(bytes, self->output);
    self->output = -1;
}

bool ffmpeg_finish(Ffmpeg *self, Error *err) {
    if (!self->process)
        return true;
    int status = 0; // and so it stays if our parent left SIGCHLD ignored
    while (waitpid(self->process, &status, 0) < 0 && errno == EINTR)
        continue;
    self->process = 0;
    if (self->output >= 0)
        close(self->output);
    // ffmpeg exits with 0 after skipping damage, so any error message counts as a failure.
    char line[256] = "";
    ssize_t length = pread(self->messages, line, sizeof line - 1, 0);
    close(self->messages);
    if (length <= 0)
        return status == 0 || FAIL(err, "ffmpeg failed without a message");
    line[strcspn(line, "\r\n")] = '\0';
    if (strstr(line, "matches no streams"))
        return FAIL(err, "has no sound track");
    const char *source_end = line[0] == '[' ? strstr(line, "] ") : NULL; // "[aac @ 0x5581] "
    return FAIL(err, "is cut short or damaged (ffmpeg: %s)", source_end ? source_end + 2 : line);
}

void ffmpeg_stop(Ffmpeg *self) {
    Error unused;
    if (self->process)
        kill(self->process, SIGKILL);
    ffmpeg_finish(self, &unused);
}
