// SPDX-License-Identifier: GPL-2.0
/* A call tree reduced to what two runs can have in common. */
#include "views/diff/route.h"

#include "base/map.h"
#include "base/message.h"
#include "base/text.h"
#include "model/upstream.h"
#include "views/value_text.h"

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return hash_bytes(seed, text, strlen(text) + 1);
}

uint64_t route_name(const struct func *func)
{
	char *name = func->space == SPACE_KERNEL ? upstream_name(func->name) : NULL;
	uint64_t hash = hash_text(0, name ?: func->name);

	free(name);
	return hash;
}

/* Other results are addresses, times and counts, which differ between any two runs. */
static uint64_t ending_of(const struct twig *twig, bool results)
{
	struct call call = { .return_values = twig->return_values };
	struct value result;

	if (twig->outcome == CALL_EXITED || !results || !call_result(&call, &result))
		return twig->outcome == CALL_EXITED;
	return hash_text(0, result.flags & VALUE_ERROR ? result.text : result.number ? "1" : "0");
}

static uint64_t strings_of(const struct twig *twig)
{
	struct value value;
	uint64_t hash = 0;

	for (struct values rest = twig->entry_values; values_next(&rest, &value);)
		if (value.type == VALUE_STRING)
			hash = hash_text(hash, value.text);
	return hash;
}

static struct leg *make_legs(struct route *route, const struct twig *parent, bool results);

static struct leg *make_leg(struct route *route, const struct twig *twig, bool results)
{
	struct leg *leg = arena_take(&route->arena, sizeof(*leg));

	*leg = (struct leg){
		.twig = twig,
		.first = make_legs(route, twig, results),
		.name = route_name(twig->func),
		.ending = ending_of(twig, results),
		.strings = strings_of(twig),
		.duration = twig->duration,
		.repeats = 1,
		.size = 1,
	};
	leg->shape = hash_bytes(leg->name, &leg->ending, sizeof(leg->ending));
	for (const struct leg *callee = leg->first; callee; callee = callee->next) {
		uint64_t parts[] = { callee->shape, callee->repeats };

		leg->shape = hash_bytes(leg->shape, parts, sizeof(parts));
		leg->size += callee->size * callee->repeats;
	}
	return leg;
}

static struct leg *make_legs(struct route *route, const struct twig *parent, bool results)
{
	struct leg *first = NULL, *last = NULL;

	for (const struct twig *twig = parent->first; twig; twig = twig->next) {
		struct leg *leg;

		if (!twig->func || (parent->func && twig->context != parent->context))
			continue;
		leg = make_leg(route, twig, results);
		if (last && last->shape == leg->shape && last->strings == leg->strings &&
		    last->twig->stack == twig->stack) {
			last->repeats++;
			last->duration += leg->duration;
		} else {
			*(last ? &last->next : &first) = leg;
			last = leg;
		}
	}
	return first;
}

static bool mentions(struct values values, const char *text)
{
	struct value value;

	while (values_next(&values, &value))
		if (value.type == VALUE_STRING && strstr(value.text, text))
			return true;
	return false;
}

static const struct twig *find_by_text(const struct route *route, const char *text)
{
	for (const struct twig *twig = route->forest->root.first; twig; twig = twig->next)
		if (mentions(twig->entry_values, text) || mentions(twig->return_values, text))
			return twig;
	msg_error("--call: no outermost call in %s has '%s' in a string", route->file, text);
	msg_hint("'ktrail tree -D 1' shows them%s",
		 route->forest->run.command ? "; values are recorded with --args or -A" : "");
	return NULL;
}

static const struct twig *find_by_number(const struct route *route, long number)
{
	const struct twig *twig;
	long count = 0;

	for (twig = route->forest->root.first; twig; twig = twig->next)
		count++;
	if (number < 0)
		number += count + 1;
	for (twig = route->forest->root.first; twig && number > 0; twig = twig->next)
		if (!--number)
			return twig;
	msg_error("--call: %s has %ld outermost call%s; 1 is the first and -1 the last",
		  route->file, count, plural(count));
	return NULL;
}

int route_make(struct route *route, const char *call, bool results)
{
	const struct twig *twig;
	long number;
	char *end;

	if (!call) {
		route->first = make_legs(route, &route->forest->root, results);
		return 0;
	}
	number = strtol(call, &end, 10);
	twig = *end ? find_by_text(route, call) : find_by_number(route, number);
	if (twig)
		route->first = make_leg(route, twig, results);
	return twig ? 0 : -1;
}

static bool has_results(const struct twig *parent)
{
	struct value result;

	for (const struct twig *twig = parent->first; twig; twig = twig->next)
		if (call_result(&(struct call){ .return_values = twig->return_values }, &result) ||
		    has_results(twig))
			return true;
	return false;
}

bool route_has_results(const struct route *route)
{
	return has_results(&route->forest->root);
}
