#include "audio/timestamp.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/file.h"

// The end of the valid date and time that `text` starts with, or NULL.
static const char *scan_time(const char *text, double *seconds) {
    int parts[6] = {0};
    for (int part = 0; part < 6; part++) {
        if (part == 3 && strncmp(text, " at ", 4) == 0)
            text += 4;
        else if (part && *text && strchr("-_:. Tthm$", *text))
            text++;
        for (int digit = 0; digit < (part ? 2 : 4); digit++) {
            if (!isdigit((unsigned char)*text))
                return NULL;
            parts[part] = 10 * parts[part] + *text++ - '0';
        }
    }
    struct tm time = {.tm_year = parts[0] - 1900,
                      .tm_mon = parts[1] - 1,
                      .tm_mday = parts[2],
                      .tm_hour = parts[3],
                      .tm_min = parts[4],
                      .tm_sec = parts[5]};
    *seconds = (double)timegm(&time); // which carries parts that are out of range over
    bool valid = parts[0] >= 1970 && parts[0] < 2200 && time.tm_mon == parts[1] - 1 &&
                 time.tm_mday == parts[2] && time.tm_min == parts[4] && time.tm_sec == parts[5];
    return valid ? text : NULL;
}

bool timestamp_parse(const char *text, double *seconds, Error *err) {
    const char *end = scan_time(text, seconds);
    if (end && *end == '.')
        for (double place = 0.1; isdigit((unsigned char)*++end); place /= 10)
            *seconds += place * (*end - '0');
    return (end && (!*end || strcmp(end, "Z") == 0)) ||
           FAIL(err, "\"%s\" is not \"name\", \"now\" or a time like 2024-05-01T06:30:00", text);
}

bool timestamp_in_name(const char *path, double *seconds, Error *err) {
    const char *name = path_base(path);
    for (const char *at = name; *at; at++)
        if ((at == name || !isdigit((unsigned char)at[-1])) && scan_time(at, seconds))
            return true;
    return FAIL(err, "its name holds no time like 20240501_063000");
}

double timestamp_now(void) {
    struct timespec now;
    struct tm local;
    clock_gettime(CLOCK_REALTIME, &now);
    localtime_r(&now.tv_sec, &local);
    return (double)(now.tv_sec + local.tm_gmtoff) + 1e-9 * (double)now.tv_nsec;
}
