/* Runs call frame instructions up to one address, for the CFA and two registers. */
#include "unwind/rule.h"

#include "unwind/eh_frame.h"
#include "unwind/expression.h"

/* DW_CFA_ codes. The last three carry an operand in their low six bits. */
enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_1 = 0x02,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEFINE = 0x0c,
    CFA_DEFINE_REGISTER = 0x0d,
    CFA_DEFINE_OFFSET = 0x0e,
    CFA_DEFINE_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SIGNED = 0x11,
    CFA_DEFINE_SIGNED = 0x12,
    CFA_DEFINE_OFFSET_SIGNED = 0x13,
    CFA_VALUE_OFFSET = 0x14,
    CFA_VALUE_OFFSET_SIGNED = 0x15,
    CFA_VALUE_EXPRESSION = 0x16,
    CFA_NEGATE_SIGNING_WITH_PC = 0x2c,
    CFA_NEGATE_SIGNING = 0x2d,
    CFA_ARGUMENTS_SIZE = 0x2e,
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

enum {
    MOST_REMEMBERED = 8,
    UNDEFINED = UNWIND_LOST + 1, /* a base: for the return address, it marks the outermost frame */
};

struct place {
    unwind_offset offset;
    uint8_t base;
};

struct row {
    struct term cfa;
    struct place return_address, saved;
};

struct interpreter {
    struct frame_description description;
    uint64_t address, target;
    unsigned saved_register;
    struct row row, initial, remembered[MOST_REMEMBERED];
    size_t remembered_count;
};

static void set_place(struct interpreter *state, uint64_t number, unsigned base, int64_t offset)
{
    struct place place = {(unwind_offset)offset,
                          offset == (unwind_offset)offset ? base : UNWIND_LOST};
    if (number == state->description.return_register)
        state->row.return_address = place;
    else if (number == state->saved_register)
        state->row.saved = place;
}

static void restore_place(struct interpreter *state, uint64_t number)
{
    struct place place = number == state->description.return_register
                             ? state->initial.return_address
                             : state->initial.saved;
    set_place(state, number, place.base, place.offset);
}

static struct cursor read_block(struct cursor *code)
{
    return cursor_slice(code, cursor_uleb(code));
}

static void set_place_by_expression(struct interpreter *state, uint64_t number, struct cursor *code)
{
    struct term term;
    if (expression_reduce(read_block(code), state->target, &term) && !term.indirect &&
        (term.base == UNWIND_SP || term.base == UNWIND_FP))
        set_place(state, number, term.base == UNWIND_SP ? UNWIND_AT_SP : UNWIND_AT_FP, term.offset);
    else
        set_place(state, number, UNWIND_LOST, 0);
}

static int64_t read_factored(const struct interpreter *state, struct cursor *code, bool is_signed)
{
    uint64_t factor = is_signed ? (uint64_t)cursor_sleb(code) : cursor_uleb(code);
    return (int64_t)(factor * (uint64_t)state->description.data_alignment);
}

/* Runs an instruction whose first operand is a register; false for any other. */
static bool run_for_register(struct interpreter *state, unsigned operation, struct cursor *code)
{
    uint64_t number = cursor_uleb(code);
    struct term *cfa = &state->row.cfa;
    uint8_t base = number < NO_REGISTER ? number : NO_REGISTER;
    switch (operation) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SIGNED:
        set_place(state, number, UNWIND_AT_CFA,
                  read_factored(state, code, operation == CFA_OFFSET_EXTENDED_SIGNED));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore_place(state, number);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        set_place(state, number, operation == CFA_UNDEFINED ? UNDEFINED : UNWIND_UNCHANGED, 0);
        return true;
    case CFA_EXPRESSION:
        set_place_by_expression(state, number, code);
        return true;
    case CFA_REGISTER:
    case CFA_VALUE_OFFSET:
    case CFA_VALUE_OFFSET_SIGNED:
        cursor_uleb(code);
        set_place(state, number, UNWIND_LOST, 0);
        return true;
    case CFA_VALUE_EXPRESSION:
        read_block(code);
        set_place(state, number, UNWIND_LOST, 0);
        return true;
    case CFA_DEFINE:
        *cfa = (struct term){.base = base, .offset = (int64_t)cursor_uleb(code)};
        return true;
    case CFA_DEFINE_SIGNED:
        *cfa = (struct term){.base = base, .offset = read_factored(state, code, true)};
        return true;
    case CFA_DEFINE_REGISTER:
        *cfa = (struct term){.base = base, .offset = cfa->offset};
        return true;
    default:
        return false;
    }
}

static bool run_one(struct interpreter *state, struct cursor *code)
{
    unsigned operation = cursor_unsigned(code, 1), operand = operation & 0x3f;
    uint64_t advance = 0;
    switch (operation < CFA_ADVANCE ? operation : operation - operand) {
#ifdef __aarch64__
    /* A walk strips every return address, so it need not know which are signed. */
    case CFA_NEGATE_SIGNING:
    case CFA_NEGATE_SIGNING_WITH_PC:
#endif
    case CFA_NOP:
        break;
    case CFA_ADVANCE:
        advance = operand;
        break;
    case CFA_ADVANCE_1:
    case CFA_ADVANCE_2:
    case CFA_ADVANCE_4:
        advance = cursor_unsigned(code, 1U << (operation - CFA_ADVANCE_1));
        break;
    case CFA_OFFSET:
        set_place(state, operand, UNWIND_AT_CFA, read_factored(state, code, false));
        break;
    case CFA_RESTORE:
        restore_place(state, operand);
        break;
    case CFA_REMEMBER_STATE:
        if (state->remembered_count == MOST_REMEMBERED)
            return false;
        state->remembered[state->remembered_count++] = state->row;
        break;
    case CFA_RESTORE_STATE:
        if (!state->remembered_count)
            return false;
        state->row = state->remembered[--state->remembered_count];
        break;
    case CFA_DEFINE_OFFSET:
        state->row.cfa.offset = (int64_t)cursor_uleb(code);
        break;
    case CFA_DEFINE_OFFSET_SIGNED:
        state->row.cfa.offset = read_factored(state, code, true);
        break;
    case CFA_DEFINE_EXPRESSION:
        if (!expression_reduce(read_block(code), state->target, &state->row.cfa))
            state->row.cfa.base = NO_REGISTER;
        break;
    case CFA_ARGUMENTS_SIZE:
        cursor_uleb(code);
        break;
    default:
        return run_for_register(state, operation, code);
    }
    state->address += advance * state->description.code_alignment;
    return true;
}

static bool run(struct interpreter *state, struct cursor code)
{
    while (cursor_left(&code) && state->address <= state->target)
        if (!run_one(state, &code))
            return false;
    return !code.failed;
}

static struct unwind_rule flatten(const struct row *row, bool signal, bool has_link)
{
    if (row->return_address.base == UNDEFINED)
        return (struct unwind_rule){.kind = UNWIND_OUTERMOST};
    struct unwind_rule rule = {
        .kind = UNWIND_GENERAL,
        .cfa_register = row->cfa.base,
        .cfa_offset = (int32_t)row->cfa.offset,
        .cfa_indirect = row->cfa.indirect,
        .cfa_addend = (int8_t)row->cfa.addend,
        .return_base = row->return_address.base,
        .return_offset = row->return_address.offset,
        .saved_base = row->saved.base == UNDEFINED ? UNWIND_LOST : row->saved.base,
        .saved_offset = row->saved.offset,
        .signal = signal,
    };
    if (rule.cfa_register == NO_REGISTER || rule.cfa_offset != row->cfa.offset ||
        rule.cfa_addend != row->cfa.addend || (rule.return_base == UNWIND_UNCHANGED && !has_link) ||
        rule.return_base == UNWIND_LOST)
        return (struct unwind_rule){.kind = UNWIND_UNREADABLE};
    if ((rule.cfa_register == UNWIND_SP || rule.cfa_register == UNWIND_FP) && !rule.cfa_indirect &&
        !signal && rule.return_base == UNWIND_AT_CFA && rule.saved_base <= UNWIND_AT_CFA)
        rule.kind = UNWIND_PLAIN;
    return rule;
}

struct unwind_rule unwind_find_rule(const struct unwind_table *table, uint64_t address,
                                    unsigned saved)
{
    struct interpreter state = {
        .target = address,
        .saved_register = saved,
        .row.cfa.base = NO_REGISTER,
    };
    if (!eh_frame_find(table, address, &state.description))
        return (struct unwind_rule){.kind = UNWIND_NO_DATA};
    state.address = state.description.start;
    bool readable = run(&state, state.description.common);
    state.initial = state.row;
    if (!readable || !run(&state, state.description.own))
        return (struct unwind_rule){.kind = UNWIND_UNREADABLE};
    return flatten(&state.row, state.description.signal,
                   UNWIND_HAS_LINK && state.description.return_register == UNWIND_LINK);
}
