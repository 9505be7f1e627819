/* What a run of surveys tells of each process: its share of a CPU, and whether it grows. */
#pragma once

#include "machine/survey.h"
#include "view/table.h"

struct trends;

struct trends *trends_new(void);
void trends_free(struct trends *trends);

/* Forgets the processes that the survey lacks. Surveys are meant to be `interval` apart. */
void trends_add(struct trends *trends, const GArray *summaries, int64_t interval);

/* A row for each process of the last survey. */
struct table *trends_table_new(const struct trends *trends, const struct machine *machine,
                               const GArray *summaries);
