/* The overview of a saved smaps or maps file: the names that take the most memory. */
#pragma once

#include "view/table.h"
#include "view/view.h"

/* Amounts, and then the name. The total comes first. The view has all metrics. */
struct table *maps_overview_table_new(const struct view *view);
