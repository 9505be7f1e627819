/* Joins neighbouring pages that count alike, wherever their frames lie. */
#pragma once

#include "pages/census.h"

/*
 * An array of struct extent in which `word` stands for every page: its frame is that of one page,
 * and the others have the same struct frame_use. None crosses the end of a mapping.
 */
GArray *stretches_make(const struct census *census, const struct process_pages *process);
