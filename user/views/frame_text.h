/* SPDX-License-Identifier: GPL-2.0 */
/* One frame of a stack as text. */
#ifndef VIEWS_FRAME_TEXT_H
#define VIEWS_FRAME_TEXT_H

#include "base/buffer.h"
#include "model/catalog.h"

#define STACK_IS_CUT "(outer frames are missing)"

/* "main+0x12 [a.out] at main.c:7". */
void frame_add_text(struct buffer *text, const struct catalog *catalog, const struct frame *frame);

#endif
