/* Seeds and pins rand() in an unmodified program. It is linked in, and weak so that a program's own wins. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((weak)) void srand(unsigned seed) {
    const char *given = getenv("PTYGRADE_SEED");
    /* Only a seed from the clock is replaced, so a program with a fixed seed, or none, stays fixed. */
    if (given && (unsigned)time(NULL) - seed < 60) seed = (unsigned)strtoll(given, NULL, 10);
    ((void (*)(unsigned))dlsym(RTLD_NEXT, "srand"))(seed);
}

/* What rand() must return for the pinned number to come out, or -1 without a pin. */
static int pinned_value(void) {
    const char *draw = getenv("PTYGRADE_DRAW");
    long long low, high, value, size, position, share, step;
    if (!draw || sscanf(draw, "%lld %lld %lld", &low, &high, &value) != 3) return -1;
    size = high - low + 1;
    position = value < low ? size - 1 : value - low;
    share = (RAND_MAX + 1LL) / size;
    /* The right remainder for `% size`, and where there is room, for a modulus that is off by one. */
    step = size > 1 && size < 150 ? (size - 1) * size * (size + 1) : size;
    if (getenv("PTYGRADE_EDGE") && step > size) {
        /* The first or the last of each of those remainders, near an end of the scale. */
        return (int)(position ? (RAND_MAX - share / 1000) / step * step - 1 : (share / 1000 / step + 1) * step);
    }
    /* In the right share for scaling, too. */
    return (int)((position % size * share + share / 2) / step * step + position);
}

static int report(const char *note) {
    return dprintf(2, "\033]7770;%s\007", note) > 0;
}

__attribute__((weak)) int rand(void) {
    static int (*original)(void);
    static int pinned, draws;
    if (!original) {
        original = (int (*)(void))dlsym(RTLD_NEXT, "rand");
        pinned = pinned_value();
        if (pinned >= 0 && !report("{\"draw\":{}}")) pinned = -1;
    }
    /* A program that draws this often is waiting for another number, which a pin would never give it. */
    if (pinned >= 0 && ++draws == 5000 && report("\"unpinned\"")) pinned = -1;
    return pinned < 0 ? original() : pinned;
}
