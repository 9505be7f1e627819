/* The words that can stand as an option's value or as an operand. */
#pragma once

#include "cli/commands.h"

struct offers {
    const char *typed;
    size_t kept; /* so much of `typed` comes before each word, as `--by=file,` does */
    GString *lines;
    const char *paths; /* "files" or "folders", if the shell is to add those */
};

/* Passes over a word that does not continue what was typed, or that a terminal must not get. */
void offers_add(struct offers *offers, const char *word, const char *meaning);

void offers_add_values(struct offers *offers, const struct command *command,
                       const struct arguments *arguments, enum option_id option);

/* For the last of the operands. */
void offers_add_operands(struct offers *offers, const struct command *command,
                         const struct arguments *arguments);
