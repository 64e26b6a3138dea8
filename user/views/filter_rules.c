// SPDX-License-Identifier: GPL-2.0
/* Applies the view filter's options to one function, task or sample. */
#include "views/filter_rules.h"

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
		.hides = hide_options_given(&options->hide),
		.hider = { &options->hide, (struct catalog *)catalog },
	};
}

void filter_rules_free(struct filter_rules *rules)
{
	array_free(&rules->verdicts);
	hider_free(&rules->hider);
}

static uint8_t verdict_on(struct filter_rules *rules, uint32_t func)
{
	uint8_t *verdict = array_slot(&rules->verdicts, func);

	if (!*verdict)
		*verdict = JUDGED |
			   (patterns_match(&rules->options->functions, rules->catalog, func) ?
				    WANTED :
				    0) |
			   (patterns_match(&rules->options->excluded, rules->catalog, func) ?
				    EXCLUDED :
				    0);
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

/* Returns how many of the nearest `count` frames are left. */
static uint32_t hide_frames(struct filter_rules *rules, struct event *sample, struct stack *stack,
			    uint32_t count)
{
	sample->stack = hider_stack(&rules->hider, sample->stack, 0);
	if (rules->options->depth && count < stack->count)
		count = hider_shorten(&rules->hider, stack->frames, count);
	*stack = sample->stack ? *catalog_stack(rules->catalog, sample->stack) :
				 (struct stack){ 0 };
	return MIN(count, stack->count);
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
	if (wanted && rules->hides) {
		rules->hider.sampled = true;
		beyond = hide_frames(rules, sample, &stack, beyond);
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
	       task_filter_is_set(&options->task_filter) || hide_options_given(&options->hide);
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

static void describe_hiding(struct buffer *text, size_t start, const struct hide_options *options)
{
	static const char *const spaces[SPACE_MARK] = { "kernel", "user", "JIT" };
	const char *before = "only";

	describe_patterns(text, start, "hiding", &options->patterns);
	for (size_t i = 0; i < options->brief.groups.count; i++)
		buffer_printf(i ? text : next_phrase(text, start), "%s%s%s",
			      i ? ", " : "brief (hiding ", options->brief.groups.items[i].name,
			      i + 1 == options->brief.groups.count ? ")" : "");
	if (options->spaces) {
		next_phrase(text, start);
		for (int space = 0; space < SPACE_MARK; space++) {
			if (options->spaces & 1U << space) {
				buffer_printf(text, "%s %s", before, spaces[space]);
				before = " and";
			}
		}
		buffer_puts(text, " frames");
	}
	if (options->no_inline)
		buffer_puts(next_phrase(text, start), "no inlined frames");
	if (options->collapse_recursion)
		buffer_puts(next_phrase(text, start), "recursion collapsed");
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
	describe_hiding(text, start, &options->hide);
	if (options->subtract_cost)
		buffer_puts(next_phrase(text, start), "the tracer's cost subtracted");
}

void filter_options_free(struct filter_options *options)
{
	array_free(&options->functions);
	array_free(&options->excluded);
	hide_options_free(&options->hide);
	task_filter_release(&options->task_filter);
}
