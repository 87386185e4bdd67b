#include "post/numbers.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { DIGITS = 9 }; // always enough for a float

static const double TENS[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                              1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                              1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static double power_of_ten(int exponent) {
    return exponent >= 0 && exponent <= 22 ? TENS[exponent] : pow(10, exponent);
}

// Exactly `count` digits, with zeros in front.
static char *put_digits(char *to, uint64_t number, int count) {
    for (int i = count - 1; i >= 0; i--, number /= 10)
        to[i] = (char)('0' + number % 10);
    return to + count;
}

// The digits of a positive float, as an integer of DIGITS digits that ends in as many zeros as
// can be; *exponent is that of the first digit.
static uint32_t shortest_digits(float value, int *exponent) {
    uint32_t bits;
    float below;
    memcpy(&bits, &value, sizeof bits);
    bits--;
    memcpy(&below, &bits, sizeof below);
    int binary_exponent = bits >> 23 ? (int)(bits >> 23) - 127 : ilogbf(value);
    *exponent = (binary_exponent * 1233 + 64 * 4096) / 4096 - 64; // log10(2) is about 1233 / 4096
    double scale = power_of_ten(DIGITS - 1 - *exponent);
    if (value * scale >= TENS[DIGITS] - 0.5)
        scale = power_of_ten(DIGITS - 1 - ++*exponent);
    double scaled = value * scale, room = ((double)value - below) * scale * 0.4999;
    uint32_t best = (uint32_t)(scaled + 0.5);
    for (uint32_t unit = 10; unit < TENS[DIGITS]; unit *= 10) {
        uint32_t rounded = ((uint32_t)scaled + unit / 2) / unit * unit;
        if (fabs(rounded - scaled) >= room)
            break;
        best = rounded;
    }
    if (best < TENS[DIGITS])
        return best;
    ++*exponent;
    return best / 10;
}

char *put_float(char *to, float value) {
    if (signbit(value))
        *to++ = '-';
    if (value == 0) {
        *to = '0';
        return to + 1;
    }
    int exponent, count = DIGITS;
    char digits[2 * DIGITS] = {0}; // copies have a fixed size, and may run past the number's end
    put_digits(digits, shortest_digits(fabsf(value), &exponent), DIGITS);
    while (digits[count - 1] == '0')
        count--;
    if (exponent < 0 && exponent >= -4) {
        memset(to, '0', 5);
        to[1] = '.';
        memcpy(to + 1 - exponent, digits, DIGITS);
        return to + 1 - exponent + count;
    }
    bool scientific = exponent < 0 || exponent >= DIGITS;
    int whole = scientific ? 1 : exponent + 1;
    memcpy(to, digits, DIGITS);
    to[whole] = '.';
    memcpy(to + whole + 1, digits + whole, DIGITS);
    to += count > whole ? count + 1 : whole;
    if (!scientific)
        return to;
    *to++ = 'e';
    *to++ = exponent < 0 ? '-' : '+';
    return put_digits(to, abs(exponent), 2);
}

char *put_seconds(char *to, double seconds, int decimals) {
    uint64_t units = (uint64_t)llrint(seconds * TENS[decimals]), unit = (uint64_t)TENS[decimals];
    int whole = 1;
    while ((double)units >= TENS[whole + decimals])
        whole++;
    to = put_digits(to, units / unit, whole);
    *to = '.';
    return put_digits(to + 1, units % unit, decimals);
}

double floor_seconds(double seconds, int decimals) {
    return floor(seconds * TENS[decimals] + 1e-4) / TENS[decimals];
}
