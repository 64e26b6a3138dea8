/* SPDX-License-Identifier: GPL-2.0 */
/* Says what a run lost, why, and what to do about it. */
#ifndef MODEL_LOSSES_H
#define MODEL_LOSSES_H

#include <stdint.h>

#include "base/buffer.h"
#include "model/event.h"

/* Warns on stderr: the run's remarks, then each cause of loss with its remedy. */
void losses_report(const struct run *run);

/* Whole calls and returns that were dropped. A call that lost only its stack does not count. */
uint64_t losses_total(const struct run *run);

/* The cause as a JSON key: "ring". */
const char *loss_key(enum loss loss);

/* Takes the next line off a run's remarks, which may be NULL. The caller frees it. */
char *remarks_next(const char **rest);

/* Appends a phrase: "12 calls (the ring was full), 1 return (...)", or "nothing". */
void losses_describe(const struct run *run, struct buffer *text);

#endif
