/* Checks a literal against the format of rule files, and compiles it. */
#pragma once

#include "view/rules.h"

/* `subject` becomes what the filters are about, or SUBJECT_COUNT if there are none. */
struct rule_tree *rule_tree_new(const struct literal *list, enum rule_subject *subject,
                                GError **error);
void rule_tree_free(struct rule_tree *tree);
DEFINE_OWNED(rule_tree)
