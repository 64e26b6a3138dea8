// SPDX-License-Identifier: GPL-2.0
/* Folded stacks: one line for each path, with its weight. */
#include "views/export/folded.h"

#include "views/amount.h"

static const char *suffix_of(const struct merged_tree *tree, uint32_t node, unsigned int annotated)
{
	static const char *const suffixes[SPACES] = { "_[k]", "", "_[j]", "" };
	const struct func *func = merged_tree_func(tree, node);

	if (tree->nodes.items[node].inlined)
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

static void add_weight(struct buffer *text, const struct merged_tree *tree, uint64_t weight)
{
	struct measure measure = { .decimals = tree->decimals, .bare = true };

	buffer_putc(text, ' ');
	buffer_puts(text, amount_number(&measure, weight).text);
}

void folded_print(const struct merged_tree *tree, unsigned int annotated, struct output *output)
{
	ARRAY(size_t) lengths = { 0 }; /* of the path, by depth */
	struct buffer path = { 0 };
	uint32_t node = 0, depth = 0;

	array_push(&lengths, 0);
	while ((node = merged_tree_next(tree, node, true, &depth)) && !output_drain(output)) {
		const struct merged_node *item = &tree->nodes.items[node];

		path.length = lengths.items[depth - 1];
		if (depth > 1)
			buffer_putc(&path, ';');
		add_label(&path, merged_tree_label(tree, node));
		buffer_puts(&path, suffix_of(tree, node, annotated));
		*array_slot(&lengths, depth) = path.length;
		if (!item->self && !(tree->differential && item->baseline.self))
			continue;
		buffer_add(&output->text, buffer_string(&path), path.length);
		if (tree->differential)
			add_weight(&output->text, tree, item->baseline.self);
		add_weight(&output->text, tree, item->self);
		buffer_putc(&output->text, '\n');
	}
	array_free(&lengths);
	buffer_free(&path);
}
