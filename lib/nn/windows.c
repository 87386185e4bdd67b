#include "nn/windows.h"

#include "base/memory.h"

Windows windows_offline(int length, int stride) {
    int outputs = length / stride, overlap = outputs * 9 / 50; // 28 of the baseline's 156
    return (Windows){length, stride, outputs - overlap, overlap, .live = false};
}

Windows windows_live(int length, int stride, int look_ahead) {
    look_ahead = MIN(look_ahead, length / stride - 1);
    int step = 1 + look_ahead / 3;
    return (Windows){length, stride, step, look_ahead + 1 - step, .live = true};
}

Windows windows_of_patches(int length, int stride, int count, bool fills) {
    return (Windows){length, stride, fills ? count : 1, .patches = true, .fills = fills};
}

Windows windows_of_chunks(int length, int stride) {
    return (Windows){length, stride, .chunks = true};
}

int windows_span(const Windows *windows) {
    return windows->length + (windows->patches ? (windows->step - 1) * windows->stride : 0);
}

int windows_rows(const Windows *windows) {
    return windows->patches ? windows->step : windows->length / windows->stride;
}

int64_t windows_due(const Windows *windows) {
    if (windows->chunks)
        return windows->given + windows->length;
    if (windows->patches)
        return windows->given * windows->stride + windows_span(windows);
    // Offline, one more output frame shows that this window is not the last.
    return (windows->given + windows->step + windows->overlap + !windows->live) * windows->stride;
}

// The window whose output ends before the clip's frame `reach`, with input up to `available`.
static Window window_up_to(const Windows *windows, int64_t reach, int64_t available) {
    if (windows->patches) {
        const int rows = (int)(reach - windows->given);
        int64_t start = windows->given * windows->stride;
        if (!windows->fills)
            start = MAX(0, available - windows->length);
        return rows ? (Window){start, (int)(available - start), rows, .end = rows} : (Window){0};
    }
    int64_t start = MAX(0, reach - windows->length / windows->stride);
    return (Window){
        .start = start * windows->stride,
        .frames = (int)MIN(windows->length, available - start * windows->stride),
        .rows = (int)(reach - start),
        .first = (int)(windows->given - start),
        .end = (int)(reach - start),
        .fade = windows->given && !windows->live ? windows->overlap : 0,
    };
}

Window windows_chunk(Windows *windows, int64_t end) {
    Window chunk = {windows->given, .frames = (int)(end - windows->given)};
    windows->given = end;
    return chunk;
}

Window windows_next(Windows *windows) {
    if (windows->chunks)
        return windows_chunk(windows, windows_due(windows));
    int64_t reach = windows->given + windows->step + windows->overlap;
    Window window = window_up_to(windows, reach, windows_due(windows));
    window.end -= windows->overlap;
    window.held = windows->live ? 0 : windows->overlap;
    windows->given += windows->step;
    return window;
}

Window windows_last(Windows *windows, int64_t frames) {
    if (windows->chunks) {
        Window chunk = windows_chunk(windows, frames);
        chunk.ends_chunks = true;
        windows->given = 0;
        return chunk;
    }
    int64_t total = windows->patches
                        ? 1 + CEIL_DIV(MAX(frames - windows->length, 0), windows->stride)
                        : MAX(1, frames / windows->stride);
    Window window = window_up_to(windows, total, frames);
    window.is_clip = windows->given == 0;
    windows->given = 0;
    return window;
}
