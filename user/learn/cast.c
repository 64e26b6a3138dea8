// SPDX-License-Identifier: GPL-2.0
/* Chooses, among a lesson's alternatives, the functions and values that the running kernel has. */
#include "learn/cast.h"

#include "base/alloc.h"
#include "base/message.h"
#include "control/resolve.h"
#include "values/compile.h"

#define SHELL_SYNTAX "\n\"#$&'()*;<>?[\\`{|~"

struct caster {
	const struct lesson *lesson;
	struct compiler compiler;
	string_array names; /* of all cues */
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
static bool try_request(struct caster *caster, struct parsed_spec *spec, size_t target)
{
	const match_array *matches = &caster->matches;

	for (size_t i = 0; i < matches->count; i++) {
		const struct match *match = &matches->items[i];

		if (match->target != target || !match->hookable)
			continue;
		compile(&caster->compiler, spec,
			&(struct subject){ match->module, match->name,
					   match_namesakes(matches, i) });
		i += match_namesakes(matches, i) - 1;
	}
	return spec->requests.items[0].applied;
}

/* A kernel without types knows no names, which is no fault of the lesson. */
static void report_unknown(struct caster *caster, const struct cue *cue,
			   const struct exhibit *exhibit, struct value_request *request)
{
	if (caster->compiler.prototype.guess_reason || !request->failed_in)
		return;
	msg_warning("%s:%u: '%s' is left out: in %s, %s", caster->lesson->name, cue->line,
		    exhibit->label, request->failed_in, buffer_string(&request->problem.text));
}

static void cast_exhibit(struct caster *caster, const struct cue *cue,
			 const struct exhibit *exhibit, size_t target)
{
	bool found = false;

	for (size_t i = 0; i < exhibit->expressions.count && !found; i++) {
		char *source = xasprintf("%s@%s", caster->names.items[target],
					 exhibit->expressions.items[i]);
		struct value_spec value_spec = { 0 };
		struct parsed_spec spec;

		array_push(exhibit->at_return ? &value_spec.at_return : &value_spec.at_entry,
			   source);
		if (!parsed_spec_parse(&spec, &value_spec))
			found = try_request(caster, &spec, target);
		if (found)
			add_once(&caster->values[exhibit->at_return], source);
		else if (i + 1 == exhibit->expressions.count)
			report_unknown(caster, cue, exhibit, &spec.requests.items[0]);
		parsed_spec_release(&spec);
		value_spec_release(&value_spec);
	}
}

static bool is_hookable(const struct caster *caster, size_t target)
{
	for (size_t i = 0; i < caster->matches.count; i++)
		if (caster->matches.items[i].target == target && caster->matches.items[i].hookable)
			return true;
	return false;
}

static void cast_cue(struct caster *caster, struct cue *cue)
{
	cue->absent = true;
	for (size_t i = 0; i < cue->targets.count; i++) {
		size_t target = index_of(&caster->names, cue->targets.items[i]);

		cue->absent &= !!strcmp(cue->targets.items[i], SLEEP_NAME);
		if (!is_hookable(caster, target))
			continue;
		cue->absent = false;
		add_once(&caster->targets, cue->targets.items[i]);
		for (size_t value = 0; value < cue->exhibits.count; value++)
			cast_exhibit(caster, cue, &cue->exhibits.items[value], target);
	}
}

static void name_cue(struct caster *caster, struct cue *cue)
{
	for (size_t i = 0; i < cue->targets.count; i++)
		add_once(&caster->names, cue->targets.items[i]);
}

static void each_cue(struct caster *caster, void (*visit)(struct caster *, struct cue *))
{
	for (size_t i = 0; i < caster->lesson->scenes.count; i++) {
		const struct scene *scene = &caster->lesson->scenes.items[i];

		for (size_t cue = 0; cue < scene->cues.count; cue++)
			visit(caster, &scene->cues.items[cue]);
	}
}

/* Any value brings all results with it, so one that only asks for a result is needed once. */
static void add_values(const struct caster *caster, string_array *arguments)
{
	bool any = false;

	for (int at_return = 0; at_return < 2; at_return++) {
		for (size_t i = 0; i < caster->values[at_return].count; i++) {
			const char *source = caster->values[at_return].items[i];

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

int cast_lesson(struct control *control, struct lesson *lesson, string_array *arguments)
{
	struct caster caster = { lesson };
	int status;

	each_cue(&caster, name_cue);
	status = targets_resolve(control, caster.names.items, caster.names.count, &caster.matches);
	if (!status)
		each_cue(&caster, cast_cue);
	if (!status && !caster.targets.count) {
		status = msg_error("this kernel has none of the functions that %s names",
				   lesson->name);
		msg_hint("'ktrail list PATTERN' finds those that it has");
	}
	for (size_t i = 0; i < caster.targets.count; i++)
		array_push(arguments, xstrdup(caster.targets.items[i]));
	add_values(&caster, arguments);
	for (size_t i = 0; i < lesson->options.count; i++)
		array_push(arguments, xstrdup(lesson->options.items[i]));
	add_workload(lesson->run, arguments);

	compiler_release(&caster.compiler);
	string_array_free(&caster.names);
	match_array_free(&caster.matches);
	string_array_free(&caster.targets);
	string_array_free(&caster.values[0]);
	string_array_free(&caster.values[1]);
	return status;
}
