// Cuts a clip of any length into the windows that a network sees, as its frames arrive.
//
// Offline, windows overlap and are cross-faded, and the last one is moved back to end with the
// clip. Live, each window ends at the newest frame and gives only a few frames near its end.
// A tagger's window here is a run of its patches, each of which gives one frame.
// A causal model's is a chunk: the frames that follow the chunk before, and only their place is
// given.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t start;    // in input frames, a multiple of the stride
    int frames, rows; // input and output frames
    // In this window's output frames: first .. end - 1 go out now, and the `fade` first of them
    // are blended with those that the window before held back. `held` more follow `end`.
    int first, end, fade, held;
    bool is_clip;     // it is all of a clip
    bool ends_chunks; // the last chunk of a clip, which may have no frames
} Window;

typedef struct {
    int length, stride; // in input frames
    int step, overlap;  // in output frames; live, `overlap` is the least look-ahead
    bool live;
    bool patches, fills; // `step` patches make a run; the last patch is filled up, or moved back
    bool chunks;         // then `given` counts input frames
    int64_t given;       // output frames of this clip that earlier windows give
} Windows;

Windows windows_offline(int length, int stride);
// No output frame waits for more than `look_ahead` later ones.
Windows windows_live(int length, int stride, int look_ahead);

Windows windows_of_patches(int length, int stride, int count, bool fills);
Windows windows_of_chunks(int length, int stride);

// The most input and output frames of a window.
int windows_span(const Windows *windows);
int windows_rows(const Windows *windows);
// The count of the clip's input frames at which the next window is due.
int64_t windows_due(const Windows *windows);
Window windows_next(Windows *windows);
// The next chunk, cut short at the clip's frame `end`.
Window windows_chunk(Windows *windows, int64_t end);
// For a clip that ended after `frames` frames, fewer than were due. Starts the next clip.
Window windows_last(Windows *windows, int64_t frames);
