/* The overview of `pages`: its largest rows, with several metrics side by side. */
#pragma once

#include "view/overview.h"
#include "view/pages_summary.h"

overview_writer pages_overview_write;
