// SPDX-License-Identifier: GPL-2.0
/* One frame of a stack as text. */
#include "views/frame_text.h"

#include "base/text.h"

void frame_add_text(struct buffer *text, const struct catalog *catalog, const struct frame *frame)
{
	const struct func *func = catalog_func(catalog, frame->func);

	buffer_puts(text, catalog_label(catalog, frame->func));
	if (frame->offset)
		buffer_printf(text, "+0x%x", frame->offset);
	if (func->space != SPACE_KERNEL && *func->module) {
		buffer_puts(text, " [");
		text_add_safe(text, func->module);
		buffer_putc(text, ']');
	}
	if (frame->file) {
		buffer_puts(text, " at ");
		text_add_safe(text, catalog_string(catalog, frame->file));
		if (frame->line)
			buffer_printf(text, ":%u", frame->line);
	}
	if (frame->inlined)
		buffer_puts(text, " (inlined)");
}
