/* The files that an exec reads: the program, each interpreter of a script, and the loader. */
#pragma once

#include "files/resolver.h"

/* For the history's current image. Returns the file that was passed to exec, or NULL. */
const struct path *execution_apply(struct resolver *resolver, const struct file_exec *exec);

/*
 * Exec also says ENOENT of a program that is there, if an interpreter is not. In that case this
 * records the one as read and the other as missing.
 */
bool execution_lacks_interpreter(struct resolver *resolver, struct path *program,
                                 const char *directory);
