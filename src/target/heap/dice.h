/*
 * The chances of sampling. Sample points lie among a thread's allocated bytes at exponential
 * distances, so a block holds one with the chance 1 - exp(-size / rate), whatever came before it.
 */
#pragma once

#include "target/heap/system.h"

struct dice {
    uint64_t gap; /* the bytes before the next point; always 0 without sampling */
    uint64_t seed;
};

struct weight {
    int64_t bytes;
    uint32_t count;
};

void dice_draw_gap(struct dice *dice, uint64_t rate);

/* What a chosen block stands for. It is rounded at random, so sums have no bias. */
struct weight dice_weigh(struct dice *dice, uint64_t rate, size_t size);
