// SPDX-License-Identifier: GPL-2.0
/* Folded stacks: one line for each path, with its weight. */
#include "views/folded.h"

#include "base/units.h"

/* The format has no escapes, and a semicolon in a name would split the frame. */
static void add_frame(struct buffer *path, const char *label)
{
	if (path->length)
		buffer_putc(path, ';');
	for (; *label; label++)
		buffer_putc(path, *label == ';' ? ':' : *label);
}

void folded_print(const struct profile *profile, struct output *output)
{
	ARRAY(size_t) lengths = { 0 }; /* of the path, by depth */
	struct buffer path = { 0 };
	uint32_t node = 0, depth = 0;

	array_push(&lengths, 0);
	while ((node = profile_next(profile, node, true, &depth)) && !output_drain(output)) {
		uint64_t weight = profile->nodes.items[node].self;

		path.length = lengths.items[depth - 1];
		add_frame(&path, profile_label(profile, node));
		*array_slot(&lengths, depth) = path.length;
		if (!weight)
			continue;
		buffer_add(&output->text, path.data, path.length);
		buffer_printf(&output->text, " %s\n", format_number(weight).text);
	}
	array_free(&lengths);
	buffer_free(&path);
}
