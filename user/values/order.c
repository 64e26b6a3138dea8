// SPDX-License-Identifier: GPL-2.0
/* Parses the expressions of a recipe. */
#include <fnmatch.h>

#include "base/alloc.h"
#include "base/map.h"
#include "values/compile.h"

const char *use_option(enum use use)
{
	static const char *const options[] = {
		[USE_AT_ENTRY] = "--at-entry",
		[USE_AT_RETURN] = "--at-return",
		[USE_KEY] = "--by",
		[USE_CONDITION] = "--if",
	};

	return options[use];
}

int wish_parse(struct wish *wish, enum use use, const char *source)
{
	struct expression *expression = &wish->expression;
	int status;

	*wish = (struct wish){ use };
	status = expression_parse(expression, source, &wish->problem);
	if (!status && use == USE_CONDITION && expression->format)
		status = problem_set(&wish->problem, expression->format_at,
				     "a condition is not shown, so it takes no format");
	return status ? problem_report(&wish->problem, use_option(use), NULL, source) : 0;
}

void wish_release(struct wish *wish)
{
	expression_release(&wish->expression);
	problem_release(&wish->problem);
	free(wish->culprit);
}

static int add_wish(struct order *order, enum use use, const char *source)
{
	order->hash = hash_bytes(order->hash + use, source, strlen(source) + 1);
	array_push(&order->wishes, (struct wish){ 0 });
	return wish_parse(array_last(&order->wishes), use, source);
}

static int add_wishes(struct order *order, enum use use, const string_array *sources)
{
	for (size_t i = 0; i < sources->count; i++)
		if (add_wish(order, use, sources->items[i]))
			return -1;
	return 0;
}

int order_parse(struct order *order, const struct recipe *recipe)
{
	*order = (struct order){
		.args = recipe->args,
		.errors = recipe->errors,
		.graph = recipe->graph,
		.keyed = recipe->keys.count,
		.hash = recipe->args | recipe->errors << 1 | recipe->graph << 2,
	};
	if (add_wishes(order, USE_AT_ENTRY, &recipe->at_entry) ||
	    add_wishes(order, USE_AT_RETURN, &recipe->at_return) ||
	    add_wishes(order, USE_KEY, &recipe->keys))
		return -1;
	return recipe->condition ? add_wish(order, USE_CONDITION, recipe->condition) : 0;
}

void order_release(struct order *order)
{
	for (size_t i = 0; i < order->wishes.count; i++)
		wish_release(&order->wishes.items[i]);
	array_free(&order->wishes);
}

bool target_covers(const char *target, const char *module, const char *name)
{
	const char *pattern = target_pattern(target), *home = *module ? module : "vmlinux";
	size_t length = strlen(home);
	bool covers;
	char *stem;

	if (target_is_syscall(target))
		return !*module && syscall_matches(pattern, name);
	if (pattern != target && (strncmp(target, home, length) || target[length] != ':'))
		return false;
	if (!fnmatch(pattern, name, 0))
		return true;
	if (!strchr(name, '.'))
		return false;
	stem = xstrndup(name, strcspn(name, "."));
	covers = !fnmatch(pattern, stem, 0);
	free(stem);
	return covers;
}
