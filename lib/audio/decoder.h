// Audio in any format that libsndfile or ffmpeg reads, as mono floats of full scale 1, read whole
// or with the reason why not. Messages leave the file's name to the caller.
//
//     Decoder *decoder = decoder_open_path("a.flac", 0, err);
//     if (decoder && decoder_seek(decoder, 60 * decoder_rate(decoder), err))
//         while ((count = decoder_read(decoder, 4096, &samples, err)) > 0)
//             use(samples, count);
//     decoder_close(decoder);
#pragma once

#include "audio/ffmpeg.h"

enum { MIN_AUDIO_RATE = 1000, MAX_AUDIO_RATE = 768000, MAX_CHANNELS = 256 };

#define RAW_CHOICES "s16|f32|s24|s32"
enum { RAW_NONE = -1, RAW_S16, RAW_F32, RAW_S24, RAW_S32 };

typedef struct {
    int raw; // RAW_*: little-endian samples with no header
    int raw_rate, raw_channels;
    int channel;       // counted from 1; 0 is the mean of all
    bool live;         // refuse formats that would have to wait for the end of a pipe
    bool may_be_paced; // stop looking ahead in a pipe that proves to keep to real time
} DecodeSettings;

typedef struct Decoder Decoder;

// Takes `bytes` over, also on failure. Only one thread may open decoders.
Decoder *decoder_open(Bytes *bytes, const DecodeSettings *settings, Error *err);
// The same for a file with a header, or "-". `channel` is as in DecodeSettings.
Decoder *decoder_open_path(const char *path, int channel, Error *err);
// ffmpeg takes longer to start than to decode a clip. This starts it ahead of time, if `path` is a
// file that needs it. Give it to decoder_open_started, which takes it over, or to ffmpeg_stop.
void decoder_start_ffmpeg(const char *path, Ffmpeg *ffmpeg);
Decoder *decoder_open_started(Bytes *bytes, Ffmpeg *ffmpeg, const DecodeSettings *settings,
                              Error *err);
void decoder_close(Decoder *decoder);

int decoder_rate(const Decoder *decoder);
// A bound on the samples to come, or INT64_MAX. If there is one, any thread may read them.
int64_t decoder_bound(const Decoder *decoder);
// Whether a pipe has proved to keep to about real time.
bool decoder_is_paced(const Decoder *decoder);
// Whether samples are given as they come: the input is live or paced.
bool decoder_is_prompt(const Decoder *decoder);
// Whether no header says how long the input is.
bool decoder_is_endless(const Decoder *decoder);
// decoder_read calls `on_wait` before it waits for a pipe, and several times a second meanwhile.
void decoder_on_wait(Decoder *decoder, void (*on_wait)(void *context), void *context);

// Returns the count of samples at *samples, at most `wanted`, which are valid until the next call;
// 0 at the end; -1 if the input is cut or damaged from here on.
int decoder_read(Decoder *decoder, int wanted, const float **samples, Error *err);
// Forwards only: the next read starts at `sample`, or gives 0 if that is past the end. Lossless
// files jump there; others are decoded up to it.
bool decoder_seek(Decoder *decoder, int64_t sample, Error *err);
// After the end: a harmless fault of the file that is worth a warning, or NULL.
const char *decoder_quirk(const Decoder *decoder);
