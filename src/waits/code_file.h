/* The bytes and unwind tables of one file of code.h, which are read when they are first needed. */
#pragma once

#include "base/cursor.h"
#include "symbols/binary.h"
#include "unwind/rule.h"

struct code_file;

/* As binary_new. */
struct code_file *code_file_new(const char *path, int fd, int root_fd);
struct code_file *code_file_new_vdso(void);
void code_file_free(struct code_file *file);

struct binary *code_file_binary(const struct code_file *file);

/* The ELF address of the code at this offset. It is the offset if the file cannot be read. */
uint64_t code_file_address(struct code_file *file, uint64_t offset);
/* Whether an ELF address is in a segment of variables. */
bool code_file_has_variable(struct code_file *file, uint64_t address);

/* The rest take an ELF address from code_file_address. They read the mapped file, and so need a bus
 * guard. */

/* From `address` to the end of its segment. */
struct cursor code_file_bytes(struct code_file *file, uint64_t address);
/* As unwind_find_rule. It is UNWIND_UNREADABLE for a file of another architecture. */
struct unwind_rule code_file_rule(struct code_file *file, uint64_t address, unsigned saved);
/* The extent of the function that holds `address`, if it has unwind data. */
bool code_file_function(struct code_file *file, uint64_t address, uint64_t *start, uint64_t *size);
