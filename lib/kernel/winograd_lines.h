// Winograd's transforms along one line of a tile, for *.simd.c files.
#pragma once

#include <stdbool.h>

#include "kernel/vector.h"

// The interpolation points are 0, +-P, +-Q and infinity. With P Q = 1 the transforms are as cheap
// as with the usual 1 and 2, and lose fewer bits.
#define P (2.0f / 3)
#define Q 1.5f
// The Lagrange denominators of +-P and +-Q, inverted.
#define P_WEIGHT (1 / (2 * P * P * (P * P - Q * Q)))
#define Q_WEIGHT (1 / (2 * Q * Q * (Q * Q - P * P)))

// Each writes its results `step` apart, so two rounds transpose a tile twice.

INLINE void input_1d(const Vec d[6], Vec *out, const int step) {
    Vec p_even = d[4] - Q * Q * d[2], p_odd = d[3] - Q * Q * d[1];
    Vec q_even = d[4] - P * P * d[2], q_odd = d[3] - P * P * d[1];
    out[0] = d[0] + p_even - P * P * d[2];
    out[step] = p_even + P * p_odd;
    out[2 * step] = p_even - P * p_odd;
    out[3 * step] = q_even + Q * q_odd;
    out[4 * step] = q_even - Q * q_odd;
    out[5 * step] = d[1] + d[5] - (P * P + Q * Q) * d[3];
}

INLINE void output_1d(const Vec m[6], Vec *out, const int step) {
    Vec p_sum = m[1] + m[2], p_difference = m[1] - m[2];
    Vec q_sum = m[3] + m[4], q_difference = m[3] - m[4];
    out[0] = m[0] + p_sum + q_sum;
    out[step] = P * p_difference + Q * q_difference;
    out[2 * step] = P * P * p_sum + Q * Q * q_sum;
    out[3 * step] = m[5] + P * P * P * p_difference + Q * Q * Q * q_difference;
}

INLINE void output_gradient_1d(const Vec y[4], Vec *out, const int step) {
    Vec p_even = y[0] + P * P * y[2], p_odd = y[1] + P * P * y[3];
    Vec q_even = y[0] + Q * Q * y[2], q_odd = y[1] + Q * Q * y[3];
    out[0] = y[0];
    out[step] = p_even + P * p_odd;
    out[2 * step] = p_even - P * p_odd;
    out[3 * step] = q_even + Q * q_odd;
    out[4 * step] = q_even - Q * q_odd;
    out[5 * step] = y[3];
}

INLINE void filter_1d(const Vec g[3], Vec *out, const int step) {
    Vec p_even = P_WEIGHT * (g[0] + P * P * g[2]), q_even = Q_WEIGHT * (g[0] + Q * Q * g[2]);
    out[0] = g[0];
    out[step] = p_even + P_WEIGHT * P * g[1];
    out[2 * step] = p_even - P_WEIGHT * P * g[1];
    out[3 * step] = q_even + Q_WEIGHT * Q * g[1];
    out[4 * step] = q_even - Q_WEIGHT * Q * g[1];
    out[5 * step] = g[2];
}

INLINE void filter_gradient_1d(const Vec u[6], Vec *out, const int step) {
    Vec p_sum = P_WEIGHT * (u[1] + u[2]), q_sum = Q_WEIGHT * (u[3] + u[4]);
    out[0] = u[0] + p_sum + q_sum;
    out[step] = P_WEIGHT * P * (u[1] - u[2]) + Q_WEIGHT * Q * (u[3] - u[4]);
    out[2 * step] = u[5] + P * P * p_sum + Q * Q * q_sum;
}

// The same across the bands, where a narrow image has only the tile's first two.

INLINE int across(bool narrow) {
    return narrow ? 3 : 6;
}

INLINE void two_to_three(Vec first, Vec second, Vec out[3]) {
    out[0] = first + second;
    out[1] = first;
    out[2] = second;
}

INLINE void input_across(const Vec d[6], Vec out[6], const bool narrow) {
    if (narrow)
        two_to_three(d[2], d[1], out);
    else
        input_1d(d, out, 1);
}

INLINE void output_across(const Vec m[6], Vec *out, const int step, const bool narrow) {
    if (narrow) {
        out[0] = m[0] + m[1];
        out[step] = m[0] + m[2];
    } else {
        output_1d(m, out, step);
    }
}

INLINE void output_gradient_across(const Vec y[4], Vec out[6], const bool narrow) {
    if (narrow)
        two_to_three(y[0], y[1], out);
    else
        output_gradient_1d(y, out, 1);
}

INLINE void filter_across(const Vec g[3], Vec *out, const bool narrow) {
    if (narrow) {
        out[0] = g[1];
        out[1] = g[2] - g[1];
        out[2] = g[0] - g[1];
    } else {
        filter_1d(g, out, 1);
    }
}

INLINE void filter_gradient_across(const Vec u[6], Vec *out, const int step, const bool narrow) {
    if (narrow) {
        out[0] = u[2];
        out[step] = u[0] - u[1] - u[2];
        out[2 * step] = u[1];
    } else {
        filter_gradient_1d(u, out, step);
    }
}
