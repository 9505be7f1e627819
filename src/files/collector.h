/* The recorder's half of `files`: it starts the keeper, and classifies events as they come. */
#pragma once

#include "profile/collector.h"

extern const struct collector_type files_collector;
