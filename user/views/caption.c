// SPDX-License-Identifier: GPL-2.0
/* Makes the caption of a merged tree's views: its source, its unit, its filters and its losses. */
#include "views/caption.h"

#include "base/alloc.h"
#include "base/text.h"
#include "model/losses.h"

#define LONGEST_FACT 200
#define LONGEST_HOOKS 64

struct subject {
	const char *kind;
	const char *title;
	const char *weight; /* NULL if the unit says it all */
};

static const struct subject call_subjects[WEIGHTS] = {
	[WEIGHT_WALL] = { NULL, "Time in calls", "wall time inside hooked calls" },
	[WEIGHT_ONCPU] = { NULL, "CPU time in calls", "time on a CPU inside hooked calls" },
	[WEIGHT_OFFCPU] = { NULL, "Off-CPU time in calls", "time off the CPU inside hooked calls" },
	[WEIGHT_CALLS] = { NULL, "Calls", "number of hooked calls" },
};

static const struct subject sample_subjects[] = {
	{ "cpu", "CPU profile", "time on a CPU" },
	{ "offcpu", "Off-CPU time", "time blocked" },
	{ "wakeup", "Wake-ups", "time blocked, by the waker's stack" },
	{ "offwake", "Off-CPU time and wakers", "time blocked" },
	{ "malloc", "Allocations by malloc", "memory allocated" },
	{ "brk", "Heap growth by brk", "memory added" },
	{ "mmap", "Mappings by mmap", "memory mapped" },
	{ "faults", "Page faults" },
	{ "kmalloc", "Kernel allocations", "memory allocated" },
	{ "leaks", "Memory not freed", "memory not freed" },
	{ "proc", "Thread states" },
	{ "why", "Where the time went", "wall time along the calls' critical paths" },
	{ NULL, "Flame graph" },
};

static struct subject subject_of(const struct merged_tree *tree)
{
	const struct subject *subject = sample_subjects;

	if (!tree->sampled)
		return call_subjects[tree->merging.weight];
	while (subject->kind && strcmp(subject->kind, tree->run.profile_kind ?: ""))
		subject++;
	if (tree->merging.weight == WEIGHT_CALLS)
		return (struct subject){ .title = subject->title };
	return *subject;
}

static void add_note(struct caption *caption, struct buffer *text, bool warning)
{
	if (text->length)
		array_push(&caption->notes,
			   (struct note){ text_safe(buffer_string(text)), warning });
	text->length = 0;
}

static void add_cut_fact(struct buffer *text, const char *name, const char *value, size_t limit)
{
	char *safe = text_safe(value ?: "");
	size_t length = text_prefix(safe, limit);

	if (length)
		buffer_printf(text, "%s%s: %.*s%s", text->length ? " · " : "", name, (int)length,
			      safe, safe[length] ? "…" : "");
	free(safe);
}

static void add_fact(struct buffer *text, const char *name, const char *value)
{
	add_cut_fact(text, name, value, LONGEST_FACT);
}

static void add_sources(struct buffer *text, const struct merged_tree *tree)
{
	const struct run *run = &tree->run;

	if (tree->inputs > 1 && !tree->differential)
		add_fact(text, "Files merged", format_count(tree->inputs).text);
	add_fact(text, "Before", tree->compared[0]);
	add_fact(text, "After", tree->compared[1]);
	add_cut_fact(text, "Hooks", tree->sampled ? NULL : run->targets, LONGEST_HOOKS);
	add_fact(text, tree->sampled ? "Profiled" : "Traced", run->filters);
	add_fact(text, "Shown", tree->selection);
	add_fact(text, "Host", run->host);
	add_fact(text, "Kernel", run->kernel);
}

static void add_total(struct buffer *text, const struct merged_tree *tree,
		      const struct measure *measure, const char *word)
{
	const char *weight = subject_of(tree).weight;

	buffer_printf(text, "%s: %s%s", word, weight ?: "", weight ? ", " : "");
	amount_add(text, measure, tree->nodes.items[0].total);
	buffer_puts(text, tree->differential ? " after" : " in all");
	if (tree->merging.weight == WEIGHT_CALLS || tree->differential)
		return;
	if (tree->calls)
		buffer_printf(text, ", from %s call%s", format_count(tree->calls).text,
			      plural(tree->calls));
	if (tree->merging.weight == WEIGHT_ONCPU && !tree->has_offcpu)
		buffer_puts(text, ", none of which was seen to leave the CPU");
	if (tree->unreturned)
		buffer_printf(text, ", of which %s never returned",
			      format_count(tree->unreturned).text);
	if (tree->samples && strcmp(merged_tree_unit(tree), "samples"))
		buffer_printf(text, ", from %s sample%s", format_count(tree->samples).text,
			      plural(tree->samples));
}

static void add_baseline(struct buffer *text, const struct merged_tree *tree,
			 const struct measure *measure)
{
	const struct merged_node *root = tree->nodes.items;

	buffer_puts(text, ", and ");
	amount_add(text, measure, tree->sums[1]);
	buffer_puts(text, " before");
	if (tree->normalized)
		buffer_puts(text, ", which is scaled to match");
	else if (root->total && root->baseline.total)
		buffer_printf(text, " (%s)", amount_growth(root->baseline.total, root->total).text);
}

static bool has_losses(const struct run *run)
{
	for (int loss = 0; loss < LOSSES; loss++)
		if (run->lost[loss])
			return true;
	return run->incomplete;
}

static void add_remarks(struct caption *caption, const char *remarks)
{
	char *copy = xstrdup(remarks);

	for (char *rest = copy; rest;)
		array_push(&caption->notes, (struct note){ text_safe(strsep(&rest, "\n")), true });
	free(copy);
}

void caption_init(struct caption *caption, const struct merged_tree *tree,
		  const struct measure *measure, const char *word)
{
	const struct run *run = &tree->run;
	bool lossy = has_losses(run);
	struct buffer text = { 0 };

	*caption = (struct caption){ .title = subject_of(tree).title };
	if (tree->differential)
		caption->title = "Differential flame graph";
	else if (tree->merging.in_order && tree->sampled && !run->profile_kind)
		caption->title = "Flame chart";
	add_sources(&text, tree);
	add_note(caption, &text, false);
	add_total(&text, tree, measure, word);
	if (tree->differential)
		add_baseline(&text, tree, measure);
	/* Other tools' text does not say what they lost. */
	if (!lossy && run->command)
		buffer_puts(&text, " · Lost: nothing");
	add_note(caption, &text, false);
	if (lossy) {
		buffer_puts(&text, "Lost: ");
		losses_describe(run, &text);
		add_note(caption, &text, true);
	}
	if (run->remarks)
		add_remarks(caption, run->remarks);
	buffer_free(&text);
}

void caption_free(struct caption *caption)
{
	for (size_t i = 0; i < caption->notes.count; i++)
		free(caption->notes.items[i].text);
	array_free(&caption->notes);
}
