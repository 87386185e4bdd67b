// The former names, until lib/train uses the present ones.
#pragma once
#include "evaluate/evaluation.h"
#define Evidence ClipStatistics
#define evidence_free statistics_free
#define assess_posteriors evaluate_posteriors
