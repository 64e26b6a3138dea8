// SPDX-License-Identifier: GPL-2.0
/* Decides which calls and frames a view hides while their callees stay, and counts them. */
#include "views/hide.h"

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"

bool hide_options_given(const struct hide_options *options)
{
	return options->patterns.count || options->spaces || options->no_inline ||
	       options->collapse_recursion || options->brief.groups.count;
}

void hide_options_free(struct hide_options *options)
{
	array_free(&options->patterns);
	brief_list_free(&options->brief);
}

struct hide_func *hider_func(struct hider *hider, uint32_t func)
{
	struct hide_func *verdict = array_slot(&hider->funcs, func);
	const struct hide_options *options = hider->options;
	enum space space;

	if (verdict->judged)
		return verdict;
	verdict->judged = true;
	space = catalog_func(hider->catalog, func)->space;
	if (patterns_match(&options->patterns, hider->catalog, func))
		verdict->reason = HIDE_PATTERN;
	else if (options->spaces && space != SPACE_MARK && !(options->spaces & 1U << space))
		verdict->reason = HIDE_SPACE;
	for (size_t i = 0; !verdict->brief && i < options->brief.groups.count; i++)
		if (patterns_match(&options->brief.groups.items[i].patterns, hider->catalog, func))
			verdict->brief = HIDE_BRIEF + i;
	return verdict;
}

/* A listed function in a call's stack stays, since it led to something that is shown. */
static bool hides_frame(struct hider *hider, const struct frame *frame)
{
	const struct hide_func *verdict = hider_func(hider, frame->func);

	return verdict->reason || (frame->inlined && hider->options->no_inline) ||
	       (hider->sampled && verdict->brief && !verdict->heavy);
}

static uint32_t add_stack(struct hider *hider, const struct stack *stack)
{
	return stack->count || stack->cut ? catalog_add_stack(hider->catalog, stack) : 0;
}

uint32_t hider_shorten(struct hider *hider, const struct frame *frames, uint32_t count)
{
	hider->frames.count = 0;
	for (const struct frame *frame = frames; frame < frames + count; frame++) {
		bool recursive = hider->options->collapse_recursion && hider->frames.count &&
				 array_last(&hider->frames)->func == frame->func;

		if (recursive)
			array_last(&hider->frames)->inlined &= frame->inlined;
		else if (!hides_frame(hider, frame))
			array_push(&hider->frames, *frame);
	}
	return hider->frames.count;
}

static uint32_t shorten(struct hider *hider, uint32_t id)
{
	const struct stack *stack = catalog_stack(hider->catalog, id);

	if (hider_shorten(hider, stack->frames, stack->count) == stack->count)
		return id;
	hider->shortened++;
	return add_stack(hider,
			 &(struct stack){ hider->frames.items, hider->frames.count, stack->cut });
}

uint32_t hider_stack(struct hider *hider, uint32_t id, uint32_t callee)
{
	const struct stack *stack;
	uint32_t *known;

	if (!id)
		return 0;
	known = array_slot(&hider->stacks, id);
	if (!*known)
		*known = 1 + shorten(hider, id);
	id = *known - 1;
	if (!id || !hider->options->collapse_recursion)
		return id;
	stack = catalog_stack(hider->catalog, id);
	if (!stack->count || stack->frames->func != callee)
		return id;
	return add_stack(hider, &(struct stack){ stack->frames + 1, stack->count - 1, stack->cut });
}

/* A stack tells of callers that are not hooked, and one of those may lie between the two. */
static bool is_recursive(struct hider *hider, uint32_t func, uint32_t id, uint32_t caller)
{
	const struct stack *stack;

	if (!hider->options->collapse_recursion || func != caller)
		return false;
	id = hider_stack(hider, id, 0);
	stack = id ? catalog_stack(hider->catalog, id) : NULL;
	return !stack || !stack->count || stack->frames->func == func;
}

/* The call that begins handed-off work stays, since the link leads to it. */
bool hider_hides(struct hider *hider, const struct call *call, uint32_t caller, uint32_t brief)
{
	uint32_t reason = hider_func(hider, call->func)->reason ?: brief;

	if (call->cause)
		reason = HIDE_NOT;
	else if (!reason && is_recursive(hider, call->func, call->stack, caller))
		reason = HIDE_RECURSION;
	hider->calls++;
	++*array_slot(&hider->hidden, reason);
	return reason;
}

static void add_counts(const struct hider *hider, struct buffer *text)
{
	static const char *const names[HIDE_BRIEF] = { NULL, "by --hide", "by --frames",
						       "recursive" };
	const struct brief_group *groups = hider->options->brief.groups.items;
	const char *before = " (";

	for (size_t reason = HIDE_NOT + 1; reason < hider->hidden.count; reason++) {
		if (!hider->hidden.items[reason])
			continue;
		buffer_printf(text, "%s%s ", before,
			      format_count(hider->hidden.items[reason]).text);
		text_add_safe(text, reason < HIDE_BRIEF ? names[reason] :
							  groups[reason - HIDE_BRIEF].name);
		before = ", ";
	}
	buffer_putc(text, ')');
}

void hider_report(const struct hider *hider)
{
	uint64_t hidden = hider->calls ? hider->calls - hider->hidden.items[HIDE_NOT] : 0;
	struct buffer own = { 0 }, *text = hider->options->summary ?: &own;

	if (hidden) {
		buffer_printf(text, "%s of %s call%s", format_count(hidden).text,
			      format_count(hider->calls).text, plural(hider->calls));
		add_counts(hider, text);
	}
	if (hider->shortened)
		buffer_printf(text, "%sframes of %s stack%s", hidden ? ", and " : "",
			      format_count(hider->shortened).text, plural(hider->shortened));
	if (own.length)
		msg_status("hidden: %s", buffer_string(&own));
	buffer_free(&own);
}

void hider_free(struct hider *hider)
{
	array_free(&hider->funcs);
	array_free(&hider->stacks);
	array_free(&hider->frames);
	array_free(&hider->hidden);
}
