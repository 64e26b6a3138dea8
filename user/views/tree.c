// SPDX-License-Identifier: GPL-2.0
/* The call tree as text, in blocks by task. */
#include "views/tree.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "model/pairing.h"
#include "views/tree_text.h"

/* Beyond these sizes, or this age in a live trace, a tree is printed in parts. */
#define BLOCK_LIMIT (256 << 10)
#define WAITING_LIMIT (8 << 20)
#define LIVE_PATIENCE (500 * NS_PER_MS)

#define EXITS_LISTED 1000

/*
 * On a terminal, each line spends one credit and each idle() earns some. Without credit no new tree
 * is shown, and one that has begun goes on up to the overdraft.
 */
#define CREDIT_LIMIT 2000
#define CREDIT_PER_IDLE 20
#define OVERDRAFT 200
#define IDLES_PER_COUNT 10

/* A call's mark. Its first line waits until it is known to be "f();" or "f() {". */
enum {
	WAITING,
	OPENED,
	HIDDEN
};

/* The lines of a lane's tree that are not printed yet. */
struct block {
	struct buffer text;
	uint64_t since;
	bool continued;
	bool elided; /* the latest line says that calls are not shown */
};

struct tree {
	struct pairing pairing;
	struct output *output;
	bool live;
	bool thinned;
	size_t waiting; /* bytes in blocks */
	bool printed;
	struct {
		uint32_t task;
		uint32_t stack;
		uint8_t context;
	} last; /* what was printed last */
	int64_t credit;
	uint64_t hidden;
	uint64_t idles;
	ARRAY(struct call) unreturned;
	uint64_t unlisted;
};

static struct tree *tree_of(struct pairing *pairing)
{
	return container_of(pairing, struct tree, pairing);
}

static struct tree_pen pen_for(const struct tree *tree, struct buffer *text)
{
	return (struct tree_pen){ tree->pairing.catalog, tree->output->color, text };
}

static struct tree_pen output_pen(struct tree *tree)
{
	struct tree_pen pen = pen_for(tree, &tree->output->text);

	if (!tree->printed)
		tree_text_columns(pen);
	tree->printed = true;
	return pen;
}

static void print_heading(struct tree *tree, const struct call *root, bool continued)
{
	struct tree_pen pen = output_pen(tree);

	if (root->task == tree->last.task && root->context == tree->last.context)
		return;
	if (tree->last.task)
		buffer_putc(pen.text, '\n');
	tree_text_heading(pen, root->task, root->context, continued);
	tree->last.task = root->task;
	tree->last.context = root->context;
	tree->last.stack = 0;
	tree->credit -= 2;
}

static void print_stack(struct tree *tree, const struct call *root)
{
	uint32_t frames = call_own_frames(tree->pairing.catalog, root, NULL);

	if (frames > 1 && root->stack == tree->last.stack) {
		tree_text_same_stack(output_pen(tree), root);
		frames = 1;
	} else if (root->stack) {
		tree_text_stack(output_pen(tree), root, frames, true);
	}
	tree->last.stack = root->stack;
	tree->credit -= frames;
}

static void print_block(struct tree *tree, struct lane *lane)
{
	struct block *block = lane->view;

	if (!block || !block->text.length)
		return;
	print_heading(tree, lane->open.items, block->continued);
	if (!block->continued)
		print_stack(tree, lane->open.items);
	buffer_add(&tree->output->text, block->text.data, block->text.length);
	output_drain(tree->output);
	tree->waiting -= block->text.length;
	buffer_free(&block->text);
	block->continued = true;
}

static void visit_print(struct pairing *pairing, struct lane *lane)
{
	print_block(tree_of(pairing), lane);
}

/* Lines are added to a block between start_lines() and finish_lines(). */
static struct tree_pen start_lines(struct tree *tree, struct block *block)
{
	tree->waiting -= block->text.length;
	return pen_for(tree, &block->text);
}

static void finish_lines(struct tree *tree, struct lane *lane)
{
	struct block *block = lane->view;

	tree->waiting += block->text.length;
	tree->credit--;
	block->elided = false;
	if (block->text.length > BLOCK_LIMIT)
		print_block(tree, lane);
	if (tree->waiting > WAITING_LIMIT)
		pairing_visit(&tree->pairing, visit_print);
}

static void open_call(struct tree *tree, struct lane *lane, struct call *call)
{
	if (call->mark != WAITING)
		return;
	call->mark = OPENED;
	tree_text_open(start_lines(tree, lane->view), call);
	finish_lines(tree, lane);
}

static void hide_call(struct tree *tree, struct lane *lane, struct call *call)
{
	struct call *parent = call_parent(lane, call);
	struct block *block = lane->view;

	call->mark = HIDDEN;
	tree->hidden++;
	if (!parent || parent->mark == HIDDEN || block->elided)
		return;
	tree_text_note(start_lines(tree, block), call->task, call->depth, "calls not shown");
	finish_lines(tree, lane);
	block->elided = true;
}

static void tree_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct call *parent = call_parent(lane, call);
	struct tree *tree = tree_of(pairing);
	uint32_t frames;

	if (parent)
		open_call(tree, lane, parent);
	if ((tree->thinned && tree->credit <= (parent ? -OVERDRAFT : 0)) ||
	    (parent && parent->mark == HIDDEN)) {
		hide_call(tree, lane, call);
	} else if (!parent) {
		lane->view = xmemdup(&(struct block){ .since = call->start }, sizeof(struct block));
	} else if ((frames = call_own_frames(pairing->catalog, call, parent))) {
		tree_text_stack(start_lines(tree, lane->view), call, frames, false);
		tree->credit -= frames - 1;
		finish_lines(tree, lane);
	}
}

static void free_block(struct pairing *pairing UNUSED, struct lane *lane)
{
	struct block *block = lane->view;

	if (block)
		buffer_free(&block->text);
	free(block);
	lane->view = NULL;
}

/* Exits are without number in a long run; calls still running at its end are not. */
static void list_unreturned(struct tree *tree, const struct call *call)
{
	if (call->outcome == CALL_RUNNING || tree->unreturned.count < EXITS_LISTED)
		array_push(&tree->unreturned, *call);
	else
		tree->unlisted++;
}

static void tree_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct tree *tree = tree_of(pairing);

	if (call->outcome >= CALL_EXITED)
		list_unreturned(tree, call);
	if (call->mark == HIDDEN)
		return;
	if (call->mark == OPENED)
		tree_text_close(start_lines(tree, lane->view), call);
	else
		tree_text_leaf(start_lines(tree, lane->view), call);
	finish_lines(tree, lane);
	if (!call_parent(lane, call)) {
		print_block(tree, lane);
		free_block(pairing, lane);
	}
}

static void add_missing(struct tree_pen pen, const struct event *event, uint32_t depth)
{
	if (event->kind == EVENT_RETURN)
		tree_text_note(pen, event->task, event->depth,
			       "return of a call that began unseen");
	else if (event->kind == EVENT_BREAK)
		tree_text_note(pen, 0, 0, "gap: the recording is damaged here");
	else if (event->count)
		tree_text_note(pen, event->task, depth, "gap: %s event%s lost on CPU %u",
			       format_count(event->count).text, plural(event->count), event->cpu);
	else
		tree_text_note(pen, event->task, depth, "gap: events lost on CPU %u", event->cpu);
}

static void tree_missing(struct pairing *pairing, struct lane *lane, const struct event *event)
{
	struct call *call = lane ? array_last(&lane->open) : NULL;
	struct tree *tree = tree_of(pairing);

	if (tree->thinned && tree->credit <= -OVERDRAFT)
		return;
	if (call && call->mark != HIDDEN) {
		open_call(tree, lane, call);
		add_missing(start_lines(tree, lane->view), event, call->depth + 1);
		finish_lines(tree, lane);
	} else if (!tree->thinned || tree->credit > 0) {
		add_missing(output_pen(tree), event, 0);
		output_drain(tree->output);
		tree->credit--;
	}
}

static int tree_status(struct pairing *pairing)
{
	return tree_of(pairing)->output->status;
}

static void print_hidden_count(struct tree *tree)
{
	if (!tree->hidden)
		return;
	tree_text_note(output_pen(tree), 0, 0,
		       "%s call%s not shown; a pipe or -o FILE gets them all",
		       format_count(tree->hidden).text, plural(tree->hidden));
	tree->hidden = 0;
}

static void print_if_overdue(struct pairing *pairing, struct lane *lane)
{
	struct block *block = lane->view;

	if (!block || pairing->run->now < block->since + LIVE_PATIENCE)
		return;
	block->since = pairing->run->now;
	open_call(tree_of(pairing), lane, array_last(&lane->open));
	print_block(tree_of(pairing), lane);
}

static int tree_idle(struct pairing *pairing)
{
	struct tree *tree = tree_of(pairing);

	if (!tree->live)
		return tree->output->status;
	pairing_visit(pairing, print_if_overdue);
	if (++tree->idles % IDLES_PER_COUNT == 0)
		print_hidden_count(tree);
	tree->credit = MIN(MAX(tree->credit, -OVERDRAFT) + CREDIT_PER_IDLE, CREDIT_LIMIT);
	return tree->output->text.length ? output_flush(tree->output) : tree->output->status;
}

static int compare_starts(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return a->start != b->start ? (a->start < b->start ? -1 : 1) : a->depth - b->depth;
}

static int tree_end(struct pairing *pairing)
{
	struct tree *tree = tree_of(pairing);
	uint64_t total = tree->unreturned.count + tree->unlisted;

	print_hidden_count(tree);
	if (total)
		buffer_printf(output_pen(tree).text, "\n# %s call%s never returned:\n",
			      format_count(total).text, plural(total));
	array_sort(&tree->unreturned, compare_starts);
	for (size_t i = 0; i < tree->unreturned.count; i++)
		tree_text_unreturned(output_pen(tree), &tree->unreturned.items[i]);
	if (tree->unlisted)
		buffer_printf(&tree->output->text, "#   and %s more\n",
			      format_count(tree->unlisted).text);
	return output_flush(tree->output);
}

static void tree_destroy(struct pairing *pairing)
{
	struct tree *tree = tree_of(pairing);

	pairing_visit(pairing, free_block);
	array_free(&tree->unreturned);
	free(tree);
}

struct sink *tree_sink_new(struct output *output, const struct tree_options *options)
{
	static const struct pairing_ops ops = {
		.enter = tree_enter,
		.leave = tree_leave,
		.missing = tree_missing,
		.status = tree_status,
		.idle = tree_idle,
		.end = tree_end,
		.destroy = tree_destroy,
	};
	struct tree *tree = xcalloc(1, sizeof(*tree));

	tree->output = output;
	tree->live = options->live;
	tree->thinned = options->live && output->terminal;
	tree->credit = CREDIT_LIMIT;
	return filter_sink_new(pairing_init(&tree->pairing, &ops), &options->filter);
}
