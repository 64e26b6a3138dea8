// SPDX-License-Identifier: GPL-2.0
/* What every view of a profile says about it. */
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
	{ NULL, "Flame graph" },
};

static struct subject subject_of(const struct profile *profile)
{
	const struct subject *subject = sample_subjects;

	if (!profile->sampled)
		return call_subjects[profile->merging.weight];
	while (subject->kind && strcmp(subject->kind, profile->run.profile ?: ""))
		subject++;
	if (profile->merging.weight == WEIGHT_CALLS)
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

static void add_sources(struct buffer *text, const struct profile *profile)
{
	const struct run *run = &profile->run;

	if (profile->inputs > 1 && !profile->differential)
		add_fact(text, "Files merged", format_count(profile->inputs).text);
	add_fact(text, "Before", profile->compared[0]);
	add_fact(text, "After", profile->compared[1]);
	add_cut_fact(text, "Hooks", profile->sampled ? NULL : run->targets, LONGEST_HOOKS);
	add_fact(text, profile->sampled ? "Profiled" : "Traced", run->filters);
	add_fact(text, "Shown", profile->selection);
	add_fact(text, "Host", run->host);
	add_fact(text, "Kernel", run->kernel);
}

static void add_total(struct buffer *text, const struct profile *profile,
		      const struct measure *measure, const char *word)
{
	const char *weight = subject_of(profile).weight;

	buffer_printf(text, "%s: %s%s", word, weight ?: "", weight ? ", " : "");
	amount_add(text, measure, profile->nodes.items[0].total);
	buffer_puts(text, profile->differential ? " after" : " in all");
	if (profile->merging.weight == WEIGHT_CALLS || profile->differential)
		return;
	if (profile->calls)
		buffer_printf(text, ", from %s call%s", format_count(profile->calls).text,
			      plural(profile->calls));
	if (profile->merging.weight == WEIGHT_ONCPU && !profile->has_offcpu)
		buffer_puts(text, ", none of which was seen to leave the CPU");
	if (profile->unreturned)
		buffer_printf(text, ", of which %s never returned",
			      format_count(profile->unreturned).text);
	if (profile->samples && strcmp(profile_unit(profile), "samples"))
		buffer_printf(text, ", from %s sample%s", format_count(profile->samples).text,
			      plural(profile->samples));
}

static void add_baseline(struct buffer *text, const struct profile *profile,
			 const struct measure *measure)
{
	const struct node *root = profile->nodes.items;

	buffer_puts(text, ", and ");
	amount_add(text, measure, profile->sums[1]);
	buffer_puts(text, " before");
	if (profile->normalized)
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

void caption_init(struct caption *caption, const struct profile *profile,
		  const struct measure *measure, const char *word)
{
	const struct run *run = &profile->run;
	bool lossy = has_losses(run);
	struct buffer text = { 0 };

	*caption = (struct caption){ .title = subject_of(profile).title };
	if (profile->differential)
		caption->title = "Differential flame graph";
	else if (profile->merging.in_order && profile->sampled && !run->profile)
		caption->title = "Flame chart";
	add_sources(&text, profile);
	add_note(caption, &text, false);
	add_total(&text, profile, measure, word);
	if (profile->differential)
		add_baseline(&text, profile, measure);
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
