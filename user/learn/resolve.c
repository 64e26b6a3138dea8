// SPDX-License-Identifier: GPL-2.0
/* Chooses, among a lesson's alternatives, the functions and values that the running kernel has. */
#include "learn/resolve.h"

#include "base/alloc.h"
#include "base/message.h"
#include "control/resolve.h"
#include "values/compile.h"

#define SHELL_SYNTAX "\n\"#$&'()*;<>?[\\`{|~"

struct resolver {
	const struct lesson *lesson;
	struct compiler compiler;
	string_array names; /* of all expected calls */
	match_array matches;
	string_array targets;
	string_array values[2]; /* at the entry and at the return */
};

static size_t index_of(const string_array *strings, const char *text)
{
	size_t i = 0;

	while (i < strings->count && strcmp(strings->items[i], text))
		i++;
	return i;
}

static void add_once(string_array *strings, const char *text)
{
	if (index_of(strings, text) == strings->count)
		array_push(strings, xstrdup(text));
}

/* Returns whether it resolves in any function of that target. */
static bool try_request(struct resolver *resolver, struct parsed_spec *spec, size_t target)
{
	const match_array *matches = &resolver->matches;

	for (size_t i = 0; i < matches->count; i++) {
		const struct match *match = &matches->items[i];

		if (match->target != target || !match->hookable)
			continue;
		compile(&resolver->compiler, spec,
			&(struct subject){ match->module, match->name,
					   match_namesakes(matches, i) });
		i += match_namesakes(matches, i) - 1;
	}
	return spec->requests.items[0].applied;
}

/* A kernel without types knows no names, which is no fault of the lesson. */
static void report_unknown(struct resolver *resolver, const struct expected_call *expected,
			   const struct shown_value *shown, struct value_request *request)
{
	if (resolver->compiler.prototype.guess_reason || !request->failed_in)
		return;
	msg_warning("%s:%u: '%s' is left out: in %s, %s", resolver->lesson->name, expected->line,
		    shown->label, request->failed_in, buffer_string(&request->problem.text));
}

static void resolve_value(struct resolver *resolver, const struct expected_call *expected,
			  const struct shown_value *shown, size_t target)
{
	bool found = false;

	for (size_t i = 0; i < shown->expressions.count && !found; i++) {
		char *source = xasprintf("%s@%s", resolver->names.items[target],
					 shown->expressions.items[i]);
		struct value_spec value_spec = { 0 };
		struct parsed_spec spec;

		array_push(shown->at_return ? &value_spec.at_return : &value_spec.at_entry, source);
		if (!parsed_spec_parse(&spec, &value_spec))
			found = try_request(resolver, &spec, target);
		if (found)
			add_once(&resolver->values[shown->at_return], source);
		else if (i + 1 == shown->expressions.count)
			report_unknown(resolver, expected, shown, &spec.requests.items[0]);
		parsed_spec_release(&spec);
		value_spec_release(&value_spec);
	}
}

static bool is_hookable(const struct resolver *resolver, size_t target)
{
	for (size_t i = 0; i < resolver->matches.count; i++)
		if (resolver->matches.items[i].target == target &&
		    resolver->matches.items[i].hookable)
			return true;
	return false;
}

static void resolve_call(struct resolver *resolver, struct expected_call *expected)
{
	expected->absent = true;
	for (size_t i = 0; i < expected->targets.count; i++) {
		size_t target = index_of(&resolver->names, expected->targets.items[i]);

		expected->absent &= !!strcmp(expected->targets.items[i], SLEEP_NAME);
		if (!is_hookable(resolver, target))
			continue;
		expected->absent = false;
		add_once(&resolver->targets, expected->targets.items[i]);
		for (size_t value = 0; value < expected->shown_values.count; value++)
			resolve_value(resolver, expected, &expected->shown_values.items[value],
				      target);
	}
}

static void name_expected(struct resolver *resolver, struct expected_call *expected)
{
	for (size_t i = 0; i < expected->targets.count; i++)
		add_once(&resolver->names, expected->targets.items[i]);
}

static void each_expected(struct resolver *resolver,
			  void (*visit)(struct resolver *, struct expected_call *))
{
	for (size_t i = 0; i < resolver->lesson->scenes.count; i++) {
		const struct scene *scene = &resolver->lesson->scenes.items[i];

		for (size_t expected = 0; expected < scene->expected_calls.count; expected++)
			visit(resolver, &scene->expected_calls.items[expected]);
	}
}

/* Any value brings all results with it, so one that only asks for a result is needed once. */
static void add_values(const struct resolver *resolver, string_array *arguments)
{
	bool any = false;

	for (int at_return = 0; at_return < 2; at_return++) {
		for (size_t i = 0; i < resolver->values[at_return].count; i++) {
			const char *source = resolver->values[at_return].items[i];

			if (any && !strcmp(strchr(source, '@'), "@retval"))
				continue;
			array_push(arguments, xstrdup(at_return ? "-R" : "-A"));
			array_push(arguments, xstrdup(source));
			any = true;
		}
	}
}

static bool needs_shell(const char *run)
{
	static const char *const builtins[] = { ".",	":",	"cd",	"command", "eval", "exec",
						"exit", "read", "trap", "ulimit",  "umask" };
	size_t length = strcspn(run, " \t");

	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (strlen(builtins[i]) == length && !strncmp(run, builtins[i], length))
			return true;
	return strpbrk(run, SHELL_SYNTAX) || memchr(run, '=', length);
}

/* A plain command is run as it is, which keeps a shell's start out of the trace. */
static void add_workload(const char *run, string_array *arguments)
{
	array_push(arguments, xstrdup("--"));
	if (needs_shell(run)) {
		array_push(arguments, xstrdup("sh"));
		array_push(arguments, xstrdup("-c"));
		array_push(arguments, xstrdup(run));
		return;
	}
	while (*run) {
		size_t length = strcspn(run, " \t");

		array_push(arguments, xstrndup(run, length));
		run += length + strspn(run + length, " \t");
	}
}

int lesson_resolve(struct control *control, struct lesson *lesson, string_array *arguments)
{
	struct resolver resolver = { lesson };
	int status;

	each_expected(&resolver, name_expected);
	status = targets_resolve(control, resolver.names.items, resolver.names.count,
				 &resolver.matches);
	if (!status)
		each_expected(&resolver, resolve_call);
	if (!status && !resolver.targets.count) {
		status = msg_error("this kernel has none of the functions that %s names",
				   lesson->name);
		msg_hint("'ktrail list PATTERN' finds those that it has");
	}
	for (size_t i = 0; i < resolver.targets.count; i++)
		array_push(arguments, xstrdup(resolver.targets.items[i]));
	add_values(&resolver, arguments);
	for (size_t i = 0; i < lesson->options.count; i++)
		array_push(arguments, xstrdup(lesson->options.items[i]));
	add_workload(lesson->run, arguments);

	compiler_release(&resolver.compiler);
	string_array_free(&resolver.names);
	match_array_free(&resolver.matches);
	string_array_free(&resolver.targets);
	string_array_free(&resolver.values[0]);
	string_array_free(&resolver.values[1]);
	return status;
}
