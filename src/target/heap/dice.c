/* There is no libm here, so the two series are written out. */
#include "target/heap/dice.h"

#include "target/heap/processor.h"

#define LN_2 0.6931471805599453
/* Above so many times the rate, a block is chosen for certain, as far as a double can tell. */
#define CERTAIN 40

/* SplitMix64, cut to the 53 bits that a double holds. */
static int64_t roll(struct dice *dice)
{
    uint64_t bits = dice->seed += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
    return (int64_t)((bits ^ bits >> 31) >> 11);
}

static int64_t round_at_random(struct dice *dice, double value)
{
    return (int64_t)(value + (double)roll(dice) * 0x1p-53);
}

/* Neither of the next two may be merged into its caller, which changes the mode around it. */
static __attribute__((noinline)) uint64_t exponential(struct dice *dice, int64_t mean)
{
    int64_t bits = roll(dice) | 1;
    int top = 63 - __builtin_clzl(bits);
    double mantissa = (double)bits / (double)((int64_t)1 << top);
    double ratio = (mantissa - 1) / (mantissa + 1), sum = 0;
    for (int odd = 17; odd > 0; odd -= 2)
        sum = sum * ratio * ratio + 1.0 / odd;
    return (int64_t)(((53 - top) * LN_2 - 2 * ratio * sum) * (double)mean);
}

static __attribute__((noinline)) struct weight weigh(struct dice *dice, int64_t rate, int64_t size)
{
    double x = (double)(size ?: 1) / (double)rate, chance = 0;
    int halvings = 0;
    while (x > 0.0625) {
        x /= 2;
        halvings++;
    }
    for (int term = 7; term > 0; term--)
        chance = x / term * (1 - chance);
    while (halvings--)
        chance *= 2 - chance;
    return (struct weight){round_at_random(dice, (double)size / chance),
                           (uint32_t)round_at_random(dice, 1 / chance)};
}

/* The program's rounding and traps must not act on our arithmetic, nor that on its flags. */
void dice_draw_gap(struct dice *dice, uint64_t rate)
{
    float_mode mode = swap_float_mode(USUAL_FLOAT_MODE);
    dice->gap = exponential(dice, (int64_t)rate);
    swap_float_mode(mode);
}

struct weight dice_weigh(struct dice *dice, uint64_t rate, size_t size)
{
    if (size > CERTAIN * rate)
        return (struct weight){(int64_t)size, 1};
    float_mode mode = swap_float_mode(USUAL_FLOAT_MODE);
    struct weight weight = weigh(dice, (int64_t)rate, (int64_t)size);
    swap_float_mode(mode);
    return weight;
}
