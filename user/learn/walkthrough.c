// SPDX-License-Identifier: GPL-2.0
/* Matches the recorded calls with a lesson's scenes. The result is the lesson's walkthrough. */
#include "learn/walkthrough.h"

#include "base/alloc.h"

/* A call that could be one of a scene's outermost ones. */
struct candidate {
	struct call_node *call_node;
	size_t faults; /* how many of the `call` and `never` lines beneath it it fails */
};

/* The expected calls from one outermost one up to the next. */
struct part {
	const struct expected_call *expected;
	size_t count;
	bool *seen; /* by expected call */
	ARRAY(struct candidate) candidates; /* in order of time */
	struct timeline *timeline; /* NULL while calls are only being judged */
};

typedef ARRAY(struct part) part_array;

/* What the lines so far mean for the next. */
struct spot {
	size_t tree;
	const struct call_node *call_node;
	const struct expected_call *expected;
	unsigned int depth;
	size_t previous; /* where the line above at this depth is, or SIZE_MAX */
};

/* Of the expected calls that fit, the first that has not had its turn, or else the last. */
static const struct expected_call *find_expected(const struct part *part,
						 const struct call_node *call_node)
{
	const struct expected_call *found = NULL;

	for (size_t i = 1; i < part->count; i++) {
		if (!call_fits(&part->expected[i], call_node))
			continue;
		found = &part->expected[i];
		if (!part->seen[i])
			break;
	}
	return found;
}

static struct spot begin_tree(struct part *part, const struct handoff_node *handoff)
{
	struct spot spot = { .previous = SIZE_MAX };

	if (part->timeline) {
		spot.tree = part->timeline->trees.count;
		array_push(&part->timeline->trees, (struct scene_tree){ .handoff = handoff });
	}
	return spot;
}

static row_array *rows_at(const struct part *part, const struct spot *spot)
{
	return &part->timeline->trees.items[spot->tree].rows;
}

static void match_call(struct part *part, struct spot *spot, struct call_node *call_node,
		       const struct expected_call *expected);

/* A call that no expected call describes is left out, and its callees take its place. */
static void match_callees(struct part *part, struct spot *spot, struct call_node *parent)
{
	for (struct call_node *call_node = parent->first; call_node; call_node = call_node->next) {
		const struct expected_call *expected;

		if (as_handoff(call_node)) {
			struct spot work = begin_tree(part, as_handoff(call_node));

			match_callees(part, &work, call_node);
			continue;
		}
		expected = find_expected(part, call_node);
		/* Where a kernel has two of an expected call's names, one may only wrap the other. */
		if (expected && expected == spot->expected &&
		    call_node->func != spot->call_node->func)
			expected = NULL;
		if (expected)
			match_call(part, spot, call_node, expected);
		else
			match_callees(part, spot, call_node);
	}
}

static void match_call(struct part *part, struct spot *spot, struct call_node *call_node,
		       const struct expected_call *expected)
{
	struct spot inside = { spot->tree, call_node, expected, spot->depth + 1, SIZE_MAX };
	size_t start = part->timeline ? rows_at(part, spot)->count : 0;
	bool *seen = &part->seen[expected - part->expected];

	if (part->timeline) {
		struct walkthrough_row *row =
			row_array_add(rows_at(part, spot), expected, call_node);

		row->sentence = *seen ? NULL : expected->sentence;
		row->depth = spot->depth;
		row->interrupts = spot->call_node && call_node->context != spot->call_node->context;
		call_node->taken = true;
	}
	*seen = true;
	match_callees(part, &inside, call_node);
	if (part->timeline && (spot->previous == SIZE_MAX ||
			       !row_array_fold(rows_at(part, spot), spot->previous, start)))
		spot->previous = start;
}

static bool is_fault(const struct part *part, size_t index)
{
	return part->expected[index].need == (part->seen[index] ? NEED_NEVER : NEED_ALWAYS);
}

/* Returns the number of faults. */
static size_t match_part(struct part *part, struct call_node *call_node)
{
	struct spot spot = begin_tree(part, NULL);
	size_t faults = 0;

	memset(part->seen, 0, part->count * sizeof(*part->seen));
	match_call(part, &spot, call_node, part->expected);
	for (size_t i = 0; i < part->count; i++)
		faults += is_fault(part, i);
	return faults;
}

static void find_candidates(struct part *part, struct call_node *parent)
{
	for (struct call_node *call_node = parent->first; call_node; call_node = call_node->next) {
		if (!call_node->taken && !as_handoff(call_node) &&
		    call_fits(part->expected, call_node))
			array_push(&part->candidates,
				   (struct candidate){ call_node, match_part(part, call_node) });
		find_candidates(part, call_node);
	}
}

/* Of two that begin together, the longer encloses the other. */
static int compare_candidates(const void *left, const void *right)
{
	const struct call_node *a = ((const struct candidate *)left)->call_node;
	const struct call_node *b = ((const struct candidate *)right)->call_node;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->duration < b->duration) - (a->duration > b->duration);
}

/* The earliest of the best calls for a later part, if the scene begins with that candidate. */
static const struct candidate *find_partner(const struct part *part, const struct part *opening,
					    const struct candidate *candidate)
{
	const struct call_node *first = candidate->call_node;
	const struct candidate *best = NULL;
	uint64_t end = first->start + first->duration, limit = end;
	bool follows = part->expected->position == POSITION_THEN;

	if (follows)
		limit = candidate == array_last(&opening->candidates) ?
				UINT64_MAX :
				candidate[1].call_node->start;
	for (size_t i = 0; i < part->candidates.count; i++) {
		const struct candidate *other = &part->candidates.items[i];
		const struct call_node *call_node = other->call_node;

		if (call_node->start > limit)
			break;
		if (call_node->taken || call_node == first ||
		    (best && best->faults <= other->faults))
			continue;
		if (follows ? call_node->start >= end :
			      call_node->task->key != first->task->key &&
				      call_node->start + call_node->duration >= first->start)
			best = other;
	}
	return best;
}

/* The earliest call that no scene has shown, among those that differ least from this scene. */
static const struct candidate *choose(const part_array *parts)
{
	const struct part *opening = parts->items;
	const struct candidate *best = NULL;
	size_t fewest = SIZE_MAX;

	for (size_t i = 0; i < opening->candidates.count && fewest; i++) {
		const struct candidate *candidate = &opening->candidates.items[i];
		size_t faults = candidate->faults;

		for (size_t later = 1; later < parts->count && faults < fewest; later++) {
			const struct part *part = &parts->items[later];
			const struct candidate *partner = find_partner(part, opening, candidate);

			faults += partner ? partner->faults : part->count;
		}
		if (faults < fewest) {
			best = candidate;
			fewest = faults;
		}
	}
	return best;
}

static void add_mismatch(struct walkthrough *walkthrough, struct scene_result *result,
			 const struct expected_call *expected)
{
	struct buffer text = { 0 };

	for (size_t i = 0; i < expected->targets.count; i++)
		buffer_printf(&text, "%s%s", i ? " or " : "", expected->targets.items[i]);
	for (size_t i = 0; i < expected->assertions.count && !expected->absent; i++) {
		const struct assertion *assertion = &expected->assertions.items[i];

		buffer_printf(&text, " %s %s %s %s", i ? "and" : "with", assertion->label,
			      assertion->negated ? "!=" : "=", assertion->pattern);
	}
	array_push(
		&result->mismatches,
		xasprintf(expected->need == NEED_NEVER ? "the lesson expects no call of %s here" :
			  expected->absent ? "this kernel has no %s that can be hooked" :
					     "the lesson expects a call of %s, which was not seen",
			  buffer_string(&text)));
	walkthrough->worth_retrying |= !expected->absent;
	buffer_free(&text);
}

static void split_scene(const struct scene *scene, struct forest *forest, part_array *parts)
{
	array_push(parts, (struct part){ scene->expected_calls.items, 1 });
	for (size_t i = 1; i < scene->expected_calls.count; i++) {
		const struct expected_call *expected = &scene->expected_calls.items[i];

		if (expected->position != POSITION_INSIDE)
			array_push(parts, (struct part){ expected });
		array_last(parts)->count++;
	}
	for (size_t i = 0; i < parts->count; i++) {
		struct part *part = &parts->items[i];

		part->seen = xcalloc(part->count, sizeof(*part->seen));
		find_candidates(part, &forest->root);
		array_sort(&part->candidates, compare_candidates);
	}
}

static void show_part(struct walkthrough *walkthrough, struct scene_result *result,
		      struct part *part, const struct candidate *chosen)
{
	if (!chosen) {
		add_mismatch(walkthrough, result, part->expected);
		return;
	}
	part->timeline = &result->timeline;
	match_part(part, chosen->call_node);
	for (size_t i = 0; i < part->count; i++)
		if (is_fault(part, i))
			add_mismatch(walkthrough, result, &part->expected[i]);
}

static void match_scene(struct walkthrough *walkthrough, struct scene_result *result,
			struct forest *forest)
{
	part_array parts = { 0 };
	const struct candidate *first;

	split_scene(result->scene, forest, &parts);
	first = choose(&parts);
	show_part(walkthrough, result, parts.items, first);
	for (size_t i = 1; first && i < parts.count; i++)
		show_part(walkthrough, result, &parts.items[i],
			  find_partner(&parts.items[i], parts.items, first));
	timeline_arrange(&result->timeline);
	for (size_t i = 0; i < result->timeline.lines.count; i++)
		if (result->timeline.lines.items[i].row->sentence)
			result->timeline.lines.items[i].row->number = ++walkthrough->sentences;
	for (size_t i = 0; i < parts.count; i++) {
		free(parts.items[i].seen);
		array_free(&parts.items[i].candidates);
	}
	array_free(&parts);
}

void walkthrough_make(struct walkthrough *walkthrough, const struct lesson *lesson,
		      struct forest *forest)
{
	*walkthrough = (struct walkthrough){ lesson, forest };
	for (size_t i = 0; i < lesson->scenes.count; i++) {
		array_push(&walkthrough->scene_results,
			   (struct scene_result){ &lesson->scenes.items[i] });
		match_scene(walkthrough, array_last(&walkthrough->scene_results), forest);
	}
}

void walkthrough_free(struct walkthrough *walkthrough)
{
	for (size_t i = 0; i < walkthrough->scene_results.count; i++) {
		struct scene_result *result = &walkthrough->scene_results.items[i];

		timeline_free(&result->timeline);
		string_array_free(&result->mismatches);
	}
	array_free(&walkthrough->scene_results);
}
