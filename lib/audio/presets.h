// The front ends that have a name.
#pragma once

#include "stream/frontend.h"

#define PRESET_CHOICES "dcase|dacrnn|yamnet|gpvad|efficientat"
enum { PRESET_DCASE, PRESET_DACRNN, PRESET_YAMNET, PRESET_GPVAD, PRESET_EFFICIENTAT };

FrontEnd frontend_preset(int preset);
