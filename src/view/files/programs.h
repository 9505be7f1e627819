/* The processes in the overview of `files`. */
#pragma once

#include "view/files/set.h"
#include "view/output.h"

/* A few processes get a row each. Many are counted by the program that they ran last. */
void programs_print(const struct file_set *set, struct output *output);
