/* The functions in the rows of answers.c. */
#pragma once

#include "view/answers/answers.h"

answer_writer about_answer;
answer_writer flame_answer, tree_answer, top_answer, function_answer, source_answer, graph_answer;
answer_lister flame_list, function_list, graph_list;
