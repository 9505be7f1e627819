/* The overview of `pages`: its largest rows, with several metrics side by side. */
#pragma once

#include "view/overview.h"

overview_writer pages_overview_write;

/* The metrics that it looks at, the most important first, and then NULL. */
extern const char *const pages_overview_metrics[];
