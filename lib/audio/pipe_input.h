// Feeds an extractor from a pipe that may deliver audio as it is recorded. If it does, or is live,
// frames go out before each wait for more, along with what a Monitor finds.
#pragma once

#include "audio/extractor.h"
#include "audio/monitor.h"

// As extractor_decode, but the caller keeps `decoder`. With `reports_end`, even a source that is
// faster than real time is said to have ended.
bool extract_from_pipe(Extractor *extractor, const Record *start, Decoder *decoder,
                       const char *path, const MonitorSettings *settings, bool reports_end,
                       Error *err);
