/*
 * Most programs allocate in loops, so the site before and the stack pointer mostly tell which stack
 * this is. A thread keeps the evidence for stacks that keep coming, and tries that before any walk.
 */
#pragma once

#include "target/heap/evidence.h"

#define HABIT_GUESSES 1024
#define HABIT_SITES 512
#define HABIT_STORE_SLOTS 8192

struct habit {
    struct known_frame leaf;
    struct evidence_slot slots[];
};

struct habits {
    /* A habit is named by its index in `store`; 0 is none. */
    struct habit_guess {
        uint16_t habit;
        uint16_t site; /* the low bits of the site that came last time */
    } guesses[HABIT_GUESSES];
    uint16_t by_site[HABIT_SITES];
    uint32_t used;
    struct evidence_slot store[HABIT_STORE_SLOTS];
};

HOT struct habit *habit_at(struct habits *habits, uint32_t habit)
{
    return (struct habit *)&habits->store[habit];
}

HOT struct habit_guess *habits_guess(struct habits *habits, struct registers at, uint32_t last_site)
{
    return &habits->guesses[scramble(at.sp * 31 + at.pc + ((uint64_t)last_site << 12)) %
                            HABIT_GUESSES];
}

/* The site of the guess if it is right; else 0. Habit 0 is all zeros, and never is. */
HOT uint32_t habits_try(struct habits *habits, const struct habit_guess *guess, struct registers at)
{
    const struct habit *habit = habit_at(habits, guess->habit);
    return known_frame_is_at(&habit->leaf, at) &&
                   !evidence_against(habit->slots, habit->leaf.slot_end)
               ? habit->leaf.node
               : 0;
}

/* After a wrong guess, with what the walk found. */
void habits_learn(struct habits *habits, struct habit_guess *guess, const struct known_frame *leaf,
                  const struct evidence_slot *slots);

void habits_forget(struct habits *habits);
