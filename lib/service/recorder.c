#include "service/recorder.h"

#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/memory.h"

// ffmpeg probes for 5 s unless told otherwise.
#define PROBE_MICROSECONDS "500000"

// What a playlist's address may lead to.
static const char PROTOCOLS[] =
    "pipe,tcp,udp,tls,http,https,httpproxy,crypto,data,rtp,srtp,srt,rist,unix,"
    "rtmp,rtmps,rtmpt,rtmpts,rtmpe,mmsh,mmst,ftp,sftp,smb";

static void describe_arecord(const char *device, int rate, Words *arguments) {
    // A period is half a frame of scores; the buffer rides out a busy second.
    WORDS_ADD_ALL(arguments, "arecord", "-q", "-D", device ? device : "default", "-t", "raw", "-f",
                  "S16_LE", "-c", "1", "-F", "32000", "-B", "1000000", "-r");
    words_add(arguments, "%d", rate);
}

// ffmpeg takes an address from its command line, where anyone can read it, or from a playlist.
static char *playlist_of(const char *url, Error *err) {
    char *escaped = allocate(2 * strlen(url) + 1, 1, err), *to = escaped;
    if (!escaped)
        return NULL;
    for (const char *at = url; *at; *to++ = *at++)
        if (strchr("\\' \t", *at))
            *to++ = '\\';
    const bool is_rtsp = strncasecmp(url, "rtsp", strlen("rtsp")) == 0;
    char *playlist = format_text(
        err, "ffconcat version 1.0\nfile %s\noption analyzeduration " PROBE_MICROSECONDS "\n%s",
        escaped, is_rtsp ? "option rtsp_flags prefer_tcp\noption allowed_media_types audio\n" : "");
    free(escaped);
    return playlist;
}

static void describe_ffmpeg(const ListenSettings *settings, bool has_playlist, int rate,
                            Words *arguments) {
    WORDS_ADD_ALL(arguments, "ffmpeg", "-nostdin", "-loglevel", "error", "-analyzeduration",
                  PROBE_MICROSECONDS);
    if (has_playlist) {
        WORDS_ADD_ALL(arguments, "-f", "concat", "-safe", "0", "-protocol_whitelist", PROTOCOLS,
                      "-i", "pipe:3");
    } else {
        if (settings->url_format)
            WORDS_ADD_ALL(arguments, "-f", settings->url_format);
        const bool is_file = is_regular_file(settings->url);
        if (is_file)
            words_add(arguments, "-re");
        words_add(arguments, "-i");
        words_add(arguments, "%s%s", is_file ? "file:" : "", settings->url);
    }
    WORDS_ADD_ALL(arguments, "-map", "0:a:0", "-ac", "1", "-ar");
    words_add(arguments, "%d", rate);
    WORDS_ADD_ALL(arguments, "-f", "s16le", "-flush_packets", "1", "pipe:1");
}

pid_t recorder_start(const ListenSettings *settings, int rate, int output, int errors, Error *err) {
    const char *url = settings->url;
    char *playlist = NULL;
    if (url && strstr(url, "://") && !(playlist = playlist_of(url, err)))
        return 0;
    Program program = {.secret = playlist};
    if (url)
        describe_ffmpeg(settings, playlist, rate, &program.arguments);
    else
        describe_arecord(settings->device, rate, &program.arguments);
    pid_t child = child_start(&program, NO_FD, output, errors, err);
    program_free(&program);
    free(playlist);
    return child;
}

// Puts "..." for each occurrence of the `length` bytes at `secret`.
static void hide(Error *message, const char *secret, size_t length) {
    char *at = message->text;
    while (length && (at = memmem(at, strlen(at), secret, length))) {
        const int before = (int)(at - message->text);
        error_set(message, "%.*s...%s", before, message->text, at + length);
        at += strnlen(at, strlen("..."));
    }
}

// A path or a query may be a secret too, and ffmpeg shows addresses that it has rewritten or been
// sent to. So all addresses go whole.
Error recorder_message(const char *line, const char *url) {
    Error message;
    const char *tag_end = line[0] == '[' ? strstr(line, "] ") : NULL; // "[tcp @ 0x5581] "
    error_set(&message, "%s", tag_end ? tag_end + 2 : line);
    const char *address = url ? strstr(url, "://") : NULL;
    if (!address)
        return message;
    address += strlen("://");
    hide(&message, address, strlen(address));
    for (char *at = message.text; (at = strstr(at, "://"));) {
        at += strlen("://");
        const size_t length = strcspn(at, " ");
        error_set(&message, "%.*s...%s", (int)(at - message.text), message.text, at + length);
    }
    const char *colon = strchr(address, ':'), *user_end = strrchr(address, '@');
    if (colon && user_end && user_end > colon)
        hide(&message, colon + 1, (size_t)(user_end - colon - 1));
    return message;
}
