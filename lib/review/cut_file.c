#include "review/cut_file.h"

#include <sndfile.h>

#include "base/file.h"

// The bits per sample that lose nothing of an integer recording: 16 or 24; 0 for floats, which
// hold peaks above full scale.
static int choose_bits(const Excerpt *excerpt) {
    int bits = 16;
    for (int i = 0; i < excerpt->count; i++) {
        const float value = excerpt->samples[i] * 0x1p15f;
        if (value < -0x1p15f || value >= 0x1p15f)
            return 0;
        if (value != (float)(int)value)
            bits = 24;
    }
    return bits;
}

static bool encode_wave(int fd, const Excerpt *excerpt, const char *path, Error *err) {
    const int bits = choose_bits(excerpt);
    const int coding = bits == 16 ? SF_FORMAT_PCM_16 : bits ? SF_FORMAT_PCM_24 : SF_FORMAT_FLOAT;
    SF_INFO info = {.samplerate = excerpt->rate, .channels = 1, .format = SF_FORMAT_WAV | coding};
    SNDFILE *file = sf_open_fd(fd, SFM_WRITE, &info, false);
    if (!file)
        return FAIL_ERRNO(err, path);
    // With clipping on, libsndfile scales by a power of two, as it does when it reads.
    sf_command(file, SFC_SET_CLIPPING, NULL, SF_TRUE);
    bool ok = sf_write_float(file, excerpt->samples, excerpt->count) == excerpt->count;
    if (!ok)
        error_set(err, "%s: %s", path, sf_strerror(file));
    if (sf_close(file) != 0 && ok)
        return FAIL_ERRNO(err, path);
    return ok;
}

bool cut_file_write(char *path, const Excerpt *excerpt, Error *err) {
    OutputFile file = {0};
    if (!make_parents(path, err) || !output_open(&file, path, err))
        return false;
    bool ok = encode_wave(fileno(file.stream), excerpt, path, err) && output_commit(&file, err);
    output_discard(&file);
    return ok;
}
