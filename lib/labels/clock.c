#include "labels/clock.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

ClockText clock_format(double seconds) {
    ClockText clock = {""};
    double milliseconds = round(seconds * 1000);
    if (!(fabs(milliseconds) < 1e18))
        return clock;
    time_t whole = (time_t)floor(milliseconds / 1000);
    struct tm parts;
    size_t length =
        gmtime_r(&whole, &parts) ? strftime(clock.text, sizeof clock.text, "%FT%T", &parts) : 0;
    if (length)
        snprintf(clock.text + length, sizeof clock.text - length, ".%03d",
                 (int)(milliseconds - (double)whole * 1000));
    return clock;
}

double clock_parse(const char *text) {
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &parts);
    if (!rest || (*rest != 'T' && *rest != ' '))
        return NAN;
    rest = strptime(rest + 1, "%H:%M:%S", &parts);
    if (!rest)
        return NAN;
    double fraction = 0, scale = 1;
    if (*rest == '.' || *rest == ',')
        for (rest++; *rest >= '0' && *rest <= '9'; rest++) {
            scale /= 10;
            fraction += scale * (*rest - '0');
        }
    return *rest ? NAN : (double)timegm(&parts) + fraction;
}
