// SPDX-License-Identifier: GPL-2.0
/* Applies the view filter's options to one function, task or sample. */
#include "views/filter_rules.h"

#include <fnmatch.h>

#include "base/text.h"
#include "base/units.h"

#define JUDGED 1
#define WANTED 2
#define EXCLUDED 4

void filter_rules_init(struct filter_rules *rules, const struct filter_options *options,
		       const struct run *run, const struct catalog *catalog)
{
	*rules = (struct filter_rules){
		.options = options,
		.catalog = (struct catalog *)catalog,
		.since = options->since ? run->start + options->since : 0,
		.until = options->until ? run->start + options->until : UINT64_MAX,
	};
}

void filter_rules_free(struct filter_rules *rules)
{
	array_free(&rules->verdicts);
}

/* As for hooks, a name also stands for the compiler's copies, such as NAME.isra.0. */
static bool matches(const char *pattern, const char *name)
{
	size_t length = strlen(pattern);

	return !fnmatch(pattern, name, 0) ||
	       (!strncmp(pattern, name, length) && (!name[length] || name[length] == '.'));
}

static bool matches_syscall(const char *pattern, const char *name)
{
	const char *bare = strncmp(name, "__", 2) ? NULL : strstr(name, "_sys_");

	return bare && !strncmp(pattern, "sys:", 4) && !fnmatch(pattern + 4, bare + 5, 0);
}

static bool matches_any(const struct filter_rules *rules, const pattern_array *patterns,
			uint32_t func)
{
	const char *name = catalog_func(rules->catalog, func)->name;

	for (size_t i = 0; i < patterns->count; i++)
		if (matches(patterns->items[i], name) ||
		    matches(patterns->items[i], catalog_label(rules->catalog, func)) ||
		    matches_syscall(patterns->items[i], name))
			return true;
	return false;
}

static uint8_t verdict_on(struct filter_rules *rules, uint32_t func)
{
	uint8_t *verdict = array_slot(&rules->verdicts, func);

	if (!*verdict)
		*verdict = JUDGED |
			   (matches_any(rules, &rules->options->functions, func) ? WANTED : 0) |
			   (matches_any(rules, &rules->options->excluded, func) ? EXCLUDED : 0);
	return *verdict;
}

bool filter_rules_want(struct filter_rules *rules, uint32_t func)
{
	return verdict_on(rules, func) & WANTED;
}

bool filter_rules_exclude(struct filter_rules *rules, uint32_t func)
{
	return verdict_on(rules, func) & EXCLUDED;
}

bool filter_rules_admit(const struct filter_rules *rules, uint32_t task, uint32_t cpu,
			enum context context)
{
	const struct task_filter *task_filter = &rules->options->task_filter;

	if ((rules->options->no_interrupts && context != CONTEXT_TASK) ||
	    !task_filter_matches_cpu(task_filter, cpu))
		return false;
	return !task || task_filter_matches_task(task_filter, catalog_task(rules->catalog, task));
}

bool filter_rules_keep_sample(struct filter_rules *rules, struct event *sample)
{
	const struct filter_options *options = rules->options;
	bool wanted = !options->functions.count;
	struct stack stack = { 0 };
	uint32_t beyond;

	if (sample->time < rules->since || sample->time > rules->until ||
	    !filter_rules_admit(rules, sample->task, sample->cpu, sample->context))
		return false;
	if (sample->stack)
		stack = *catalog_stack(rules->catalog, sample->stack);
	/* Levels count from the outermost frame, or from the outermost that is wanted. */
	beyond = stack.count;
	for (uint32_t i = stack.count; i--;) {
		if (filter_rules_exclude(rules, stack.frames[i].func))
			return false;
		if (!wanted && filter_rules_want(rules, stack.frames[i].func)) {
			wanted = true;
			beyond = i + 1;
		}
	}
	if (wanted && options->depth && beyond > options->depth) {
		stack.frames += beyond - options->depth;
		stack.count -= beyond - options->depth;
		sample->stack = catalog_add_stack(rules->catalog, &stack);
	}
	return wanted;
}

bool filter_selects(const struct filter_options *options)
{
	return options->functions.count || options->excluded.count || options->depth ||
	       options->slower_than || options->since || options->until || options->no_interrupts ||
	       task_filter_is_set(&options->task_filter);
}

static struct buffer *next_phrase(struct buffer *text, size_t start)
{
	if (text->length > start)
		buffer_puts(text, ", ");
	return text;
}

static void describe_patterns(struct buffer *text, size_t start, const char *verb,
			      const pattern_array *patterns)
{
	for (size_t i = 0; i < patterns->count; i++)
		buffer_printf(i ? text : next_phrase(text, start), "%s %s", i ? " or" : verb,
			      patterns->items[i]);
}

void filter_describe(const struct filter_options *options, struct buffer *text)
{
	size_t start = text->length;

	describe_patterns(text, start, "beneath", &options->functions);
	describe_patterns(text, start, "without", &options->excluded);
	if (options->depth)
		buffer_printf(next_phrase(text, start), "%s level%s",
			      format_count(options->depth).text, plural(options->depth));
	if (options->slower_than)
		buffer_printf(next_phrase(text, start), "calls of %s or more",
			      format_time(options->slower_than).text);
	if (options->since)
		buffer_printf(next_phrase(text, start), "since %s",
			      format_time(options->since).text);
	if (options->until)
		buffer_printf(next_phrase(text, start), "until %s",
			      format_time(options->until).text);
	if (task_filter_is_set(&options->task_filter)) {
		struct buffer task_filter = { 0 };

		task_filter_describe(&options->task_filter, false, &task_filter);
		buffer_puts(next_phrase(text, start), buffer_string(&task_filter));
		buffer_free(&task_filter);
	}
	if (options->no_interrupts)
		buffer_puts(next_phrase(text, start), "no interrupts");
	if (options->subtract_cost)
		buffer_puts(next_phrase(text, start), "the tracer's cost subtracted");
}

void filter_options_free(struct filter_options *options)
{
	array_free(&options->functions);
	array_free(&options->excluded);
	task_filter_release(&options->task_filter);
}
