// Within lib/labels: what the readers of all formats share. They find rows, and this decides which
// clip a row belongs to, whether it counts, and under which class.
#pragma once

#include "labels/class_map.h"
#include "labels/columns.h"
#include "labels/lines.h"

typedef struct {
    Labels *labels;
    LabelKind kind;
    NamedColumns named;
    double min_confidence;
    bool has_min_confidence; // from the options
    const char *default_label;
    ClassMap map;    // without a path if there is none
    Names clip_keys; // the clips' names in NFC, in the order of labels->clips
    Mentions stems;  // in a folder, the clips without their extensions
    int unmapped;    // rows that the map left out

    // The file that is being read.
    Place place;
    const char *own_clip; // the clip that it is named after
    int folder_length;    // of the folders at the start of own_clip, with the last slash
    bool is_one_of_many;  // a numbered Raven table: its clip may have others
    bool names_a_clip;
    bool has_choices; // of Label Studio
    int last_clip;    // that of the row before, or -1
} LabelReader;

// Starts `labels` from scratch. Free the reader even after a failure.
bool reader_start(LabelReader *reader, Labels *labels, const char *path, LabelKind kind,
                  const LabelOptions *options, Error *err);
void reader_report_left_out(const LabelReader *reader);
void reader_free(LabelReader *reader);

// The index of the clip `name`, or for NULL of the file's own clip; -1 on failure.
int reader_clip(LabelReader *reader, const char *name, Error *err);
// Adds the event unless it is to be left out. With `is_soft`, its confidence is an annotator's
// doubt, and not the score of an event that a detector has decided on.
bool reader_add(LabelReader *reader, Event event, const char *class, EventDetails details,
                bool is_soft, Error *err);

// Puts "PATH:LINE: " before the message. Returns false.
bool reader_blame(const LabelReader *reader, Error *err);
#define FAIL_ROW(reader, err, ...) (error_set(err, __VA_ARGS__), reader_blame(reader, err), false)

// The formats. Each takes `lines` from their start.
bool read_label_table(LabelReader *reader, Lines *lines, Error *err);
bool read_label_json(LabelReader *reader, Lines *lines, Error *err);
// A cell of Label Studio's CSV, with its clip's regions as JSON.
bool read_studio_cell(LabelReader *reader, int clip, const char *cell, Error *err);
// The index of the clip that Label Studio calls `address`; -1 on failure.
int reader_studio_clip(LabelReader *reader, const char *address, Error *err);
// One file in any format. `name` is its path below the folder of labels, or its base name.
bool read_label_file(LabelReader *reader, const char *path, const char *name, Error *err);
bool read_label_folder(LabelReader *reader, Error *err);
