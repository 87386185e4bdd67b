#include "base/utf8.h"

#include <string.h>
#include <utf8proc.h>

int utf8_length(const char *text) {
    utf8proc_int32_t code;
    utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code);
    return length < 0 ? 0 : (int)length;
}

bool utf8_is_valid(const char *text) {
    for (int length; *text; text += length) {
        length = (unsigned char)*text < 0x80 ? 1 : utf8_length(text);
        if (!length)
            return false;
    }
    return true;
}

static const char *normalize_unicode(const char *text, bool fold_case, NormalText *buffer) {
    enum { ROOM = sizeof buffer->text };
    utf8proc_int32_t codes[ROOM];
    utf8proc_option_t options = UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE;
    if (fold_case)
        options |= UTF8PROC_CASEFOLD | UTF8PROC_COMPAT;
    utf8proc_ssize_t size =
        utf8proc_decompose((const utf8proc_uint8_t *)text, 0, codes, ROOM, options);
    if (size < 0 || size >= ROOM)
        return text;
    size = utf8proc_reencode(codes, size, options); // in place, and with a NUL at the end
    return size < 0 || size >= ROOM ? text : memcpy(buffer->text, codes, (size_t)size + 1);
}

const char *utf8_normalize(const char *text, bool fold_case, NormalText *buffer) {
    size_t length = 0;
    for (; text[length]; length++)
        if ((unsigned char)text[length] >= 0x80)
            return normalize_unicode(text, fold_case, buffer);
    if (!fold_case || length >= sizeof buffer->text)
        return text;
    for (size_t i = 0; i <= length; i++)
        buffer->text[i] = (char)(text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]);
    return buffer->text;
}
