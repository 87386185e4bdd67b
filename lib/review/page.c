#include "review/page.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/base64.h"
#include "base/file.h"
#include "base/memory.h"

// The assembler reads the files, from the project's root; see pipelines/review.mk.
#define INCLUDE(file) ".incbin \"lib/review/page/" file "\"\n"
#define TEXT(text) ".ascii \"" text "\"\n"
// clang-format off
__asm__(".data\n"
        "sedpipe_page_head:\n"
        INCLUDE("page.html")
        TEXT("<style>") INCLUDE("page.css") TEXT("</style>")
        ".byte 0\n"
        "sedpipe_page_script:\n"
        TEXT("<script>")
        INCLUDE("events.js") INCLUDE("tables.js") INCLUDE("timeline.js") INCLUDE("totals.js")
        INCLUDE("previews.js") INCLUDE("cards.js") INCLUDE("main.js")
        TEXT("</script>")
        ".byte 0\n"
        ".text\n");
// clang-format on
extern const char PAGE_HEAD[] __asm__("sedpipe_page_head") __attribute__((visibility("hidden")));
extern const char PAGE_SCRIPT[] __asm__("sedpipe_page_script")
    __attribute__((visibility("hidden")));

// As in a URL. So a name is never markup, and the page gets its exact bytes, UTF-8 or not.
static void put_escaped(FILE *out, const char *text) {
    for (; *text; text++) {
        if (isalnum((unsigned char)*text) || strchr("/._-", *text))
            putc_unlocked(*text, out);
        else
            fprintf(out, "%%%02X", (unsigned char)*text);
    }
}

static void put_names(FILE *out, const char *key, const Names *names) {
    fprintf(out, ",\n\"%s\":[", key);
    for (int i = 0; i < names->count; i++) {
        fputs(i ? ",\"" : "\"", out);
        put_escaped(out, names->items[i]);
        fputc('"', out);
    }
    fputc(']', out);
}

// `folder` is absolute and ends in a slash, or is NULL.
static void put_link(FILE *out, const char *folder, const char *recording) {
    char *target = recording ? realpath(recording, NULL) : NULL;
    size_t shared = 0;
    for (size_t i = 0; target && folder && folder[i] && folder[i] == target[i]; i++)
        if (folder[i] == '/')
            shared = i + 1;
    if (shared > 1) {
        for (const char *slash = folder + shared; (slash = strchr(slash, '/')); slash++)
            fputs("../", out);
        put_escaped(out, target + shared);
    } else if (target) {
        fputs("file://", out);
        put_escaped(out, target);
    }
    free(target);
}

static bool put_links(FILE *out, const ReviewInputs *inputs, const char *path, Error *err) {
    char *given = path ? format_text(err, "%.*s.", (int)(path_base(path) - path), path) : NULL;
    char *real = given ? realpath(given, NULL) : NULL;
    char *folder = real ? format_text(err, "%s/", real) : NULL;
    fputs(",\n\"links\":[", out);
    for (int clip = 0; clip < inputs->list.clips.count; clip++) {
        fputs(clip ? ",\"" : "\"", out);
        put_link(out, folder, inputs->paths[clip]);
        fputc('"', out);
    }
    fputc(']', out);
    bool ok = !path || given;
    free(given);
    free(real);
    free(folder);
    return ok;
}

static void put_number(FILE *out, double value, int digits) {
    if (isnan(value))
        fputs(",null", out);
    else
        fprintf(out, ",%.*g", digits, value);
}

// The fields are in the order in which page/events.js takes them.
static void put_events(FILE *out, const EventList *list, const Preview *previews) {
    fputs(",\n\"events\":[", out);
    for (size_t i = 0; i < list->count; i++) {
        const ReviewEvent *event = &list->events[i];
        fprintf(out, "%s[%d,%d,%d,%d", i ? ",\n" : "", event->clip, event->label, (int)event->state,
                previews[i].picture ? previews[i].shrink : 0);
        put_number(out, event->onset, 15);
        put_number(out, event->offset, 15);
        put_number(out, event->clock, 13);
        put_number(out, event->confidence, 6);
        put_number(out, previews[i].seconds, 4);
        fputc(']', out);
    }
    fputc(']', out);
}

// A picture's size is a multiple of 3, so the script can decode one without the others.
static void put_previews(FILE *out, const Preview *previews, size_t count) {
    fputs("<script type=\"text/plain\" id=\"pictures\">", out);
    for (size_t i = 0; i < count; i++)
        if (previews[i].picture)
            base64_put(out, previews[i].picture, picture_size(previews[i].shrink));
    fputs("</script>\n", out);
    for (size_t i = 0; i < count; i++) {
        if (!previews[i].sound_size)
            continue;
        fprintf(out, "<script type=\"text/plain\" id=\"sound-%zu\">", i);
        base64_put(out, previews[i].sound, previews[i].sound_size);
        fputs("</script>\n", out);
    }
}

bool page_write(const ReviewInputs *inputs, const Preview *previews,
                const ExcerptSettings *settings, const char *path, FILE *out, Error *err) {
    const EventList *list = &inputs->list;
    const char *title = path_base(inputs->lists.items[0]);
    fputs(PAGE_HEAD, out);
    fputs("\n<script type=\"application/json\" id=\"data\">{\"title\":\"", out);
    put_escaped(out, strcmp(title, "-") == 0 ? "" : title);
    fprintf(out, "\",\"context\":%g,\"maxLength\":%g,\"rate\":%d,\"columns\":%d,\"rows\":%d",
            settings->context, settings->max_length, PREVIEW_RATE, PICTURE_COLUMNS, PICTURE_ROWS);
    put_names(out, "clips", &list->clips);
    put_names(out, "classes", &list->classes);
    if (!put_links(out, inputs, path, err))
        return false;
    put_events(out, list, previews);
    fputs("}</script>\n", out);
    put_previews(out, previews, list->count);
    fprintf(out, "%s\n", PAGE_SCRIPT);
    return true;
}
