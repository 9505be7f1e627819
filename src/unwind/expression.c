#include "unwind/expression.h"

#include "unwind/rule.h"

/* The DW_OP_ codes that compilers, linkers and OpenSSL's assembly use. */
enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_AND = 0x1a,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_GE = 0x2a,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
};

enum {
    DEEPEST = 4
};

static struct term constant(uint64_t value)
{
    return (struct term){.offset = (int64_t)value, .base = NO_REGISTER};
}

/* Applies a binary operation whose right side is a constant. */
static bool combine(struct term *left, unsigned operation, uint64_t right)
{
    uint64_t value = (uint64_t)left->offset;
    if (operation == OP_PLUS && left->indirect)
        return !__builtin_add_overflow(left->addend, (int64_t)right, &left->addend);
    if (operation == OP_PLUS)
        value += right;
    else if (left->base != NO_REGISTER)
        return false;
    else if (operation == OP_AND)
        value &= right;
    else if (operation == OP_GE)
        value = left->offset >= (int64_t)right;
    else
        value <<= right & 63;
    left->offset = (int64_t)value;
    return true;
}

static bool read_operand(struct cursor *expression, unsigned operation, uint64_t address,
                         struct term *term)
{
    if (operation >= OP_LIT0 && operation <= OP_LIT31)
        *term = constant(operation - OP_LIT0);
    else if (operation == OP_CONST1U)
        *term = constant(cursor_unsigned(expression, 1));
    else if (operation < OP_BREG0 || operation > OP_BREG31)
        return false;
    else if (operation == OP_BREG0 + UNWIND_PC) /* a PLT's CFA depends on the place in the entry */
        *term = constant(address + (uint64_t)cursor_sleb(expression));
    else
        *term = (struct term){.offset = cursor_sleb(expression), .base = operation - OP_BREG0};
    return true;
}

bool expression_reduce(struct cursor expression, uint64_t address, struct term *result)
{
    struct term stack[DEEPEST];
    size_t depth = 0;
    while (cursor_left(&expression)) {
        unsigned operation = cursor_unsigned(&expression, 1);
        switch (operation) {
        case OP_DEREF:
            if (!depth || stack[depth - 1].indirect || stack[depth - 1].base == NO_REGISTER)
                return false;
            stack[depth - 1].indirect = true;
            break;
        case OP_PLUS_UCONST:
            if (!depth || !combine(&stack[depth - 1], OP_PLUS, cursor_uleb(&expression)))
                return false;
            break;
        case OP_AND:
        case OP_PLUS:
        case OP_SHL:
        case OP_GE:
            if (depth < 2 || stack[--depth].base != NO_REGISTER ||
                !combine(&stack[depth - 1], operation, (uint64_t)stack[depth].offset))
                return false;
            break;
        default:
            if (depth == DEEPEST || !read_operand(&expression, operation, address, &stack[depth++]))
                return false;
        }
    }
    if (expression.failed || !depth)
        return false;
    *result = stack[depth - 1];
    return result->base != NO_REGISTER;
}
