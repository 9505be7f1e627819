#include "target/heap/step.h"

#include <string.h>

#include "unwind/arm64.h"
#include "unwind/generated.h"

#define TAIL (FARTHEST_SAVED_FP + sizeof(uintptr_t))
/* The largest frame that a frame pointer is believed for, where there is no unwind data. */
#define LARGEST_GUESSED_FRAME ((uintptr_t)1 << 20)

static bool readable_holds(struct readable *readable, uintptr_t address)
{
    if (readable->size && address - readable->start <= readable->size + FARTHEST_SAVED_FP)
        return true;
    uintptr_t page = address & -SMALLEST_PAGE;
    uintptr_t *known =
        &readable->pages[page / SMALLEST_PAGE % (sizeof readable->pages / sizeof page)];
    if (!page || address % sizeof address || (*known != page && !system_can_read(page)))
        return false;
    *known = page;
    if (page == readable->start + readable->size + TAIL) {
        readable->size += SMALLEST_PAGE;
    } else {
        readable->size = page + SMALLEST_PAGE == readable->start ? readable->size + SMALLEST_PAGE
                                                                 : SMALLEST_PAGE - TAIL;
        readable->start = page;
    }
    return true;
}

static const uintptr_t *slot_at(struct readable *readable, uintptr_t address)
{
    return readable_holds(readable, address) ? (const uintptr_t *)address : NULL;
}

static const uintptr_t *saved_slot(struct readable *readable, enum unwind_base base, int offset,
                                   struct registers at, uintptr_t cfa)
{
    if (base == UNWIND_UNCHANGED || base == UNWIND_LOST)
        return NULL;
    uintptr_t from = base == UNWIND_AT_CFA ? cfa : base == UNWIND_AT_SP ? at.sp : at.fp;
    return slot_at(readable, from + (uintptr_t)offset);
}

/*
 * A walk follows only SP and FP. The few frames that are based on another register, such as the
 * lazy binder's, get its value from the nearest inner frame that saved it.
 */
static const uintptr_t *find_saved(struct readable *readable, const struct step *inner,
                                   const struct step *step, unsigned number)
{
    for (; step > inner; step--) {
        struct unwind_rule rule = location_rule_for(step[-1].at.pc, number);
        if (rule.kind < UNWIND_GENERAL)
            break;
        if (rule.saved_base != UNWIND_UNCHANGED)
            return saved_slot(readable, rule.saved_base, rule.saved_offset, step[-1].at,
                              step->at.sp);
    }
    return NULL;
}

static bool find_cfa(struct readable *readable, struct unwind_rule rule, const struct step *inner,
                     struct step *step, uintptr_t *cfa)
{
    if (rule.cfa_register == UNWIND_SP || rule.cfa_register == UNWIND_FP)
        *cfa = rule.cfa_register == UNWIND_SP ? step->at.sp : step->at.fp;
    else if ((step->sp_slot = find_saved(readable, inner, step, rule.cfa_register)))
        *cfa = *step->sp_slot;
    else
        return false;
    *cfa += (uintptr_t)rule.cfa_offset;
    if (!rule.cfa_indirect)
        return true;
    if (!(step->sp_slot = slot_at(readable, *cfa)))
        return false;
    *cfa = *step->sp_slot + (uintptr_t)rule.cfa_addend;
    return true;
}

/* gcc's own start and exit code has frame pointers and no unwind data, and so have V8's builtins.
 */
static struct unwind_rule or_guess(struct unwind_rule rule)
{
    return rule.kind == UNWIND_NO_DATA ? UNWIND_BY_FRAME_POINTER : rule;
}

/*
 * Other code may have taken the place of generated code. So it is read again where that cannot
 * fault, and its instructions are then part of the evidence for this stack.
 */
static struct unwind_rule current_rule(const struct readable *readable, struct unwind_rule kept,
                                       struct step *step)
{
    uintptr_t address = step->at.pc - GENERATED_LEAD;
    uint64_t word;
    if (kept.kind < UNWIND_GUESSED || readable->has_guessed ||
        address % SMALLEST_PAGE > SMALLEST_PAGE - sizeof word)
        return or_guess(kept);
    step->sp_slot = (const uintptr_t *)address;
    memcpy(&word, (const void *)address, sizeof word);
    return unwind_generated_rule(word);
}

static bool is_guess(const struct location *location)
{
    return location && unwind_assumes_frame_pointer(or_guess(location->rule));
}

/* Of the return address that a frame pointer led to. The second test is that of unwind_refutes. */
static bool is_believable(struct unwind_rule rule, const struct step *inner,
                          const struct step *step)
{
    const struct location *caller = location_after_call(without_signature(*step->pc_slot));
    return caller && (rule.kind != UNWIND_GENERATED || is_guess(caller) ||
                      (step > inner && is_guess(location_find(step[-1].at.pc))));
}

/* Where SP is not known, a function that has saved a frame record is taken to point FP at it. */
static struct unwind_rule rebase_on_fp(struct unwind_rule rule)
{
    if (rule.kind == UNWIND_GENERAL || rule.saved_base != UNWIND_AT_CFA ||
        rule.return_offset != rule.saved_offset + (int)sizeof(uintptr_t))
        return (struct unwind_rule){.kind = UNWIND_UNREADABLE};
    rule.kind = UNWIND_GUESSED;
    rule.cfa_register = UNWIND_FP;
    rule.cfa_offset = -rule.saved_offset;
    return rule;
}

/* Only a function that a signal has interrupted can have its return address in the register. */
static const uintptr_t *link_slot(struct readable *readable, const struct step *inner,
                                  const struct step *step)
{
    if (step == inner || step->at.pc % 4 != 1)
        return NULL;
    return slot_at(readable, (uintptr_t)step[-1].pc_slot - (SIGNAL_FRAME_PC - SIGNAL_FRAME_LINK));
}

__attribute__((noinline)) bool step_general(struct readable *readable,
                                            const struct unwind_rule *found,
                                            const struct step *inner, struct step *step,
                                            struct registers *caller)
{
    step->pc_slot = step->fp_slot = step->sp_slot = NULL;
    struct unwind_rule rule = current_rule(readable, *found, step);
    bool is_rebased = step->at.sp & SP_IS_BOUND && rule.cfa_register == UNWIND_SP;
    if (is_rebased)
        rule = rebase_on_fp(rule);
    bool guessed = unwind_assumes_frame_pointer(rule);
    readable->has_guessed |= guessed;
    if (guessed && step->at.fp - step->at.sp >= LARGEST_GUESSED_FRAME)
        rule.kind = UNWIND_UNREADABLE;
    step->uses_fp = guessed || rule.cfa_register == UNWIND_FP || rule.saved_base == UNWIND_AT_FP ||
                    rule.return_base == UNWIND_AT_FP;
    *caller = (struct registers){0};

    uintptr_t cfa;
    if (rule.kind < UNWIND_GENERAL || !find_cfa(readable, rule, inner, step, &cfa))
        return false;
    bool is_in_link = UNWIND_HAS_LINK && rule.return_base == UNWIND_UNCHANGED;
    step->pc_slot = is_in_link
                        ? link_slot(readable, inner, step)
                        : saved_slot(readable, rule.return_base, rule.return_offset, step->at, cfa);
    if (!step->pc_slot || (guessed && !is_believable(rule, inner, step)))
        return false;
    step->fp_slot = saved_slot(readable, rule.saved_base, rule.saved_offset, step->at, cfa);
    uintptr_t kept_fp = rule.saved_base == UNWIND_UNCHANGED ? step->at.fp : 0;
    *caller = (struct registers){without_signature(*step->pc_slot) + rule.signal,
                                 guessed && !is_rebased ? cfa - SP_IS_BOUND : cfa,
                                 step->fp_slot ? *step->fp_slot : kept_fp};
    /* The next signal's frame may be elsewhere, so no later walk may recognise this one. */
    if (is_in_link) {
        step->uses_fp = true;
        step->at.fp = ~step->at.fp;
    }
    return true;
}
