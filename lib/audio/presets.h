// The front ends that have a name.
#pragma once

#include "stream/frontend.h"
