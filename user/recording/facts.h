/* SPDX-License-Identifier: GPL-2.0 */
/* Writes and reads what a recording says about its run: the RUN, PROGRESS and END chunks. */
#ifndef RECORDING_FACTS_H
#define RECORDING_FACTS_H

#include "model/event.h"
#include "recording/chunk.h"

void facts_write_run(const struct run *run, struct chunk_writer *writer);
void facts_write_progress(const struct run *run, enum chunk_type type, struct chunk_writer *writer);

/* False if the chunk is malformed. */
bool facts_read_run(struct run *run, struct cursor payload);
bool facts_read_progress(struct run *run, struct cursor payload);

/* Frees the strings that those made. */
void facts_free(struct run *run);

#endif
