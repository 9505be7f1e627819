#include "target/agent/backlog.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define NAP_MICROSECONDS 100

struct waiting_piece {
    struct waiting_piece *next;
    struct agent_header header;
    uint8_t bytes[];
};

struct backlog {
    size_t room;
    void (*meanwhile)(void *context);
    void *context;
    pthread_t sender;
    size_t size; /* atomic */

    pthread_mutex_t lock; /* of the rest */
    pthread_cond_t changed;
    struct waiting_piece *first, *last;
    bool is_finished;
};

static struct waiting_piece *take_first(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    while (!backlog->first && !backlog->is_finished)
        pthread_cond_wait(&backlog->changed, &backlog->lock);
    struct waiting_piece *piece = backlog->first;
    if (piece)
        backlog->first = piece->next;
    pthread_mutex_unlock(&backlog->lock);
    return piece;
}

static void *send_all(void *context)
{
    struct backlog *backlog = context;
    for (struct waiting_piece *piece; (piece = take_first(backlog)); free(piece)) {
        piece_send(piece->header, piece->bytes);
        __atomic_sub_fetch(&backlog->size, piece->header.size, __ATOMIC_RELAXED);
    }
    return NULL;
}

static void add_piece(void *context, struct agent_header header, const void *bytes)
{
    struct backlog *backlog = context;
    struct waiting_piece *piece;
    while (__atomic_load_n(&backlog->size, __ATOMIC_RELAXED) > backlog->room ||
           !(piece = malloc(sizeof *piece + header.size))) {
        backlog->meanwhile(backlog->context);
        usleep(NAP_MICROSECONDS);
    }
    *piece = (struct waiting_piece){.header = header};
    memcpy(piece->bytes, bytes, header.size);
    __atomic_add_fetch(&backlog->size, header.size, __ATOMIC_RELAXED);
    pthread_mutex_lock(&backlog->lock);
    *(backlog->first ? &backlog->last->next : &backlog->first) = piece;
    backlog->last = piece;
    pthread_mutex_unlock(&backlog->lock);
    pthread_cond_signal(&backlog->changed);
}

struct backlog *backlog_start(size_t room, void (*meanwhile)(void *context), void *context)
{
    struct backlog *backlog = malloc(sizeof *backlog);
    if (!backlog)
        return NULL;
    *backlog = (struct backlog){.room = room,
                                .meanwhile = meanwhile,
                                .context = context,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&backlog->sender, NULL, send_all, backlog) != 0) {
        free(backlog);
        return NULL;
    }
    pieces_divert(add_piece, backlog);
    return backlog;
}

void backlog_finish(struct backlog *backlog)
{
    pieces_divert(NULL, NULL);
    pthread_mutex_lock(&backlog->lock);
    backlog->is_finished = true;
    pthread_mutex_unlock(&backlog->lock);
    pthread_cond_signal(&backlog->changed);
    pthread_join(backlog->sender, NULL);
    free(backlog);
}
