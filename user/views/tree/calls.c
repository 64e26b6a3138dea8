// SPDX-License-Identifier: GPL-2.0
/* The call tree as text: decides when each thread's lines are printed, and which in a flood. */
#include "views/tree/calls.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "model/merged_tree.h"
#include "views/tree/interrupts.h"
#include "views/tree/link_text.h"
#include "views/tree/queue.h"

/* Beyond this age a live tree is printed in parts, and no longer waits for its work. */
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

/* As a call's mark, which is otherwise the number of its tree; and as a hand-off's. */
#define HIDDEN 0

struct tree {
	struct pairing pairing;
	const struct tree_options *options;
	struct tree_queue queue;
	struct interrupts interrupts;
	struct block loose;
	struct buffer words;
	struct open_tree *latest; /* by time: the one whose lines are not printed yet, or NULL */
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

/* NULL for a hidden call. */
static struct open_tree *tree_holding(const struct lane *lane, const struct call *call)
{
	struct open_tree *open_tree = lane->thread->view;

	while (open_tree && open_tree->number != call->mark)
		open_tree = open_tree->below;
	return open_tree;
}

static const struct columns *columns_of(const struct tree *tree)
{
	return &tree->queue.printer.columns;
}

static struct buffer *new_words(struct tree *tree)
{
	tree->words.length = 0;
	return &tree->words;
}

static void visit_print(struct pairing *pairing, struct lane *lane)
{
	for (struct open_tree *open_tree = lane->thread->view; open_tree;
	     open_tree = open_tree->below)
		queue_print_tree(&tree_of(pairing)->queue, open_tree);
}

static void take_turn(struct tree *tree, struct open_tree *open_tree)
{
	if (!tree->options->by_time || tree->latest == open_tree)
		return;
	queue_print_tree(&tree->queue, tree->latest);
	tree->latest = open_tree;
}

static void account(struct tree *tree, struct open_tree *open_tree)
{
	take_turn(tree, open_tree);
	open_tree->touched = tree->idles;
	open_tree->elided = false;
	if (queue_account(&tree->queue, open_tree))
		pairing_visit(&tree->pairing, visit_print);
}

static void note_inside(struct tree *tree, struct lane *lane, struct call *call,
			enum line_kind kind, const char *note)
{
	struct open_tree *open_tree = tree_holding(lane, call);

	open_tree_add_words(open_tree, open_tree_state(open_tree, lane, call), kind, note);
	account(tree, open_tree);
}

static void note_alone(struct tree *tree, struct line_position position, enum line_kind kind,
		       const char *note)
{
	take_turn(tree, NULL);
	block_add_words(&tree->loose, kind, position, note);
	tree->queue.credit--;
	queue_set_pending(&tree->queue, &tree->loose);
}

static bool lacks_credit(const struct tree *tree, bool begun)
{
	return tree->thinned && tree->queue.credit <= (begun ? -OVERDRAFT : 0);
}

static void hide_call(struct tree *tree, struct lane *lane, struct call *outer)
{
	struct open_tree *open_tree = outer ? tree_holding(lane, outer) : NULL;

	tree->hidden++;
	if (!open_tree || open_tree->elided)
		return;
	note_inside(tree, lane, outer, LINE_NOTE, "calls not shown");
	open_tree->elided = true;
}

static struct open_tree *add_tree(struct tree *tree, struct thread *thread)
{
	struct open_tree *open_tree = queue_new_tree(&tree->queue);

	open_tree->below = thread->view;
	open_tree->number = open_tree->below ? open_tree->below->number + 1 : 1;
	thread->view = open_tree;
	return open_tree;
}

static void finish_tree(struct tree *tree, struct thread *thread, struct open_tree *open_tree)
{
	struct open_tree *above = thread->view;

	while (above != open_tree && above->below != open_tree)
		above = above->below;
	if (above == open_tree)
		thread->view = open_tree->below;
	else
		above->below = open_tree->below;
	tree->latest = NULL;
	queue_finish_tree(&tree->queue, open_tree);
}

/* An outermost call can begin while an interrupt's is open, if its tree arrives late. */
static struct open_tree *tree_for(struct tree *tree, struct lane *lane, const struct call *outer)
{
	struct open_tree *newest = lane->thread->view;

	if (outer)
		return tree_holding(lane, outer);
	return newest && !newest->graft ? newest : add_tree(tree, lane->thread);
}

/* The graft under which the work of this hand-off can still go, or NULL. */
static struct graft *claim_graft(struct tree *tree, const struct handoff *cause,
				 const struct call *work)
{
	struct graft *graft = cause->view;

	if (!graft)
		return NULL;
	graft->work = *work;
	if (!graft->printed && graft->generation < GRAFT_GENERATIONS && !lacks_credit(tree, true))
		return graft;
	graft_settle(graft, NULL, NULL);
	return NULL;
}

static void tree_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	const struct handoff *cause = pairing_cause(pairing, call);
	struct call *outer = open_tree_outer(lane, call);
	struct tree *tree = tree_of(pairing);
	struct graft *graft = cause ? claim_graft(tree, cause, call) : NULL;
	struct open_tree *open_tree;

	if (graft) {
		if (outer && outer->mark != HIDDEN) {
			buffer_printf(new_words(tree),
				      "<- %s ran here, and is shown with its cause",
				      catalog_label(pairing->catalog, call->func));
			note_inside(tree, lane, outer, LINE_LINK, buffer_string(&tree->words));
		}
		open_tree = add_tree(tree, lane->thread);
		open_tree->graft = graft;
	} else if (lacks_credit(tree, outer) || (outer && outer->mark == HIDDEN)) {
		hide_call(tree, lane, outer);
		return;
	} else {
		open_tree = tree_for(tree, lane, outer);
	}
	call->mark = open_tree->number;
	if (interrupts_enter(&tree->interrupts, open_tree, pairing->catalog, lane, call))
		return;
	if (cause)
		link_add_cause(new_words(tree), columns_of(tree), cause, call);
	open_tree_enter(open_tree, pairing->catalog, lane, call,
			cause ? buffer_string(&tree->words) : NULL);
	account(tree, open_tree);
}

/* Exits are without number in a long run; crashes, and calls still running at its end, are not. */
static void list_unreturned(struct tree *tree, const struct call *call)
{
	if (call->outcome == CALL_RUNNING || outcome_is_crash(call->outcome) ||
	    tree->unreturned.count < EXITS_LISTED)
		array_push(&tree->unreturned, *call);
	else
		tree->unlisted++;
}

static void tree_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct open_tree *open_tree = tree_holding(lane, call);
	struct tree *tree = tree_of(pairing);
	size_t lines;

	if (call->outcome >= CALL_EXITED)
		list_unreturned(tree, call);
	if (!open_tree)
		return;
	lines = open_tree->block.lines.count;
	if (!interrupts_leave(open_tree, pairing->catalog, lane, call))
		open_tree_leave(open_tree, lane, call);
	else if (open_tree->open && open_tree->block.lines.count == lines)
		return;
	account(tree, open_tree);
	if (!open_tree->open)
		finish_tree(tree, lane->thread, open_tree);
}

static void tree_offcpu(struct pairing *pairing, struct lane *lane, struct call *call,
			const struct offcpu_period *period)
{
	struct open_tree *open_tree = tree_holding(lane, call);
	struct tree *tree = tree_of(pairing);
	struct offcpu_period shown = *period;

	if (!open_tree || lacks_credit(tree, true) ||
	    open_tree_state(open_tree, lane, call)->collapsed ||
	    period->duration < tree->options->filter.slower_than)
		return;
	/* A tree without columns is for diff, and where a task is pre-empted is chance. */
	if (period->kind == OFF_PREEMPTED && !columns_of(tree)->fields.count)
		return;
	/* Among other tasks' lines it stands where it ended. */
	if (tree->options->by_time)
		shown.start += shown.duration;
	link_add_wakeup(new_words(tree), columns_of(tree), period);
	open_tree_offcpu(open_tree, open_tree_state(open_tree, lane, call), &shown,
			 buffer_string(&tree->words));
	account(tree, open_tree);
}

static void tree_handoff(struct pairing *pairing, struct lane *lane, struct call *call,
			 struct handoff *handoff)
{
	struct open_tree *open_tree = tree_holding(lane, call);
	struct tree *tree = tree_of(pairing);
	bool grafts = !tree->options->by_time;
	struct line *line;

	if (!open_tree || lacks_credit(tree, true))
		return;
	handoff->mark = call->mark;
	link_add_handoff(new_words(tree), columns_of(tree), handoff, true);
	line = open_tree_add_words(open_tree, open_tree_state(open_tree, lane, call),
				   grafts ? LINE_HANDOFF : LINE_LINK, buffer_string(&tree->words));
	line->time = handoff->time;
	line->cpu = handoff->cpu;
	if (grafts) {
		line->graft = handoff->view = xcalloc(1, sizeof(struct graft));
		line->graft->handoff = *handoff;
		line->graft->generation = open_tree->graft ? open_tree->graft->generation + 1 : 0;
		open_tree->block.has_grafts = true;
	}
	account(tree, open_tree);
}

static void tree_fate(struct pairing *pairing, struct handoff *handoff, enum fate fate,
		      const struct handoff *other)
{
	struct graft *graft = handoff->view;
	struct tree *tree = tree_of(pairing);
	bool printed = graft ? graft->printed : handoff->mark != HIDDEN;

	if (graft) {
		graft->handoff = *handoff;
		graft->other = other ? *other : (struct handoff){ 0 };
		graft->fate = fate;
	}
	if (fate == FATE_RAN)
		return;
	if (graft)
		graft_settle(graft, NULL, NULL);
	queue_release(&tree->queue, 0);
	if (!printed || fate == FATE_FILTERED || lacks_credit(tree, false))
		return;
	link_add_cause(new_words(tree), columns_of(tree), handoff, NULL);
	link_add_fate(&tree->words, columns_of(tree), fate, other);
	note_alone(tree, (struct line_position){ 0 }, LINE_LINK, buffer_string(&tree->words));
}

static void tree_forget(struct handoff *handoff)
{
	if (handoff->view)
		graft_settle(handoff->view, NULL, NULL);
}

static void tree_sample(struct pairing *pairing, const struct event *event)
{
	struct tree *tree = tree_of(pairing);

	if (event->baseline)
		return;
	take_turn(tree, NULL);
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
		note_inside(tree, lane, call, LINE_NOTE, note);
	else
		note_alone(tree, (struct line_position){ event->task, event->depth }, LINE_NOTE,
			   note);
}

static void note_hidden(struct tree *tree)
{
	char note[NOTE_SIZE];

	if (!tree->hidden)
		return;
	snprintf(note, sizeof(note), "%s call%s not shown; a pipe or -o FILE gets them all",
		 format_count(tree->hidden).text, plural(tree->hidden));
	note_alone(tree, (struct line_position){ 0 }, LINE_NOTE, note);
	tree->hidden = 0;
}

/* A tree that comes late has old times too, so a call counts as stuck only once all is quiet. */
static void note_if_stuck(struct tree *tree, struct lane *lane)
{
	struct call *call = thread_innermost(lane->thread);
	struct open_tree *open_tree = tree_holding(lane, call);
	uint64_t now = tree->pairing.run->now;
	char note[NOTE_SIZE];

	if (!open_tree || open_tree_state(open_tree, lane, call)->overdue ||
	    open_tree->touched == tree->idles || now < call->start + LIVE_PATIENCE ||
	    lacks_credit(tree, true))
		return;
	open_tree_state(open_tree, lane, call)->overdue = true;
	snprintf(note, sizeof(note), "still running after %s", format_time(now - call->start).text);
	if (columns_timed(columns_of(tree))) {
		note_inside(tree, lane, call, LINE_NOTE, note);
		open_tree->since = 0;
	}
}

static void print_if_overdue(struct pairing *pairing, struct lane *lane)
{
	note_if_stuck(tree_of(pairing), lane);
	for (struct open_tree *open_tree = lane->thread->view; open_tree;
	     open_tree = open_tree->below) {
		if (pairing->run->now < open_tree->since + LIVE_PATIENCE)
			continue;
		open_tree->since = pairing->run->now;
		queue_print_tree(&tree_of(pairing)->queue, open_tree);
	}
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
	if (!tree->options->interrupts)
		interrupts_init(&tree->interrupts, pairing->run);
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
	queue_release(&tree->queue, pairing->run->now - MIN(pairing->run->now, LIVE_PATIENCE));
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
	queue_release(&tree->queue, UINT64_MAX);
	queue_print_pending(&tree->queue);
	array_sort(&tree->unreturned, compare_starts);
	tree_text_unreturned(&tree->queue.printer, tree->unreturned.items, tree->unreturned.count,
			     tree->unlisted);
	tree_text_collapsed(&tree->queue.printer, tree->interrupts.calls);
	return output_flush(tree->queue.printer.output);
}

static void visit_free(struct pairing *pairing UNUSED, struct lane *lane)
{
	while (lane->thread->view) {
		struct open_tree *open_tree = lane->thread->view;

		lane->thread->view = open_tree->below;
		open_tree_free(open_tree);
	}
}

static void tree_destroy(struct pairing *pairing)
{
	struct tree *tree = tree_of(pairing);

	pairing_visit(pairing, visit_free);
	queue_free(&tree->queue);
	interrupts_free(&tree->interrupts);
	block_free(&tree->loose);
	buffer_free(&tree->words);
	array_free(&tree->unreturned);
	free(tree);
}

struct sink *calls_sink_new(struct output *output, const struct tree_options *options)
{
	static const struct pairing_ops ops = {
		.begin = tree_begin,
		.enter = tree_enter,
		.leave = tree_leave,
		.offcpu = tree_offcpu,
		.handoff = tree_handoff,
		.fate = tree_fate,
		.forget = tree_forget,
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
	return pairing_init(&tree->pairing, &ops);
}
