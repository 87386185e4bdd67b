// The adapter around libsndfile. Samples must be finite, and within the bound that it gave.
#include "fuzz.h"

#include <math.h>
#include <stdlib.h>

#include "audio/decoder.h"

// libsndfile leaks libvorbis's state when it refuses an Ogg header.
const char *lsan_suppressions(void) __asm__("__lsan_default_suppressions");
const char *lsan_suppressions(void) {
    return "leak:libvorbis\nleak:libogg\n";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error err;
    Bytes bytes;
    setenv("PATH", "/nowhere", true); // ffmpeg is not the subject
    require(bytes_open(&bytes, as_file(data, size), &err));
    Decoder *decoder = decoder_open(&bytes, &(DecodeSettings){.raw = RAW_NONE}, &err);
    int64_t bound = decoder ? decoder_bound(decoder) : 0, total = 0;
    const float *samples;
    for (int count;
         decoder && total < 1 << 18 && (count = decoder_read(decoder, 4096, &samples, &err)) > 0;) {
        require((total += count) <= bound);
        for (int i = 0; i < count; i++)
            require(isfinite(samples[i]));
    }
    decoder_close(decoder);
    return 0;
}
