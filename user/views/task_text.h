/* SPDX-License-Identifier: GPL-2.0 */
/* A task as part of a sentence. */
#ifndef VIEWS_TASK_TEXT_H
#define VIEWS_TASK_TEXT_H

#include "base/buffer.h"
#include "model/catalog.h"

/* "kworker/0:1 [33]", or the name alone. It is safe for a terminal, and the id may be 0. */
void task_add_text(struct buffer *text, const struct catalog *catalog, uint32_t id, bool with_tid);

#endif
