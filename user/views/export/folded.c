// SPDX-License-Identifier: GPL-2.0
/* Folded stacks: one line for each path, with its weight. */
#include "views/export/folded.h"

#include "views/amount.h"

static const char *suffix_of(const struct profile *profile, uint32_t node, unsigned int annotated)
{
	static const char *const suffixes[SPACES] = { "_[k]", "", "_[j]", "" };
	const struct func *func = profile_func(profile, node);

	if (profile->nodes.items[node].inlined)
		return "_[i]";
	if (!strcmp(func->module, WAKER_MODULE))
		return "_[w]";
	return annotated & 1U << func->space ? suffixes[func->space] : "";
}

/* The format has no escapes, and a semicolon in a name would split the frame. */
static void add_label(struct buffer *path, const char *label)
{
	for (; *label; label++)
		buffer_putc(path, (char)(*label == ';' ? ':' : *label));
}

static void add_weight(struct buffer *text, const struct profile *profile, uint64_t weight)
{
	struct measure measure = { .decimals = profile->decimals, .bare = true };

	buffer_putc(text, ' ');
	buffer_puts(text, amount_number(&measure, weight).text);
}

void folded_print(const struct profile *profile, unsigned int annotated, struct output *output)
{
	ARRAY(size_t) lengths = { 0 }; /* of the path, by depth */
	struct buffer path = { 0 };
	uint32_t node = 0, depth = 0;

	array_push(&lengths, 0);
	while ((node = profile_next(profile, node, true, &depth)) && !output_drain(output)) {
		const struct node *item = &profile->nodes.items[node];

		path.length = lengths.items[depth - 1];
		if (depth > 1)
			buffer_putc(&path, ';');
		add_label(&path, profile_label(profile, node));
		buffer_puts(&path, suffix_of(profile, node, annotated));
		*array_slot(&lengths, depth) = path.length;
		if (!item->self && !(profile->differential && item->baseline.self))
			continue;
		buffer_add(&output->text, buffer_string(&path), path.length);
		if (profile->differential)
			add_weight(&output->text, profile, item->baseline.self);
		add_weight(&output->text, profile, item->self);
		buffer_putc(&output->text, '\n');
	}
	array_free(&lengths);
	buffer_free(&path);
}
