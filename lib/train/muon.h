// Muon (Jordan et al., 2024): a weight matrix moves along its momentum with all singular values
// set to about 1, so that rare directions are learnt as fast as common ones.
#pragma once

// Adds `gradient` [rows][columns] to `momentum`, and replaces it with the direction to move
// against, whose values are about as large as Adam's. `scratch` holds three such matrices.
void muon_direction(float *gradient, float *momentum, int rows, int columns, float *scratch);
