// SPDX-License-Identifier: GPL-2.0
/* Matches the recorded calls with a lesson's scenes. The result is the lesson's walkthrough. */
#include "learn/walkthrough.h"

#include <fnmatch.h>

#include "base/alloc.h"
#include "learn/expected_call.h"
#include "values/compile.h"
#include "views/value_text.h"

struct matcher {
	const struct scene *scene;
	struct scene_result *result; /* NULL while a call is only being judged */
	bool *seen; /* by expected call */
	struct call_node *best;
	size_t fewest; /* of the best one's faults */
};

/* What the lines so far mean for the next. */
struct spot {
	const struct call_node *call_node;
	const struct expected_call *expected;
	unsigned int depth;
	size_t previous; /* where the line above at this depth is, or SIZE_MAX */
};

static bool find_value(const struct shown_value *shown, const struct call_node *call_node,
		       struct value *value)
{
	struct values values = shown->at_return ? call_node->return_values :
						  call_node->entry_values;

	for (size_t i = 0; i < shown->names.count; i++)
		if (values_find(values, shown->names.items[i], value))
			return true;
	return false;
}

/* Where a kernel cannot give the value, the order of the calls has to decide. */
static bool meets(const struct expected_call *expected, const struct assertion *assertion,
		  const struct call_node *call_node)
{
	const struct shown_value *shown = expected_call_value(expected, assertion->label);
	struct value value = { .text = call_node->task->comm, .type = VALUE_STRING };
	struct buffer text = { 0 };
	bool matches;

	if (shown && !find_value(shown, call_node, &value))
		return true;
	value.flags = 0;
	if (value.type == VALUE_STRING)
		buffer_puts(&text, value.text);
	else
		value_add_text(&text, &value);
	matches = !fnmatch(assertion->pattern, buffer_string(&text), 0);
	buffer_free(&text);
	return matches != assertion->negated;
}

static bool fits(const struct expected_call *expected, const struct call_node *call_node)
{
	bool named = false;

	for (size_t i = 0; i < expected->targets.count && !named; i++)
		named = call_node->func ?
				target_covers(expected->targets.items[i], call_node->func->module,
					      call_node->func->name) :
				!strcmp(expected->targets.items[i], SLEEP_NAME);
	for (size_t i = 0; i < expected->assertions.count && named; i++)
		named = meets(expected, &expected->assertions.items[i], call_node);
	return named;
}

/* Of the expected calls that fit, the first that has not had its turn, or else the last. */
static const struct expected_call *find_expected(const struct matcher *matcher,
						 const struct call_node *call_node)
{
	const struct expected_call *found = NULL;

	for (size_t i = 1; i < matcher->scene->expected_calls.count; i++) {
		const struct expected_call *expected = &matcher->scene->expected_calls.items[i];

		if (!fits(expected, call_node))
			continue;
		found = expected;
		if (!matcher->seen[i])
			break;
	}
	return found;
}

static char *describe_values(const struct expected_call *expected,
			     const struct call_node *call_node, bool at_return)
{
	struct buffer result = { 0 }, list = { 0 };
	struct value value;

	for (size_t i = 0; i < expected->shown_values.count; i++) {
		const struct shown_value *shown = &expected->shown_values.items[i];

		if (shown->at_return != at_return || !find_value(shown, call_node, &value))
			continue;
		value.name = shown->label;
		if (at_return && !strcmp(shown->label, "retval")) {
			buffer_puts(&result, " = ");
			value_add_text(&result, &value);
		} else {
			buffer_puts(&list, list.length ? ", " : "");
			value_add_named(&list, &value);
		}
	}
	if (list.length)
		buffer_printf(&result, at_return ? " {%s}" : "%s", buffer_string(&list));
	buffer_free(&list);
	return buffer_string(&result);
}

static void add_row(struct matcher *matcher, const struct spot *spot,
		    const struct call_node *call_node, const struct expected_call *expected)
{
	array_push(&matcher->result->rows,
		   (struct walkthrough_row){
			   .call_node = call_node,
			   .expected = expected,
			   .sentence =
				   !matcher->seen[expected - matcher->scene->expected_calls.items] ?
					   expected->sentence :
					   NULL,
			   .arguments = describe_values(expected, call_node, false),
			   .results = describe_values(expected, call_node, true),
			   .duration = call_node->duration,
			   .repeats = 1,
			   .depth = spot->depth,
			   .interrupts = call_node->context !=
					 (spot->call_node ? spot->call_node->context : 0),
		   });
}

static bool same_row(const struct walkthrough_row *a, const struct walkthrough_row *b)
{
	return a->expected == b->expected && a->call_node->func == b->call_node->func &&
	       a->depth == b->depth && a->call_node->outcome == b->call_node->outcome &&
	       !strcmp(a->arguments, b->arguments) && !strcmp(a->results, b->results);
}

static void drop_rows(struct scene_result *result, size_t count)
{
	for (; result->rows.count > count; result->rows.count--) {
		free(array_last(&result->rows)->arguments);
		free(array_last(&result->rows)->results);
	}
}

/* If the lines from @start on repeat those of the call above, they are counted there. */
static void fold(struct scene_result *result, struct spot *spot, size_t start)
{
	struct walkthrough_row *rows = result->rows.items;
	size_t length = result->rows.count - start, previous = spot->previous;
	bool same = previous != SIZE_MAX && start - previous == length;

	for (size_t i = 0; same && i < length; i++)
		same = same_row(&rows[previous + i], &rows[start + i]) &&
		       (!i || rows[previous + i].repeats == rows[start + i].repeats);
	if (!same) {
		spot->previous = start;
		return;
	}
	for (size_t i = 0; i < length; i++)
		rows[previous + i].duration += rows[start + i].duration;
	rows[previous].repeats++;
	drop_rows(result, start);
}

static void match_call(struct matcher *matcher, struct spot *spot, struct call_node *call_node,
		       const struct expected_call *expected);

/* A call that no expected call describes is left out, and its callees take its place. */
static void tell_callees(struct matcher *matcher, struct spot *spot, struct call_node *parent)
{
	for (struct call_node *call_node = parent->first; call_node; call_node = call_node->next) {
		const struct expected_call *expected = find_expected(matcher, call_node);

		/* Where a kernel has two of an expected call's names, one may only wrap the other. */
		if (expected && expected == spot->expected &&
		    call_node->func != spot->call_node->func)
			expected = NULL;
		if (expected)
			match_call(matcher, spot, call_node, expected);
		else
			tell_callees(matcher, spot, call_node);
	}
}

static void match_call(struct matcher *matcher, struct spot *spot, struct call_node *call_node,
		       const struct expected_call *expected)
{
	size_t start = matcher->result ? matcher->result->rows.count : 0;

	if (matcher->result) {
		add_row(matcher, spot, call_node, expected);
		call_node->taken = true;
	}
	matcher->seen[expected - matcher->scene->expected_calls.items] = true;
	tell_callees(matcher, &(struct spot){ call_node, expected, spot->depth + 1, SIZE_MAX },
		     call_node);
	if (matcher->result)
		fold(matcher->result, spot, start);
}

static void tell_scene(struct matcher *matcher, struct call_node *call_node)
{
	memset(matcher->seen, 0, matcher->scene->expected_calls.count * sizeof(*matcher->seen));
	match_call(matcher, &(struct spot){ .previous = SIZE_MAX }, call_node,
		   matcher->scene->expected_calls.items);
}

static bool is_fault(const struct matcher *matcher, size_t index)
{
	return matcher->scene->expected_calls.items[index].need ==
	       (matcher->seen[index] ? NEED_NEVER : NEED_ALWAYS);
}

/* The earliest call that no scene has shown, among those that differ least from this scene. */
static void choose(struct matcher *matcher, struct call_node *parent)
{
	for (struct call_node *call_node = parent->first; call_node; call_node = call_node->next) {
		size_t faults = 0;

		if (!call_node->taken && fits(matcher->scene->expected_calls.items, call_node)) {
			tell_scene(matcher, call_node);
			for (size_t i = 0; i < matcher->scene->expected_calls.count; i++)
				faults += is_fault(matcher, i);
			if (!matcher->best || faults < matcher->fewest ||
			    (faults == matcher->fewest &&
			     call_node->start < matcher->best->start)) {
				matcher->best = call_node;
				matcher->fewest = faults;
			}
		}
		choose(matcher, call_node);
	}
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

static void match_scene(struct walkthrough *walkthrough, struct scene_result *result,
			struct forest *forest)
{
	const struct scene *scene = result->scene;
	struct matcher matcher = { scene,
				   .seen = xcalloc(scene->expected_calls.count, sizeof(bool)) };

	choose(&matcher, &forest->root);
	matcher.result = result;
	if (matcher.best)
		tell_scene(&matcher, matcher.best);
	for (size_t i = 0; i < (matcher.best ? scene->expected_calls.count : 1); i++)
		if (is_fault(&matcher, i))
			add_mismatch(walkthrough, result, &scene->expected_calls.items[i]);
	free(matcher.seen);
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

		drop_rows(result, 0);
		array_free(&result->rows);
		string_array_free(&result->mismatches);
	}
	array_free(&walkthrough->scene_results);
}

bool scene_goes_on(const struct scene_result *result, size_t index, unsigned int depth)
{
	while (++index < result->rows.count)
		if (result->rows.items[index].depth <= depth)
			return result->rows.items[index].depth == depth;
	return false;
}

char *row_remark(const struct walkthrough_row *row)
{
	struct buffer text = { 0 };

	if (row->repeats > 1)
		buffer_printf(&text, "x%u", row->repeats);
	if (row->interrupts)
		buffer_printf(&text, "%sin a %s", text.length ? ", " : "",
			      context_name(row->call_node->context));
	if (row->call_node->outcome != CALL_RETURNED && row->call_node->outcome != CALL_INSTANT)
		buffer_printf(&text, "%s%s", text.length ? ", " : "",
			      outcome_is_death(row->call_node->outcome) ? "never returns" :
									  "return not seen");
	return buffer_string(&text);
}
