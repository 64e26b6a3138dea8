/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a function's label to a width, so that the function's own name stays. */
#ifndef VIEWS_LABEL_H
#define VIEWS_LABEL_H

#include "base/buffer.h"

#define LABEL_NARROWEST 3 /* columns */

/* How many bytes of valid UTF-8 fit in so many columns, where East Asian characters take two. */
size_t label_fit(const char *text, size_t columns);

/*
 * Drops first the start of a namespace, class, package or module, and then the end of the label.
 * `mark`, one column wide, stands for what is dropped. There must be LABEL_NARROWEST columns.
 */
void label_add_cut(struct buffer *text, const char *label, size_t columns, const char *mark);

#endif
