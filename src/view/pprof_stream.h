/*
 * A gzipped pprof profile, written in pieces. Protobuf merges messages that follow each other, and
 * appends their repeated fields, so the whole profile is never in memory.
 */
#pragma once

#include "base/cleanup.h"
#include "profile/pprof.pb-c.h"
#include "view/output.h"

struct pprof_stream;

struct pprof_stream *pprof_stream_new(struct output *output);
void pprof_stream_free(struct pprof_stream *stream);
DEFINE_OWNED(pprof_stream)

void pprof_stream_add(struct pprof_stream *stream, const Pprof__Profile *piece);

/* Adds a piece with one item in the repeated `field`. */
#define PPROF_STREAM_ADD_ONE(stream, field, item)                                                  \
    do {                                                                                           \
        Pprof__Profile piece = PPROF__PROFILE__INIT;                                               \
        piece.n_##field = 1;                                                                       \
        piece.field = (typeof(*piece.field)[]){item};                                              \
        pprof_stream_add(stream, &piece);                                                          \
    } while (0)

/* The index of untrusted text in the string table, to which it is added as UTF-8 if it is new. */
int64_t pprof_stream_string(struct pprof_stream *stream, const char *text);

void pprof_stream_finish(struct pprof_stream *stream);
