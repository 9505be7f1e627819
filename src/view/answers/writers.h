/* The functions in the rows of answers.c. */
#pragma once

#include "view/answers/answers.h"

answer_writer about_answer;
