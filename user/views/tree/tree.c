// SPDX-License-Identifier: GPL-2.0
/* The call tree as text: decides when each thread's lines are printed, and which in a flood. */
#include "views/tree/tree.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "model/merged_tree.h"
#include "views/tree/queue.h"

/* Beyond this age a live tree is printed in parts. */
#define LIVE_PATIENCE (500 * NS_PER_MS)

#define EXITS_LISTED 1000
#define NOTE_SIZE 128

/*
 * On a terminal, each line spends one credit and each idle() earns some. Without credit no new tree
 * is shown, and one that has begun goes on up to the overdraft.
 */
#define CREDIT_LIMIT 2000
#define CREDIT_PER_IDLE 20
#define OVERDRAFT 200
#define IDLES_PER_COUNT 10

/* A call's mark. */
#define HIDDEN 1

struct tree {
	struct pairing pairing;
	const struct tree_options *options;
	struct tree_queue queue;
	struct block loose;
	bool thinned;
	uint64_t hidden;
	uint64_t idles;
	ARRAY(struct call) unreturned;
	uint64_t unlisted;
};

static struct tree *tree_of(struct pairing *pairing)
{
	return container_of(pairing, struct tree, pairing);
}

static void visit_print(struct pairing *pairing, struct lane *lane)
{
	queue_print_tree(&tree_of(pairing)->queue, lane->thread->view);
}

static void account(struct tree *tree, struct open_tree *open_tree)
{
	open_tree->touched = tree->idles;
	open_tree->elided = false;
	if (queue_account(&tree->queue, open_tree))
		pairing_visit(&tree->pairing, visit_print);
}

static void note_inside(struct tree *tree, struct lane *lane, struct call *call, const char *note)
{
	struct open_tree *open_tree = lane->thread->view;

	open_tree_note(open_tree, open_tree_state(open_tree, lane, call), note);
	account(tree, open_tree);
}

static void note_alone(struct tree *tree, struct line_position position, const char *note)
{
	block_add_note(&tree->loose, position, note);
	tree->queue.credit--;
	queue_set_pending(&tree->queue, &tree->loose);
}

static bool lacks_credit(const struct tree *tree, bool begun)
{
	return tree->thinned && tree->queue.credit <= (begun ? -OVERDRAFT : 0);
}

static void hide_call(struct tree *tree, struct lane *lane, struct call *call, struct call *outer)
{
	struct open_tree *open_tree = lane->thread->view;

	call->mark = HIDDEN;
	tree->hidden++;
	if (!outer || outer->mark == HIDDEN || open_tree->elided)
		return;
	note_inside(tree, lane, outer, "calls not shown");
	open_tree->elided = true;
}

static void tree_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct call *outer = open_tree_outer(lane, call);
	struct open_tree *open_tree = lane->thread->view;
	struct tree *tree = tree_of(pairing);

	if (lacks_credit(tree, outer) || (outer && outer->mark == HIDDEN)) {
		hide_call(tree, lane, call, outer);
		return;
	}
	if (!open_tree)
		open_tree = lane->thread->view = queue_new_tree(&tree->queue);
	open_tree_enter(open_tree, pairing->catalog, lane, call);
	account(tree, open_tree);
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
	struct open_tree *open_tree = lane->thread->view;
	struct tree *tree = tree_of(pairing);

	if (call->outcome >= CALL_EXITED)
		list_unreturned(tree, call);
	if (call->mark != HIDDEN) {
		open_tree_leave(open_tree, lane, call);
		account(tree, open_tree);
	}
	if (open_tree && lane->thread->open == 1) {
		queue_finish_tree(&tree->queue, open_tree);
		lane->thread->view = NULL;
	}
}

static void tree_offcpu(struct pairing *pairing, struct lane *lane, struct call *call,
			const struct offcpu_period *period)
{
	struct open_tree *open_tree = lane->thread->view;
	struct tree *tree = tree_of(pairing);

	if (call->mark == HIDDEN || lacks_credit(tree, true) ||
	    period->duration < tree->options->filter.slower_than)
		return;
	/* A tree without columns is for diff, and where a task is pre-empted is chance. */
	if (period->kind == OFF_PREEMPTED && !tree->queue.printer.columns.fields.count)
		return;
	open_tree_offcpu(open_tree, open_tree_state(open_tree, lane, call), period);
	account(tree, open_tree);
}

static void tree_sample(struct pairing *pairing, const struct event *event)
{
	struct tree *tree = tree_of(pairing);

	if (event->baseline)
		return;
	block_add_sample(&tree->loose, pairing->catalog, event);
	queue_set_pending(&tree->queue, &tree->loose);
}

static void describe_missing(const struct event *event, char note[NOTE_SIZE])
{
	if (event->kind == EVENT_RETURN)
		snprintf(note, NOTE_SIZE, "return of a call that began unseen");
	else if (event->kind == EVENT_BREAK)
		snprintf(note, NOTE_SIZE, "gap: the recording is damaged here");
	else if (event->count)
		snprintf(note, NOTE_SIZE, "gap: %s event%s lost on CPU %u",
			 format_count(event->count).text, plural(event->count), event->cpu);
	else
		snprintf(note, NOTE_SIZE, "gap: events lost on CPU %u", event->cpu);
}

static void tree_missing(struct pairing *pairing, struct lane *lane, const struct event *event)
{
	struct call *call = lane ? array_last(&lane->open) : NULL;
	bool inside = call && call->mark != HIDDEN;
	struct tree *tree = tree_of(pairing);
	char note[NOTE_SIZE];

	if (lacks_credit(tree, inside))
		return;
	describe_missing(event, note);
	if (inside)
		note_inside(tree, lane, call, note);
	else
		note_alone(tree, (struct line_position){ event->task, event->depth }, note);
}

static void note_hidden(struct tree *tree)
{
	char note[NOTE_SIZE];

	if (!tree->hidden)
		return;
	snprintf(note, sizeof(note), "%s call%s not shown; a pipe or -o FILE gets them all",
		 format_count(tree->hidden).text, plural(tree->hidden));
	note_alone(tree, (struct line_position){ 0 }, note);
	tree->hidden = 0;
}

/* A tree that comes late has old times too, so a call counts as stuck only once all is quiet. */
static void note_if_stuck(struct tree *tree, struct lane *lane, struct open_tree *open_tree)
{
	struct call *call = thread_innermost(lane->thread);
	uint64_t now = tree->pairing.run->now;
	char note[NOTE_SIZE];

	if (call->mark == HIDDEN || open_tree_state(open_tree, lane, call)->overdue ||
	    open_tree->touched == tree->idles || now < call->start + LIVE_PATIENCE ||
	    lacks_credit(tree, true))
		return;
	open_tree_state(open_tree, lane, call)->overdue = true;
	snprintf(note, sizeof(note), "still running after %s", format_time(now - call->start).text);
	if (columns_timed(&tree->queue.printer.columns)) {
		note_inside(tree, lane, call, note);
		open_tree->since = 0;
	}
}

static void print_if_overdue(struct pairing *pairing, struct lane *lane)
{
	struct open_tree *open_tree = lane->thread->view;

	if (!open_tree)
		return;
	note_if_stuck(tree_of(pairing), lane, open_tree);
	if (pairing->run->now < open_tree->since + LIVE_PATIENCE)
		return;
	open_tree->since = pairing->run->now;
	queue_print_tree(&tree_of(pairing)->queue, open_tree);
}

static int tree_begin(struct pairing *pairing)
{
	static const struct tree_fields for_calls = { false, 2, { FIELD_DURATION, FIELD_TID } };
	static const struct tree_fields for_samples = {
		false, 3, { FIELD_ELAPSED, FIELD_DURATION, FIELD_TID }
	};
	struct tree *tree = tree_of(pairing);
	struct tree_fields fields = tree->options->fields;

	if (!fields.chosen)
		fields = pairing->run->profile_kind ? for_samples : for_calls;
	tree->queue.printer.columns = (struct columns){ fields, pairing->run, pairing->catalog,
							tree->queue.printer.output->color };
	return 0;
}

static int tree_status(struct pairing *pairing)
{
	return tree_of(pairing)->queue.printer.output->status;
}

static int tree_idle(struct pairing *pairing)
{
	struct tree *tree = tree_of(pairing);
	struct output *output = tree->queue.printer.output;

	if (!tree->options->live)
		return output->status;
	pairing_visit(pairing, print_if_overdue);
	if (++tree->idles % IDLES_PER_COUNT == 0)
		note_hidden(tree);
	queue_print_pending(&tree->queue);
	tree->queue.credit =
		MIN(MAX(tree->queue.credit, -OVERDRAFT) + CREDIT_PER_IDLE, CREDIT_LIMIT);
	return output->text.length ? output_flush(output) : output->status;
}

static int compare_starts(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return a->start != b->start ? (a->start < b->start ? -1 : 1) : a->depth - b->depth;
}

static int tree_end(struct pairing *pairing)
{
	struct tree *tree = tree_of(pairing);

	note_hidden(tree);
	queue_print_pending(&tree->queue);
	array_sort(&tree->unreturned, compare_starts);
	tree_text_unreturned(&tree->queue.printer, tree->unreturned.items, tree->unreturned.count,
			     tree->unlisted);
	return output_flush(tree->queue.printer.output);
}

static void visit_free(struct pairing *pairing UNUSED, struct lane *lane)
{
	open_tree_free(lane->thread->view);
	lane->thread->view = NULL;
}

static void tree_destroy(struct pairing *pairing)
{
	struct tree *tree = tree_of(pairing);

	pairing_visit(pairing, visit_free);
	queue_free(&tree->queue);
	block_free(&tree->loose);
	array_free(&tree->unreturned);
	free(tree);
}

struct sink *tree_sink_new(struct output *output, const struct tree_options *options)
{
	static const struct pairing_ops ops = {
		.begin = tree_begin,
		.enter = tree_enter,
		.leave = tree_leave,
		.offcpu = tree_offcpu,
		.sample = tree_sample,
		.missing = tree_missing,
		.status = tree_status,
		.idle = tree_idle,
		.end = tree_end,
		.destroy = tree_destroy,
	};
	struct tree *tree = xcalloc(1, sizeof(*tree));

	tree->options = options;
	tree->queue.fold = !options->no_fold;
	tree->queue.printer.output = output;
	tree->thinned = options->live && output->terminal;
	tree->queue.credit = CREDIT_LIMIT;
	return filter_sink_new(pairing_init(&tree->pairing, &ops), &options->filter);
}
