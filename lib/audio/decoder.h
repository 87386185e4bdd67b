// Audio in any format that libsndfile reads, as mono floats, read whole or with the reason why not.
// Messages leave the file's name to the caller.
#pragma once

#include "audio/bytes.h"

enum { MIN_AUDIO_RATE = 1000, MAX_AUDIO_RATE = 768000, MAX_CHANNELS = 256 };

#define RAW_CHOICES "s16|f32|s24|s32"
enum { RAW_NONE = -1, RAW_S16, RAW_F32, RAW_S24, RAW_S32 };

typedef struct {
    int raw; // RAW_*: little-endian samples with no header
    int raw_rate, raw_channels;
    int channel; // counted from 1; 0 is the mean of all
    bool live;   // refuse formats that would have to wait for the end of a pipe
} DecodeSettings;

typedef struct Decoder Decoder;

// Takes `bytes` over, also on failure. Only one thread may open decoders.
Decoder *decoder_open(Bytes *bytes, const DecodeSettings *settings, Error *err);
void decoder_close(Decoder *decoder);

int decoder_rate(const Decoder *decoder);
// A bound on the samples to come, or INT64_MAX. If there is one, any thread may read them.
int64_t decoder_bound(const Decoder *decoder);
// Whether the input is so far ahead that reading on will not have to wait.
bool decoder_has_backlog(const Decoder *decoder);

// Returns the count of samples at *samples, at most `wanted`, which are valid until the next call;
// 0 at the end; -1 if the input is cut or damaged from here on.
int decoder_read(Decoder *decoder, int wanted, const float **samples, Error *err);
