/* The functions in the rows of answers.c. */
#pragma once

#include "view/answers/answers.h"

answer_writer overview_answer, timeline_answer, buckets_answer, allocations_answer, sizes_answer;
answer_writer mappings_answer, processes_answer, files_answer, threads_answer, goroutines_answer;
answer_lister timeline_list, buckets_list, allocations_list, files_list;

answer_writer about_answer;
answer_writer flame_answer, tree_answer, top_answer, function_answer, source_answer, graph_answer;
answer_lister flame_list, function_list, graph_list;
