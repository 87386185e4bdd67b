// Picks post-processing settings from those that a stream's header offers.
#pragma once

#include "stream/record.h"

// Each returns one ClassSettings per class, which the caller frees.
// No smoothing, and the decisions that suit the scores as they are.
ClassSettings *settings_as_they_are(const Header *header, Error *err);
// A NULL name is the default profile.
ClassSettings *settings_of_profile(const Header *header, const char *name, Error *err);
// No smoothing, and decisions that settle_decisions fills in unless they are set before.
ClassSettings *settings_undecided(const Header *header, Error *err);

// Gives each undecided class the decision of the profile whose smoothing is most like its own.
void settle_decisions(const Header *header, ClassSettings *settings);
