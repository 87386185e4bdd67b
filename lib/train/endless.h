// A source of labelled scenes that is read once, on a thread of its own, a little ahead of its use.
#pragma once

#include "stream/reader.h"
#include "train/clip.h"

typedef struct Endless Endless;

// Where a run stands in such a source: at the scene that it will use next.
typedef struct {
    int64_t index; // -1 before the run has seen one
    uint64_t fingerprint;
} ScenePlace;

// Takes over `reader`, unless it fails. `first` is the clip start that was just read from it.
Endless *endless_create(StreamReader *reader, const Record *first, Error *err);
void endless_free(Endless *endless);

// Starts to read ahead, for takes of up to `count` scenes. Scenes before `place` are passed over,
// and the one at `place` must be the same as it was.
bool endless_start(Endless *endless, const Names *classes, int count, ScenePlace place, Error *err);
// Waits for `count` scenes, at most one more than a take. It gives up on an interrupt.
bool endless_await(Endless *endless, int count, Error *err);
// These are for scenes that were waited for.
const Clip *endless_scene(const Endless *endless, int i);
ScenePlace endless_place(const Endless *endless, int i);
void endless_drop(Endless *endless, int count);
