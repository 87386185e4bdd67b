#include "import/dtype.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

size_t stored_size(StoredType type) {
    static const unsigned char sizes[] = {4, 8, 2, 2, 1, 1, 2, 4, 8};
    return sizes[type];
}

static float from_half(unsigned half) {
    int exponent = (int)(half >> 10 & 31), fraction = (int)(half & 1023);
    float magnitude = exponent == 31 ? INFINITY
                                     : ldexpf((float)(exponent ? fraction + 1024 : fraction),
                                              MAX(exponent, 1) - 25);
    return half >> 15 ? -magnitude : magnitude;
}

static float to_float(StoredType type, const void *bytes) {
    union {
        uint64_t bits;
        float single;
        double wide;
    } value = {0};
    memcpy(&value, bytes, stored_size(type));
    switch (type) {
    case STORED_F64:
        return (float)value.wide;
    case STORED_F16:
        return from_half((unsigned)value.bits);
    case STORED_BF16:
        value.bits <<= 16;
        return value.single;
    case STORED_I8:
        return (int8_t)value.bits;
    case STORED_U8:
        return (uint8_t)value.bits;
    case STORED_I16:
        return (int16_t)value.bits;
    case STORED_I32:
        return (float)(int32_t)value.bits;
    case STORED_I64:
        return (float)(int64_t)value.bits;
    default:
        return value.single;
    }
}

void stored_to_floats(StoredType type, const void *bytes, size_t count, float *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = to_float(type, (const char *)bytes + i * stored_size(type));
}
