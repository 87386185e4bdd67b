#include "base/utf8.h"

#include <stdbool.h>

int utf8_length(const char *text) {
    static const unsigned LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (*bytes < 0xc0 || *bytes >= 0xf8)
        return *bytes < 0x80;
    int length = 2 + (*bytes >= 0xe0) + (*bytes >= 0xf0);
    unsigned code = *bytes & 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code < LEAST[length] || code > 0x10ffff || surrogate ? 0 : length;
}
