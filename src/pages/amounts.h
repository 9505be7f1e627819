/* The metrics of the `pages` profile, before they are rounded. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* In the order of the profile's row in profile/metric.c. */
enum amount {
    AMOUNT_PSS,
    AMOUNT_VM,
    AMOUNT_RSS,
    AMOUNT_USS,
    AMOUNT_SWAP,
    AMOUNT_SWAP_PSS,
    AMOUNT_MAPPED,
    AMOUNT_SOLE_MAPPED,
    AMOUNT_EFFECTIVE_MAPPED,
    AMOUNT_WRITTEN,
    AMOUNT_EXCLUSIVE,
    AMOUNT_HUGETLB,
    AMOUNT_COUNT,
};

/* A set of them is a mask of these. */
#define AMOUNT_BIT(amount) (1U << (amount))
#define ALL_AMOUNTS (AMOUNT_BIT(AMOUNT_COUNT) - 1)

/* Bytes, or what one byte counts for. NAN stands for unknown, which sums then keep. */
struct amounts {
    double of[AMOUNT_COUNT];
};

static inline void amounts_add(struct amounts *sum, const struct amounts *part, double times)
{
    for (size_t i = 0; i < AMOUNT_COUNT; i++)
        sum->of[i] += part->of[i] * times;
}

static inline bool amounts_any(const struct amounts *amounts, unsigned set)
{
    for (size_t i = 0; i < AMOUNT_COUNT; i++)
        if (set & AMOUNT_BIT(i) && amounts->of[i] != 0)
            return true;
    return false;
}
