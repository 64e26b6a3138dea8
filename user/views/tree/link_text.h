/* SPDX-License-Identifier: GPL-2.0 */
/* The tree's words for hand-offs and wake-ups. They hold times and ids only if its columns do. */
#ifndef VIEWS_TREE_LINK_TEXT_H
#define VIEWS_TREE_LINK_TEXT_H

#include "model/links.h"
#include "views/tree/columns.h"

/* "-> timer", and with `named` the function that is to run. */
void link_add_handoff(struct buffer *text, const struct columns *columns,
		      const struct handoff *handoff, bool named);

/* ", after 5.1 ms, in kworker/0:1 on CPU 0". */
void link_add_start(struct buffer *text, const struct columns *columns,
		    const struct handoff *handoff, const struct call *work);

/* "<- timer, from f in cat [7], after 2 s"; without `work`, "timer g, from f in cat [7]". */
void link_add_cause(struct buffer *text, const struct columns *columns,
		    const struct handoff *handoff, const struct call *work);

/* ": cancelled". `other` is as for the pairing's fate(). */
void link_add_fate(struct buffer *text, const struct columns *columns, enum fate fate,
		   const struct handoff *other);

/* ", woken by f in cat [7]; then 80 us waiting for a CPU". Nothing if nothing is known. */
void link_add_wakeup(struct buffer *text, const struct columns *columns,
		     const struct offcpu_period *period);

#endif
