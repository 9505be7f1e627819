#include "waits/instructions.h"

static bool starts_with(struct cursor bytes, const char *pattern)
{
    const uint8_t *start = cursor_take(&bytes, strlen(pattern));
    return start && memcmp(start, pattern, strlen(pattern)) == 0;
}

bool instruction_is_system_call(struct code_file *file, uint64_t address)
{
    return starts_with(code_file_bytes(file, address - 1), "\x0f\x05") ||
           starts_with(code_file_bytes(file, address), "\x0f\x05");
}

/* It jumps through memory, perhaps after `endbr64` and with a `bnd` prefix. */
bool instruction_is_stub(struct code_file *file, uint64_t address)
{
    struct cursor bytes = code_file_bytes(file, address);
    if (starts_with(bytes, "\xf3\x0f\x1e\xfa"))
        cursor_take(&bytes, 4);
    return starts_with(bytes, "\xff\x25") || starts_with(bytes, "\xf2\xff\x25");
}

bool instructions_lead_to(struct code_file *file, uint64_t target, uint64_t function)
{
    struct cursor bytes = code_file_bytes(file, target);
    uint64_t start, size;
    if (target == function)
        return true;
    if (!code_file_function(file, target, &start, &size))
        return false;
    for (uint64_t address = target; address < start + size && cursor_left(&bytes); address++) {
        uint64_t opcode = cursor_unsigned(&bytes, 1);
        struct cursor operand = bytes;
        size_t width = opcode == 0xe9 ? 4 : 1;
        if ((opcode == 0xe9 || opcode == 0xeb) &&
            address + 1 + width + (uint64_t)cursor_signed(&operand, width) == function)
            return true;
    }
    return false;
}

/* A `sub` or `mov` from a register other than %rbp to %rsp, or an `and` on that. */
bool instructions_vary_frame(struct code_file *file, uint64_t function, uint64_t size)
{
    struct cursor bytes = code_file_bytes(file, function);
    for (; size && cursor_left(&bytes) >= 3; size--, cursor_take(&bytes, 1)) {
        const uint8_t *at = bytes.at;
        bool sets_from_register = (at[0] == 0x48 || at[0] == 0x4c) &&
                                  (at[1] == 0x29 || at[1] == 0x89) && (at[2] & 0xc7) == 0xc4;
        if ((sets_from_register && !starts_with(bytes, "\x48\x89\xec")) ||
            starts_with(bytes, "\x48\x83\xe4"))
            return true;
    }
    return false;
}

/* The registers that a callee saves are pushed right below the frame pointer. */
static uint64_t pushed_size(struct code_file *file, uint64_t address)
{
    static const unsigned saved[] = {3, 12, 13, 14, 15};
    uint64_t size = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(saved); i++)
        if (code_file_rule(file, address, saved[i]).saved_base == UNWIND_AT_CFA)
            size += sizeof(uint64_t);
    return size;
}

/* The first `sub $N, %rsp`. Compilers move other instructions into the prologue. */
static uint64_t reserved_size(struct cursor bytes, uint64_t length)
{
    for (; length && cursor_left(&bytes); length--, cursor_take(&bytes, 1)) {
        bool is_wide = starts_with(bytes, "\x48\x81\xec");
        if (starts_with(bytes, "\x48\x83\xc4\x80")) /* adding -128 is shorter */
            return 128;
        if (is_wide || starts_with(bytes, "\x48\x83\xec")) {
            cursor_take(&bytes, 3);
            int64_t size = cursor_signed(&bytes, is_wide ? 4 : 1);
            return size > 0 ? (uint64_t)size : 0;
        }
    }
    return 0;
}

uint64_t instructions_frame_size(struct code_file *file, uint64_t function, uint64_t address)
{
    const uint64_t longest_prologue = 64;
    return pushed_size(file, address) + reserved_size(code_file_bytes(file, function),
                                                      MIN(address - function, longest_prologue));
}
