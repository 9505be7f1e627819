/* The file that the kernel loads in order to run another one. No system call shows it. */
#pragma once

/*
 * The program in a script's `#!` line, or the loader of an ELF file of either class; "" if the
 * file has neither. To be freed.
 */
char *interpreter_read(int fd);
