#include "service/user_command.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"

enum { MAX_WAITING_COMMANDS = 100 };

static const char *const KEYS[] = {"type",   "filename",   "event_label", "onset",
                                   "offset", "confidence", "onset_time",  "offset_time",
                                   "state",  "time",       "path",        "json"};

static bool split_words(const char *text, Words *words, Error *err) {
    char *word = copy_text(text, err);
    char quote = '\0';
    while (word && *(text += strspn(text, " \t"))) {
        int length = 0;
        for (; *text && (quote || !isblank((unsigned char)*text)); text++)
            if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? '\0' : *text);
            else
                word[length++] = *text;
        words_add(words, "%.*s", length, word);
    }
    const bool has_memory = word && !words->failed;
    free(word);
    if (!has_memory)
        return FAIL(err, "out of memory");
    if (quote)
        return FAIL(err, "a quote is not closed");
    return words->count || FAIL(err, "it names no program");
}

static bool choose_types(const char *list, bool runs_on[NOTICE_TYPES], Error *err) {
    while (*(list += strspn(list, ", "))) {
        char name[32];
        const size_t length = strcspn(list, ", ");
        snprintf(name, sizeof name, "%.*s", (int)length, list);
        int type;
        if (!parse_choice(name, NOTICE_CHOICES, &type, err))
            return false;
        runs_on[type] = true;
        list += length;
    }
    return true;
}

bool user_command_init(UserCommand *self, const ListenSettings *settings, Error *err) {
    self->queue = (JobQueue){"command", MAX_WAITING_COMMANDS, .timeout = settings->command_timeout};
    if (!settings->command)
        return true;
    if (!split_words(settings->command, &self->words, err))
        return FAIL_IN(err, "command");
    return choose_types(settings->command_on, self->runs_on, err) || FAIL_IN(err, "command-on");
}

static void write_value(FILE *out, const Notice *notice, const char *key) {
    if (strcmp(key, "json") == 0)
        fputs(notice->line, out);
    else if (json_is_number(json_object_get(notice->object, key)))
        fprintf(out, "%.3f", notice_number(notice, key));
    else
        fputs(notice_text(notice, key), out);
}

// The key in the braces that `text` starts with, or NULL.
static const char *key_at(const char *text) {
    for (size_t i = 0; *text == '{' && i < COUNT_OF(KEYS); i++)
        if (strncmp(text + 1, KEYS[i], strlen(KEYS[i])) == 0 && text[1 + strlen(KEYS[i])] == '}')
            return KEYS[i];
    return NULL;
}

static void add_filled(Words *words, const char *pattern, const Notice *notice) {
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    while (out && *pattern) {
        const char *key = key_at(pattern);
        if (key)
            write_value(out, notice, key);
        else
            fputc(*pattern, out);
        pattern += key ? strlen(key) + 2 : 1;
    }
    if (out && fclose(out) == 0)
        words_add(words, "%s", text);
    else
        words->failed = true;
    free(text);
}

void user_command_take(UserCommand *self, const Notice *notice) {
    if (!self->runs_on[notice->type])
        return;
    Job job = {0};
    for (size_t i = 0; i < self->words.count; i++)
        add_filled(&job.program.arguments, self->words.items[i], notice);
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        char pattern[64];
        snprintf(pattern, sizeof pattern, "SEDPIPE_%s={%s}", KEYS[i], KEYS[i]);
        for (char *at = pattern; *at != '='; at++)
            *at = (char)toupper(*at);
        add_filled(&job.program.variables, pattern, notice);
    }
    job_queue_add(&self->queue, job);
}

void user_command_free(UserCommand *self) {
    job_queue_free(&self->queue);
    words_free(&self->words);
}
