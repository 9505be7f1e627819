/* The table of processes. */
#pragma once

#include "view/table.h"

extern const struct table_column process_columns[];

/* `summaries` holds struct process_summary. */
struct table *process_table_new(const GArray *summaries);
