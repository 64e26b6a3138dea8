// SPDX-License-Identifier: GPL-2.0
/* A task as part of a sentence. */
#include "views/task_text.h"

#include "base/text.h"

void task_add_text(struct buffer *text, const struct catalog *catalog, uint32_t id, bool with_tid)
{
	const struct task *task = id ? catalog_task(catalog, id) : &(struct task){ .comm = "" };

	text_add_safe(text, *task->comm ? task->comm : "an unnamed task");
	if (with_tid && id)
		buffer_printf(text, " [%u]", task->tid);
}
