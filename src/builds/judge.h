/* Decides which of the files that a step read are findings. */
#pragma once

#include "builds/build_tree.h"
#include "view/undeclared.h"

struct judge;

/* Borrows both. The builds have been through build_attribute. */
struct judge *judge_new(const struct path_table *table, const GPtrArray *builds);
void judge_free(struct judge *judge);
DEFINE_OWNED(judge)

/* The step has a rule. */
void judge_step(const struct judge *judge, const struct step *step, struct undeclared *result);
