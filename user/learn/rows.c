// SPDX-License-Identifier: GPL-2.0
/* Holds one recorded call against an expected one, and makes a line of a scene from the two. */
#include "learn/rows.h"

#include <fnmatch.h>

#include "learn/expected_call.h"
#include "values/compile.h"
#include "views/value_text.h"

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

bool call_fits(const struct expected_call *expected, const struct call_node *call_node)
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

struct walkthrough_row *row_array_add(row_array *rows, const struct expected_call *expected,
				      const struct call_node *call_node)
{
	array_push(rows, (struct walkthrough_row){
				 .call_node = call_node,
				 .expected = expected,
				 .arguments = describe_values(expected, call_node, false),
				 .results = describe_values(expected, call_node, true),
				 .duration = call_node->duration,
				 .repeats = 1,
			 });
	return array_last(rows);
}

static bool same_row(const struct walkthrough_row *a, const struct walkthrough_row *b)
{
	return a->expected == b->expected && a->call_node->func == b->call_node->func &&
	       a->depth == b->depth && a->call_node->outcome == b->call_node->outcome &&
	       !strcmp(a->arguments, b->arguments) && !strcmp(a->results, b->results);
}

static void drop_rows(row_array *rows, size_t count)
{
	for (; rows->count > count; rows->count--) {
		free(array_last(rows)->arguments);
		free(array_last(rows)->results);
	}
}

bool row_array_fold(row_array *rows, size_t previous, size_t start)
{
	struct walkthrough_row *first = &rows->items[previous], *again = &rows->items[start];
	size_t length = rows->count - start;

	if (start - previous != length)
		return false;
	for (size_t i = 0; i < length; i++)
		if (!same_row(&first[i], &again[i]) || (i && first[i].repeats != again[i].repeats))
			return false;
	for (size_t i = 0; i < length; i++)
		first[i].duration += again[i].duration;
	first->repeats++;
	drop_rows(rows, start);
	return true;
}

void row_array_free(row_array *rows)
{
	drop_rows(rows, 0);
	array_free(rows);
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
