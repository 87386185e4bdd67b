// The layouts of label tables without a header, told from their first row.
#include <string.h>

#include "labels/clip_name.h"
#include "labels/decimal.h"
#include "labels/layout.h"

static bool is_time(const Table *table, int field) {
    double seconds;
    char mark;
    Error unused;
    const char *text = table_text(table, field);
    return seconds_parse(text + (*text == '-'), 1e18, &seconds, &mark, &unused);
}

static bool place(Layout *layout, int filename, int onset, int end_role, int end, int label) {
    layout->fields[ROLE_FILENAME] = filename;
    layout->fields[ROLE_ONSET] = onset;
    layout->fields[end_role] = end;
    layout->fields[ROLE_LABEL] = label;
    return true;
}

// Sonic Visualiser's regions and notes are time, value, duration, [level,] label, and its boxes are
// start, end, low, high, label. It writes times to 9 decimals and values with as few as they need.
static bool guess_sonic_visualiser(Layout *layout, const Table *table, int numbers) {
    enum { TIME_DECIMALS = 9 };
    size_t first = table_decimals(table, 0), second = table_decimals(table, 1),
           third = table_decimals(table, 2);
    bool has_label = *table_text(table, numbers);
    bool is_region = first == TIME_DECIMALS ? second != first && third == first
                                            : has_label && first && !second && third;
    if (is_region && numbers <= 4)
        return place(layout, -1, 0, ROLE_DURATION, 2, numbers);
    if (numbers == 4 && first == TIME_DECIMALS && second == first && has_label)
        return place(layout, -1, 0, ROLE_OFFSET, 1, numbers);
    return false;
}

static bool guess_events(LayoutSearch *search, const Table *table) {
    Layout *layout = &search->layout;
    int width = table_row_width(table);
    if (strcmp(table_text(table, 0), "SPEAKER") == 0 && is_time(table, 3) && is_time(table, 4))
        return place(layout, 1, 3, ROLE_DURATION, 4, 7); // RTTM
    int onset = 0; // after the file name and the scene, as in sed_eval's lists and TUT's
    while (onset <= 2 && !is_time(table, onset))
        onset++;
    int numbers = 0;
    while (is_time(table, onset + numbers))
        numbers++;
    if (onset > 2 || numbers < 2 || (onset && !*table_text(table, 0)))
        return false;
    // Titles have numbers too, as in "Survey 2024 05", and after blanks any words pass for names.
    if (onset && !has_media_extension(table_text(table, 0)) &&
        (width == onset + 2 || table_separator(table) == ' '))
        return false;
    if (!onset && numbers > 2 && guess_sonic_visualiser(layout, table, numbers))
        return true;
    if (numbers > 2 && *table_text(table, onset + numbers))
        search->doubt = "three or more numbers, of which two are times";
    layout->style = onset ? STYLE_PLAIN : STYLE_LABEL_TRACK;
    if (table_separator(table) != ' ')
        layout->fields[ROLE_CONFIDENCE] = onset + 3;
    return place(layout, onset ? 0 : -1, onset, ROLE_OFFSET, onset + 1, onset + 2);
}

static bool guess_clip_table(LayoutSearch *search, const Table *table) {
    bool is_weak = search->kind == LABELS_WEAK;
    if (!has_media_extension(table_text(table, 0)) || !*table_text(table, 1) ||
        (is_weak && table_separator(table) == ' ') || (!is_weak && !is_time(table, 1)))
        return false;
    if (is_time(table, is_weak ? 1 : 2))
        search->doubt = "more numbers than such a list has";
    search->layout.fields[ROLE_FILENAME] = 0;
    search->layout.fields[is_weak ? ROLE_LABEL : ROLE_DURATION] = 1;
    return true;
}

static bool fits_positions(LayoutSearch *search, const Table *table) {
    const struct NamedColumn *roles = search->named->roles;
    int filename = roles[ROLE_FILENAME].position - 1, duration = roles[ROLE_DURATION].position - 1;
    bool fits;
    if (has_events(search->kind))
        fits = is_time(table, roles[ROLE_ONSET].position - 1) &&
               (is_time(table, roles[ROLE_OFFSET].position - 1) || is_time(table, duration));
    else if (search->kind == LABELS_WEAK)
        fits = *table_text(table, filename) && *table_text(table, roles[ROLE_LABEL].position - 1) &&
               table_separator(table) != ' ';
    else
        fits = *table_text(table, filename) && is_time(table, duration);
    for (int role = 0; fits && role < NAMED_ROLES; role++)
        search->layout.fields[role] = roles[role].position - 1;
    return fits;
}

// Detections are seldom the table that --columns is for, so there a clear layout comes first.
bool guess_layout(LayoutSearch *search, const Table *table) {
    Layout blank = search->layout;
    if (search->kind == LABELS_DETECTIONS && guess_events(search, table) && !search->doubt)
        return true;
    search->layout = blank;
    search->doubt = NULL;
    if (fits_positions(search, table))
        return true;
    bool found =
        has_events(search->kind) ? guess_events(search, table) : guess_clip_table(search, table);
    if (search->named->roles[ROLE_CONFIDENCE].is_ignored)
        search->layout.fields[ROLE_CONFIDENCE] = -1;
    return found;
}
