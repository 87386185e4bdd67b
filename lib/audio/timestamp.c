#include "audio/timestamp.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "audio/wave.h"
#include "base/file.h"
#include "base/memory.h"

enum { YEAR, MONTH, DAY, HOUR, MINUTE, SECOND, PART_COUNT };
enum { SECONDS_PER_DAY = 86400 };

static size_t count_digits(const char *text) {
    return strspn(text, "0123456789");
}

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

// The take_ functions step *text over what they read.
static bool take_number(const char **text, int digits, int *number) {
    if (count_digits(*text) < (size_t)digits)
        return false;
    for (*number = 0; digits--; ++*text)
        *number = 10 * *number + **text - '0';
    return true;
}

// Three numbers, either run together or with both gaps marked. The first has `digits` digits.
static bool take_triple(const char **text, int digits, int parts[3], bool *separated) {
    if (!take_number(text, digits, &parts[0]))
        return false;
    *separated = !isdigit((unsigned char)**text);
    for (int i = 1; i < 3; i++) {
        if (*separated && !is_one_of(*(*text)++, "-_:. hm/"))
            return false;
        if (!take_number(text, 2, &parts[i]))
            return false;
    }
    return true;
}

// "063000.75", "063000_750", "06-30-00-750" or "063000750". `gap` stood before the seconds.
static bool take_fraction(const char **text, char gap, double *fraction) {
    const char *at = *text;
    size_t joined = count_digits(at), marked = *at && !joined ? count_digits(at + 1) : 0;
    *fraction = 0;
    if (joined && joined != 3 && joined != 6)
        return false;
    if (marked && at == strrchr(at, '.') && isalpha((unsigned char)at[1 + marked]) &&
        at[1 + marked] != 'Z')
        return true; // an extension, as in "063000.3gp"
    if ((marked && is_one_of(*at, ".,")) || (marked == 3 && (*at == '_' || *at == gap)))
        at++;
    else if (!joined)
        return true;
    for (double place = 0.1; isdigit((unsigned char)*at); place /= 10)
        *fraction += place * (*at++ - '0');
    *text = at;
    return true;
}

// "PM", " am" or " p.m.", as a word of its own.
static void take_half_of_day(const char **text, int *hour) {
    static const char narrow_space[] = "\xe2\x80\xaf"; // as macOS writes
    const char *at = *text;
    at += strncmp(at, narrow_space, 3) == 0 ? 3 : is_one_of(*at, " _-");
    if (*hour < 1 || *hour > 12 || !is_one_of(*at, "AaPp"))
        return;
    bool afternoon = is_one_of(*at, "Pp");
    at += at[1] == '.' ? 2 : 1;
    if (!is_one_of(*at, "Mm") || isalnum((unsigned char)at[1]))
        return;
    *hour = *hour % 12 + (afternoon ? 12 : 0);
    *text = at + 1;
}

static bool to_seconds(const int parts[PART_COUNT], double *seconds) {
    struct tm time = {.tm_year = parts[YEAR] - 1900,
                      .tm_mon = parts[MONTH] - 1,
                      .tm_mday = parts[DAY],
                      .tm_hour = parts[HOUR],
                      .tm_min = parts[MINUTE],
                      .tm_sec = parts[SECOND]};
    *seconds = (double)timegm(&time); // which carries parts that are out of range over
    return parts[YEAR] >= 1970 && parts[YEAR] < 2200 && time.tm_mon == parts[MONTH] - 1 &&
           time.tm_mday == parts[DAY] && time.tm_min == parts[MINUTE] &&
           time.tm_sec == parts[SECOND];
}

// The end of the time of day at `text`, on the date in `parts`; NULL unless both are valid.
static const char *scan_time_of_day(const char *text, int parts[PART_COUNT], double *seconds) {
    bool separated;
    double fraction;
    if (!take_triple(&text, count_digits(text) == 1 ? 1 : 2, parts + HOUR, &separated))
        return NULL;
    char gap = text[-3];
    if ((separated && count_digits(text)) || !take_fraction(&text, gap, &fraction))
        return NULL;
    take_half_of_day(&text, &parts[HOUR]);
    if (!to_seconds(parts, seconds))
        return NULL;
    *seconds += fraction;
    return text;
}

// The end of the valid date and time that `text` starts with, or NULL.
static const char *scan_time(const char *text, int year_digits, double *seconds) {
    int parts[PART_COUNT];
    bool separated;
    if (!take_triple(&text, year_digits, parts, &separated))
        return NULL;
    if (year_digits == 2) {
        if (separated) // as in 01-05-24, the day may come first
            return NULL;
        parts[YEAR] += parts[YEAR] < 70 ? 2000 : 1900;
    }
    if (strncmp(text, " at ", 4) == 0)
        text += 4;
    else if (is_one_of(*text, "-_:. Tt$"))
        text++;
    return scan_time_of_day(text, parts, seconds);
}

bool timestamp_parse(const char *text, double *seconds, Error *err) {
    const char *end = scan_time(text, 4, seconds);
    if (end && (!*end || strcmp(end, "Z") == 0))
        return true;
    return FAIL(err, "\"%s\" is not \"name\", \"file\", \"now\" or a time like 2024-05-01T06:30:00",
                text);
}

// Whether twelve digits also read as YYYYMMDDhhmm.
static bool is_time_without_seconds(const char *text) {
    int parts[PART_COUNT] = {0};
    double seconds;
    if (count_digits(text) != 12)
        return false;
    for (int part = YEAR; part < SECOND; part++)
        take_number(&text, part == YEAR ? 4 : 2, &parts[part]);
    return to_seconds(parts, &seconds) && parts[YEAR] < 2100;
}

typedef enum { TIME_ABSENT, TIME_FOUND, TIME_AMBIGUOUS } TimeSearch;

// A second time within the next day is the recording's end. Any other leaves the start in doubt.
static TimeSearch find_time(const char *name, int year_digits, double *seconds) {
    const char *first_end = NULL;
    for (const char *at = name; *at; at++) {
        double time;
        bool starts_number = at == name || !isdigit((unsigned char)at[-1]);
        const char *end = starts_number ? scan_time(at, year_digits, &time) : NULL;
        if (!end)
            continue;
        if (year_digits == 2 && is_time_without_seconds(at))
            return TIME_AMBIGUOUS;
        if (!first_end) {
            first_end = end;
            *seconds = time;
        } else if (at < first_end || time < *seconds || time > *seconds + SECONDS_PER_DAY) {
            return TIME_AMBIGUOUS;
        }
    }
    return first_end ? TIME_FOUND : TIME_ABSENT;
}

// Early AudioMoths name a file by its Unix time in eight hex digits. People add prefixes.
static bool find_hex_time(const char *name, double *seconds) {
    enum { DIGITS = 8, START_OF_2016 = 1451606400 };
    const char *end = name + strlen(name) - strlen(path_extension(name));
    if (end - name < DIGITS)
        return false;
    const char *start = end - DIGITS;
    if ((start > name && isalnum((unsigned char)start[-1])) ||
        strspn(start, "0123456789ABCDEFabcdef") != DIGITS)
        return false;
    *seconds = (double)strtoll(start, NULL, 16);
    return *seconds >= START_OF_2016 && *seconds <= INT32_MAX;
}

bool timestamp_in_name(const char *path, double *seconds, Error *err) {
    const char *name = path_base(path);
    TimeSearch result = find_time(name, 4, seconds);
    if (result == TIME_ABSENT)
        result = find_time(name, 2, seconds);
    if (result == TIME_AMBIGUOUS)
        return FAIL(err, "its name can be read as more than one start time");
    if (result == TIME_FOUND || find_hex_time(name, seconds))
        return true;
    return FAIL(err, "its name holds no time like 20240501_063000");
}

// A line "Timestamp: 2024-05-01T06:30:00.250+02:00" in the chunk "guan".
static bool guano_time(Bytes *bytes, double *seconds) {
    static const char key[] = "\nTimestamp:";
    WaveChunk chunk;
    char text[64];
    if (!wave_find_chunk(bytes, 0, "guan", &chunk) ||
        !bytes_text_after(bytes, chunk.start, (size_t)MIN(chunk.size, 1 << 20), key, text,
                          sizeof text))
        return false;
    return scan_time(text + strspn(text, " \t"), 4, seconds);
}

// The comment "Recorded at 06:30:00 01/05/2024 (UTC) ...", which also survives conversion to FLAC.
static bool audiomoth_time(Bytes *bytes, double *seconds) {
    char text[64];
    int parts[PART_COUNT];
    if (!bytes_text_after(bytes, 0, 4096, "Recorded at ", text, sizeof text))
        return false;
    const char *date = text + strcspn(text, " ");
    for (int part = DAY; part >= YEAR; part--)
        if (*date++ != (part == DAY ? ' ' : '/') ||
            !take_number(&date, part == YEAR ? 4 : 2, &parts[part]))
            return false;
    return scan_time_of_day(text, parts, seconds);
}

// The chunk "bext" gives a date, a time in whole seconds, and the samples since midnight. Those
// are often a time code that is not the clock's, so they count only where they agree with it.
static bool broadcast_time(Bytes *bytes, double *seconds) {
    enum { DATE_AT = 320, DATE_SIZE = 10, TIME_SIZE = 8, SAMPLES_SIZE = 8 };
    enum { SIZE = DATE_SIZE + TIME_SIZE + SAMPLES_SIZE };
    WaveChunk chunk;
    WaveFormat format;
    if (!wave_read_format(bytes, 0, &format) || !wave_find_chunk(bytes, 0, "bext", &chunk))
        return false;
    const uint8_t *fields = bytes_at(bytes, chunk.start + DATE_AT, SIZE);
    if (!fields || chunk.size < DATE_AT + SIZE)
        return false;
    char text[DATE_SIZE + TIME_SIZE + 1] = "";
    memcpy(text, fields, DATE_SIZE + TIME_SIZE);
    if (!scan_time(text, 4, seconds))
        return false;
    double samples = (double)read_number(fields + DATE_SIZE + TIME_SIZE, SAMPLES_SIZE, false);
    double correction = samples / MAX(format.rate, 1) - fmod(*seconds, SECONDS_PER_DAY);
    if (fabs(correction) < 1)
        *seconds += correction;
    return true;
}

bool timestamp_in_file(Bytes *bytes, double *seconds, Error *err) {
    if (guano_time(bytes, seconds) || audiomoth_time(bytes, seconds) ||
        broadcast_time(bytes, seconds))
        return true;
    return FAIL(err, "holds no start time in GUANO, an AudioMoth comment or a BWF header");
}

double timestamp_now(void) {
    struct timespec now;
    struct tm local;
    clock_gettime(CLOCK_REALTIME, &now);
    localtime_r(&now.tv_sec, &local);
    return (double)(now.tv_sec + local.tm_gmtoff) + 1e-9 * (double)now.tv_nsec;
}
