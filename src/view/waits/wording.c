#include "view/waits/wording.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Each word stands between spaces. */

static const char lock_words[] = " lock mutex rwlock spinlock rdlock wrlock lwlock flock gil gvl ";
static const char io_words[] = " flush sync fsync write send connect push put enqueue ";
/* These name a holder or the body of a thread, whatever else the name says. */
static const char disclaimers[] =
    " hold holds holder holding with under release thread worker loop main daemon run ";

/* A wrapper has a primitive in its name. The rest is fillers, but for a library's prefix. */
static const char primitives[] =
    " lock trylock unlock mutex rwlock spinlock rdlock wrlock lwlock flock guard acquire release"
    " wait timedwait cond condition condvar sem sema semaphore futex latch park unpark join"
    " wake wakeup signal notify broadcast post sleep usleep msleep nanosleep poll epoll select"
    " read write pread pwrite readv writev preadv pwritev recv send fsync fdatasync syscall ";
static const char fillers[] =
    " do try safe full raw sys os real timed timeout until for on ms slow contended impl internal"
    " extended common inner shared exclusive scoped variable event set all one file fd retry ";

struct tally {
    size_t words, strangers; /* those after the first that are in neither of a wrapper's lists */
    bool has_primitive, has_lock, has_io_verb, has_io, has_wait, is_disclaimed;
};

static void count_word(struct tally *tally, const char *start, size_t length)
{
    char word[16] = " ?";
    if (length + 3 > sizeof word)
        length = 1;
    else
        for (size_t i = 0; i < length; i++)
            word[i + 1] = g_ascii_tolower(start[i]);
    word[length + 1] = ' ';
    bool is_primitive = strstr(primitives, word) != NULL;
    tally->strangers += tally->words++ && !is_primitive && !strstr(fillers, word);
    tally->has_primitive |= is_primitive;
    tally->has_lock |= strstr(lock_words, word) != NULL;
    tally->has_io_verb |= strstr(io_words, word) != NULL;
    tally->has_io |= g_str_equal(word, " io ");
    tally->has_wait |= g_str_equal(word, " wait ");
    tally->is_disclaimed |= strstr(disclaimers, word) != NULL;
}

/* "LWLockAcquire" has LW, Lock and Acquire. */
static size_t word_length(const char *start)
{
    const char *end = start;
    while (g_ascii_isupper(*end))
        end++;
    if (end - start > 1)
        return (size_t)(end - start) - g_ascii_islower(*end);
    while (g_ascii_islower(*end))
        end++;
    return (size_t)(end - start);
}

static const char *skip_scopes(const char *name)
{
    const char *last = name;
    for (size_t depth = 0; *name; name++) {
        if (*name == '<')
            depth++;
        else if (*name == '>' && depth)
            depth--;
        else if (!depth && *name == ':')
            last = name + 1;
    }
    return last;
}

unsigned wording_of(const char *name)
{
    struct tally tally = {0};
    /* After a dot come the compiler's suffixes, such as ".part.0". */
    for (const char *at = skip_scopes(name); *at && !strchr("<(.", *at);) {
        size_t length = word_length(at);
        if (length)
            count_word(&tally, at, length);
        at += MAX(length, 1);
    }
    unsigned wording = tally.has_primitive && !tally.strangers ? WORDING_WRAPPER : 0;
    if (tally.is_disclaimed)
        return wording;
    return wording | (tally.has_lock ? WORDING_LOCK : 0) |
           (tally.has_io_verb || (tally.has_io && tally.has_wait) ? WORDING_IO : 0);
}
