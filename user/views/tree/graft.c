// SPDX-License-Identifier: GPL-2.0
/* Puts the lines of handed-off work under the line of its hand-off. */
#include "views/tree/graft.h"

#include "views/tree/link_text.h"

void graft_settle(struct graft *graft, struct block *block, size_t *held)
{
	if (graft->printed) {
		free(graft);
		return;
	}
	graft->settled = true;
	if (!block)
		return;
	graft->block = block_take(block);
	graft->held = held;
	*held += block_footprint(&graft->block);
}

bool grafts_settled(struct block *block)
{
	for (; block->has_grafts && block->settled < block->lines.count; block->settled++) {
		const struct line *line = &block->lines.items[block->settled];

		if (line->shape.kind == LINE_HANDOFF &&
		    !(line->graft->settled && grafts_settled(&line->graft->block)))
			return false;
	}
	return true;
}

void grafts_drop(struct block *block)
{
	for (size_t i = 0; block->has_grafts && i < block->lines.count; i++) {
		struct graft *graft = block->lines.items[i].graft;

		if (block->lines.items[i].shape.kind != LINE_HANDOFF)
			continue;
		if (graft->held)
			*graft->held -= block_footprint(&graft->block);
		grafts_drop(&graft->block);
		block_free(&graft->block);
		graft->printed = true;
		if (graft->settled)
			free(graft);
	}
	block->has_grafts = false;
}

static struct line_position shifted(struct line_position position, struct line_position base)
{
	size_t next = 0;

	while (next < MARKS && base.marks[next])
		next++;
	for (size_t i = 0; next < MARKS && position.marks[i]; i++)
		base.marks[next++] = MIN(position.marks[i] + base.level, DEEPEST_LEVEL);
	base.task = position.task;
	base.context = position.context;
	return position_deeper(base, position.level);
}

static struct text_slice copy_slice(struct block *to, const struct block *from,
				    struct text_slice slice)
{
	size_t start = to->text.length;

	if (slice.length)
		buffer_add(&to->text, from->text.data + slice.start, slice.length);
	return block_slice(to, start);
}

static void add_arrow(struct block *to, struct line line, const struct columns *columns)
{
	const struct graft *graft = line.graft;
	size_t start = to->text.length;

	link_add_handoff(&to->text, columns, &graft->handoff, !graft->held);
	if (graft->work.task) {
		link_add_start(&to->text, columns, &graft->handoff, &graft->work);
		buffer_puts(&to->text, graft->held ? "" : "; shown apart");
		line.shape.position.task = graft->work.task;
	} else if (graft->settled) {
		link_add_fate(&to->text, columns, graft->fate,
			      graft->other.caller ? &graft->other : NULL);
	} else {
		buffer_puts(&to->text, ": not started yet");
	}
	line.shape.kind = LINE_LINK;
	line.text = block_slice(to, start);
	line.longest = 0;
	array_push(&to->lines, line);
}

/* For work, `base` is where it goes. Its cause, heading and stack would only repeat the arrow. */
static void copy_lines(struct block *to, const struct block *from, const struct line_position *base,
		       const struct columns *columns)
{
	for (size_t i = !!base; i < from->lines.count; i++) {
		struct line line = from->lines.items[i];
		struct line_position below;

		if (base)
			line.shape.position = shifted(line.shape.position, *base);
		if (base && line.shape.outermost) {
			line.shape.outermost = false;
			line.shape.stack = 0;
		}
		if (line.shape.kind != LINE_HANDOFF) {
			line.text = copy_slice(to, from, line.text);
			line.result = copy_slice(to, from, line.result);
			line.call_site = copy_slice(to, from, line.call_site);
			array_push(&to->lines, line);
		} else if (line.graft->fate != FATE_FILTERED) {
			below = position_deeper(line.shape.position, 1);
			add_arrow(to, line, columns);
			copy_lines(to, &line.graft->block, &below, columns);
		}
	}
}

void grafts_expand(struct block *block, const struct columns *columns)
{
	struct block expanded = { 0 };

	if (!block->has_grafts)
		return;
	copy_lines(&expanded, block, NULL, columns);
	grafts_drop(block);
	block_free(block);
	*block = expanded;
}
