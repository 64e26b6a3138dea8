/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the text of the kernel's and its modules' source lines, where the files are at hand. */
#ifndef SYMBOLS_KERNEL_SOURCE_TEXT_H
#define SYMBOLS_KERNEL_SOURCE_TEXT_H

#include "symbols/kernel/places.h"

/* The latest file that was sought. A zeroed one has none. */
struct source_text {
	const char *file;
	string_array lines; /* none if it was not found */
};

/* Without its indentation, until the next call; or NULL. @folder is --debug-dir's, or NULL. */
const char *source_text_line(struct source_text *text, const struct debug_unit *unit,
			     const char *folder, const struct place *place);
void source_text_release(struct source_text *text);

#endif
