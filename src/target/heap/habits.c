#include "target/heap/habits.h"

#include <string.h>

#define HEAD_SLOTS (sizeof(struct habit) / sizeof(struct evidence_slot))
/* Deep stacks would crowd out the others, and gain least. */
#define MOST_SLOTS 64

void habits_forget(struct habits *habits)
{
    memset(habits, 0, offsetof(struct habits, store));
}

static __attribute__((noinline)) uint16_t add(struct habits *habits, const struct known_frame *leaf,
                                              const struct evidence_slot *slots)
{
    if (2 * HEAD_SLOTS + habits->used + leaf->slot_end > HABIT_STORE_SLOTS)
        habits_forget(habits);
    uint16_t index = HEAD_SLOTS + habits->used;
    habits->used += HEAD_SLOTS + leaf->slot_end;
    struct habit *habit = habit_at(habits, index);
    habit->leaf = *leaf;
    memcpy(habit->slots, slots, leaf->slot_end * sizeof *slots);
    return habits->by_site[leaf->node % HABIT_SITES] = index;
}

void habits_learn(struct habits *habits, struct habit_guess *guess, const struct known_frame *leaf,
                  const struct evidence_slot *slots)
{
    struct habit_guess learnt = {0, (uint16_t)leaf->node};
    if (guess->site == learnt.site && leaf->slot_end <= MOST_SLOTS) {
        learnt.habit = habits->by_site[leaf->node % HABIT_SITES];
        const struct known_frame *kept = &habit_at(habits, learnt.habit)->leaf;
        if (kept->node != leaf->node || !known_frame_is_at(kept, leaf->at) ||
            learnt.habit == guess->habit)
            learnt.habit = add(habits, leaf, slots);
    } else {
        /* One exception does not end a habit. */
        learnt.habit = guess->habit;
    }
    *guess = learnt;
}
