#pragma once
#include "evaluate/replay.h"
