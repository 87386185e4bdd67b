// Whether libsndfile has given all the audio of a section: it stops in silence at many faults.
#include "audio/section.h"

#include "base/memory.h"

int64_t section_promise(const Section *self) {
    if (self->frame_size)
        return self->container == CONTAINER_WAVE && !self->wave.placeholder
                   ? (self->wave.end - self->wave.start) / self->frame_size
                   : -1;
    if (self->container == CONTAINER_WAVE) // coded: the count may be a guess, and the size tells
        return -1;
    return self->info.frames < SF_COUNT_MAX ? self->info.frames : -1;
}

// Some recorders write whole files with headers that promise too much in one of these ways.
static const char *known_overstatement(Section *self, int64_t promised) {
    if (!self->frames)
        return NULL;
    if (self->container == CONTAINER_WAVE && wave_size_includes_header(&self->wave, self->position))
        return "its header counts itself as audio; read to the end of the file";
    if (self->container == CONTAINER_FLAC && promised == 2 * self->frames &&
        flac_ends_whole(&self->bytes, self->origin, self->position))
        return "its header gives twice its length; read to the end of the file";
    // Encoders pass on small gaps in their input's times. A gap of 0.1 s would move events.
    if (self->container == CONTAINER_OGG && promised - self->frames < self->info.samplerate / 10 &&
        self->position == self->end && ogg_is_intact(&self->bytes, self->origin, self->end))
        return "its page times skip a few milliseconds; read to the end of the file";
    return NULL;
}

static bool check_wave_end(Section *self, Error *err) {
    if (!ffmpeg_finish(&self->ffmpeg, err))
        return false;
    if (!self->frame_size && !self->wave.placeholder && self->wave.end > self->bytes.size &&
        !(self->quirk = known_overstatement(self, -1)))
        return FAIL(err, "is cut short");
    WaveSequel sequel = section_sequel(self);
    if (sequel == FOLLOWED_BY_WAVE)
        return FAIL(err, "a second WAV file follows the first; give them one by one");
    bool stopped_early = self->position + DECODER_SLACK < MIN(self->wave.end, self->bytes.size);
    return self->frame_size || (sequel == FOLLOWED_BY_NOTHING && !stopped_early) ||
           FAIL(err, "holds more audio than its header says; " WAY_OUT);
}

static bool check_ogg_end(Section *self, Error *err) {
    if (self->ogg.ending == OGG_CUT)
        return FAIL(err, "is cut short");
    if (self->ogg.ending == OGG_DAMAGED)
        return FAIL(err, "is damaged; " WAY_OUT);
    if (self->ogg.unflagged)
        self->quirk = "its last page is not marked as the last; read to the end of the file";
    return true;
}

// libsndfile bends the sizes in these headers to fit the file.
static bool check_other_end(Section *self, Error *err) {
    enum { TRAILING_NOTES = 1024 };
    if (!self->frames && has_unread_audio(&self->bytes, self->origin))
        return FAIL(err, "its header gives no length; " WAY_OUT);
    int64_t stated_end = container_stated_end(&self->bytes, self->origin);
    // Not every writer pads an odd size.
    if (self->frames < sphere_frames(&self->bytes, self->origin) ||
        stated_end > self->bytes.size + 1)
        return FAIL(err, "is cut short");
    if (stated_end >= 0 && self->bytes.size > stated_end + TRAILING_NOTES)
        return FAIL(err, "holds more than its header says; " WAY_OUT);
    return true;
}

bool section_check_end(Section *self, Error *err) {
    int64_t promised = section_promise(self);
    if (self->frames < promised && !(self->quirk = known_overstatement(self, promised)))
        return FAIL(err, "is cut short or damaged: its header promises %.3f s",
                    (double)promised / self->info.samplerate);
    // With no length to compare, libFLAC drops a partial last frame in silence.
    if (self->container == CONTAINER_FLAC && promised < 0 && self->frames &&
        !flac_ends_whole(&self->bytes, self->origin, self->position))
        return FAIL(err, "is cut short");
    switch (self->container) {
    case CONTAINER_WAVE:
        return check_wave_end(self, err);
    case CONTAINER_OGG:
        return check_ogg_end(self, err);
    case CONTAINER_FLAC:
    case CONTAINER_MPEG:
        return !has_unread_audio(&self->bytes, self->position) ||
               FAIL(err, "is damaged, or holds more than its header says; " WAY_OUT);
    default:
        if (self->frame_size)
            return self->position % self->frame_size == 0 || FAIL(err, "is cut within a sample");
        return check_other_end(self, err);
    }
}
