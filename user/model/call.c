// SPDX-License-Identifier: GPL-2.0
/* One call of a hooked function. */
#include "model/call.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/array.h"

static bool ends_with(const struct stack *stack, const struct stack *outer)
{
	if (stack->cut || outer->cut || stack->count < outer->count)
		return false;
	for (uint32_t i = 0; i < outer->count; i++)
		if (stack->frames[stack->count - outer->count + i].func != outer->frames[i].func)
			return false;
	return true;
}

uint32_t call_own_frames(const struct catalog *catalog, const struct call *call,
			 const struct call *parent)
{
	const struct stack *stack;
	uint32_t own;

	if (!call->stack)
		return 0;
	stack = catalog_stack(catalog, call->stack);
	if (!parent)
		return stack->count;
	if (parent->stack && ends_with(stack, catalog_stack(catalog, parent->stack))) {
		own = stack->count - catalog_stack(catalog, parent->stack)->count;
		/* A parent that made a tail call has no frame. */
		return own - (own && stack->frames[own - 1].func == parent->func);
	}
	for (own = 0; own < stack->count; own++)
		if (stack->frames[own].func == parent->func)
			return own;
	return 0;
}

uint32_t call_path(const struct catalog *catalog, const struct call *outermost,
		   const struct call *call)
{
	ARRAY(struct frame) frames = { 0 };
	struct stack path = { 0 };
	uint32_t id;

	if (call->stack || call == outermost)
		return call->stack;
	for (; !call->stack && call != outermost; call--)
		array_push(&frames, (struct frame){ .func = call[-1].func });
	if (call->stack)
		path = *catalog_stack(catalog, call->stack);
	for (uint32_t i = 0; i < path.count; i++)
		array_push(&frames, path.frames[i]);
	path.frames = frames.items;
	path.count = frames.count;
	id = catalog_add_stack((struct catalog *)catalog, &path);
	array_free(&frames);
	return id;
}

const char *context_name(enum context context)
{
	static const char *const names[CONTEXTS] = { "task", "softirq", "hardirq", "nmi" };

	return names[context];
}

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[OUTCOMES] = {
		[CALL_OPEN] = "open",	      [CALL_RETURNED] = "returned",
		[CALL_RETURN_LOST] = "lost",  [CALL_EXITED] = "exited",
		[CALL_RUNNING] = "running",   [CALL_UNSURE] = "unknown",
		[CALL_ENTRY_ONLY] = "entry",  [CALL_JUMPED] = "jumped",
		[CALL_EXECUTED] = "exec",     [CALL_UNHOOKED] = "unhooked",
		[CALL_INSTANT] = "instant",   [CALL_OOPSED] = "oopsed",
		[CALL_PANICKED] = "panicked",
	};

	return names[outcome];
}

bool call_result(const struct call *call, struct value *value)
{
	for (struct values rest = call->return_values; values_next(&rest, value);)
		if (value->flags & VALUE_RESULT)
			return true;
	return false;
}

bool call_value_is_late(const struct call *call, const struct value *value)
{
	struct value early;

	return !(value->flags & VALUE_RESULT) &&
	       values_find(call->entry_values, value->name, &early) && early.type == VALUE_FAULT;
}

bool call_read_late(const struct call *call, struct value *value)
{
	struct value late;

	if (value->type != VALUE_FAULT || !values_find(call->return_values, value->name, &late) ||
	    !call_value_is_late(call, &late))
		return false;
	*value = late;
	return true;
}

struct values call_values(const struct call *call, struct buffer *packed)
{
	struct value value, other;

	packed->length = 0;
	for (struct values rest = call->entry_values; values_next(&rest, &value);) {
		call_read_late(call, &value);
		values_add_once(packed, &value);
	}
	for (struct values rest = call->return_values; values_next(&rest, &value);) {
		char *renamed = NULL;

		if (call_value_is_late(call, &value))
			continue;
		if (values_find(call->entry_values, value.name, &other))
			value.name = renamed = xasprintf("%s@return", value.name);
		values_add_once(packed, &value);
		free(renamed);
	}
	return values_in(packed);
}
