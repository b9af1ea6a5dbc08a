/* Seeds and pins rand() in an unmodified program. It is linked in, and weak so that a program's own wins. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

__attribute__((weak)) void srand(unsigned seed) {
    const char *given = getenv("PTYGRADE_SEED");
    /* Only a seed from the clock is replaced, so a program with a fixed seed, or none, stays fixed. */
    if (given && (unsigned)time(NULL) - seed < 60) seed = (unsigned)strtoll(given, NULL, 10);
    ((void (*)(unsigned))dlsym(RTLD_NEXT, "srand"))(seed);
}

__attribute__((weak)) int rand(void) {
    static int (*original)(void);
    static int pinned = -1;
    if (!original) {
        const char *draw = getenv("PTYGRADE_DRAW");
        long long low, high, value;
        original = (int (*)(void))dlsym(RTLD_NEXT, "rand");
        if (draw && sscanf(draw, "%lld %lld %lld", &low, &high, &value) == 3) {
            static const char note[] = "\033]7770;{\"draw\":{}}\007";
            long long size = high - low + 1, position = ((value - low) % size + size) % size;
            long long share = (RAND_MAX + 1LL) / size;
            /* In the right share for scaling, with the right remainder for `% size`, and where there is
               room, for a modulus that is off by one. */
            long long step = size > 1 && size < 150 ? (size - 1) * size * (size + 1) : size;
            pinned = (int)((position * share + share / 2) / step * step + position);
            if (write(2, note, sizeof note - 1) < 0) pinned = -1;
        }
    }
    return pinned < 0 ? original() : pinned;
}
