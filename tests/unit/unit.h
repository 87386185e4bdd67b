// cmocka with the headers it needs first, and the assertions that all unit tests share.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/error.h"

// Runs a call that reports through `err`, and shows its message if it fails.
#define assert_ok(call, err)                                                                       \
    do {                                                                                           \
        if (!(call)) {                                                                             \
            fail_msg("%s", (err).text);                                                            \
            __builtin_unreachable();                                                               \
        }                                                                                          \
    } while (0)

// The call must fail with a message that holds `cause`.
#define assert_refused(call, err, cause)                                                           \
    do {                                                                                           \
        assert_false(call);                                                                        \
        if (!strstr((err).text, (cause)))                                                          \
            fail_msg("\"%s\" lacks \"%s\"", (err).text, (cause));                                  \
    } while (0)
