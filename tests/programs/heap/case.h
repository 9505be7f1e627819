/* What the heap test programs share. By convention, the functions whose figures a test checks have
 * names that start with "site_". */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A function that keeps its name and its own frame. */
#define FRAME static __attribute__((noipa))

/* Stops the compiler from dropping an allocation, or from making it a tail call. */
#define KEEP(pointer)                                                                              \
    ({                                                                                             \
        void *kept = (pointer);                                                                    \
        __asm__ volatile("" : "+r"(kept) : : "memory");                                            \
        kept;                                                                                      \
    })

#define NO_TAIL_CALL() __asm__ volatile("")

#define SITE(name, allocation)                                                                     \
    FRAME void *name(void)                                                                         \
    {                                                                                              \
        return KEEP(allocation);                                                                   \
    }

#define SIZED_SITE(name)                                                                           \
    FRAME void *name(size_t size)                                                                  \
    {                                                                                              \
        return KEEP(malloc(size));                                                                 \
    }

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s (errno %d)\n", __FILE__, __LINE__, #condition, errno);      \
            _exit(99);                                                                             \
        }                                                                                          \
    } while (0)

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The words after the scenario's name. */
static __attribute__((unused)) char **arguments;

/* Defines main, which calls the one of the listed functions that its first argument names. */
#define SCENARIOS(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        static void (*const scenarios[])(void) = {__VA_ARGS__};                                    \
        CHECK(argc > 1);                                                                           \
        arguments = argv + 2;                                                                      \
        scenarios[position_in(#__VA_ARGS__, argv[1])]();                                           \
        return 0;                                                                                  \
    }

static inline size_t position_in(const char *list, const char *name)
{
    for (size_t position = 0;; position++) {
        size_t length = strcspn(list, ",");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return position;
        CHECK(list[length]);
        list += length + strlen(", ");
    }
}

/* Tells the test how far the program is, and waits for a line or for the end of its input. */
static inline void meet_test(void)
{
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (char byte = 0; byte != '\n' && read(STDIN_FILENO, &byte, 1) == 1;)
        continue;
}

static inline size_t random_below(unsigned long long *state, size_t limit)
{
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (*state >> 24) % limit;
}
