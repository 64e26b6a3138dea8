/* SPDX-License-Identifier: GPL-2.0 */
/* Prints what a run holds and what it lost, as text or JSON. */
#ifndef VIEWS_INFO_H
#define VIEWS_INFO_H

#include "base/buffer.h"
#include "model/summary.h"

struct info {
	uint32_t format; /* the recording's */
	const struct run *run;
	const struct catalog *catalog;
	const struct summary *summary;
	const char *imported; /* in place of a format: "folded stacks" */
};

void info_add_text(struct buffer *text, const struct info *info);
void info_add_json(struct buffer *text, const struct info *info);

#endif
