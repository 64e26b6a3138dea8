// SPDX-License-Identifier: GPL-2.0
/* Prints what a run holds and what it lost, as text or JSON. */
#include "views/info.h"

#include <time.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "model/links.h"
#include "model/losses.h"
#include "views/json.h"

static uint64_t duration_of(const struct run *run)
{
	return run->now - MIN(run->now, run->start);
}

/* Empty if the run does not say. */
static struct formatted format_start(const struct run *run)
{
	time_t seconds = (run->start + run->wall_offset) / NS_PER_S;
	struct formatted result = { "" };
	struct tm parts;

	if (run->wall_offset && gmtime_r(&seconds, &parts))
		strftime(result.text, sizeof(result.text), "%Y-%m-%dT%H:%M:%SZ", &parts);
	return result;
}

static void add_fact(struct buffer *text, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	buffer_printf(text, "%-12s", name);
	text_add_safe(text, value);
	buffer_putc(text, '\n');
}

static void add_table(struct buffer *text, const struct info *info)
{
	static const char layout[] = "%12s %12s %12s %12s %12s %12s  %s\n";

	buffer_putc(text, '\n');
	buffer_printf(text, layout, "CALLS", "TOTAL", "SELF", "OFF-CPU", "MEAN", "MAX", "FUNCTION");
	for (size_t i = 0; i < info->summary->funcs.count; i++) {
		const struct func_summary *row = &info->summary->funcs.items[i];
		const char *label = catalog_label(info->catalog, row->func);

		if (row->returned)
			buffer_printf(text, layout, format_count(row->calls).text,
				      format_time(row->total).text, format_time(row->self).text,
				      format_time(row->offcpu).text,
				      format_time(row->total / row->returned).text,
				      format_time(row->max).text, label);
		else
			buffer_printf(text, layout, format_count(row->calls).text, "-", "-", "-",
				      "-", "-", label);
	}
}

static void add_samples(struct buffer *text, const struct info *info)
{
	const char *unit = info->run->unit ?: "samples";
	uint64_t weight = info->summary->weight;
	char *amount = xasprintf("%s %s", format_count(weight).text, unit);

	/* Folded stacks give weights, but not how many samples made them. */
	if (info->summary->samples || !weight)
		add_fact(text, "Samples:", format_count(info->summary->samples).text);
	add_fact(text, "Weight:", strcmp(unit, "ns") ? amount : format_time(weight).text);
	if (info->run->period)
		add_fact(text, "Period:", format_time(info->run->period).text);
	add_fact(text, "Stacks:", format_count(info->summary->stacks).text);
	free(amount);
}

static void add_handoffs(struct buffer *text, const struct summary *summary)
{
	struct buffer list = { 0 };

	for (int i = 0; i < FATE_LIMIT; i++) {
		enum fate fate = (FATE_RAN + i) % FATE_LIMIT;

		if (summary->handoffs[fate])
			buffer_printf(&list, "%s%s %s", list.length ? ", " : "",
				      format_count(summary->handoffs[fate]).text, fate_name(fate));
	}
	add_fact(text, "Hand-offs:", list.length ? buffer_string(&list) : "none");
	buffer_free(&list);
}

static void add_calls(struct buffer *text, const struct info *info)
{
	const struct run *run = info->run;

	if (run->cost_whole)
		buffer_printf(text, "%-12s%s for each call, %s of it in the call's duration\n",
			      "Cost:", format_time(run->cost_whole).text,
			      format_time(run->cost_inside).text);
	add_fact(text, "Calls:", format_count(info->summary->calls).text);
	add_fact(text, "Unreturned:", format_count(info->summary->unreturned).text);
	if (run->async)
		add_handoffs(text, info->summary);
}

void info_add_text(struct buffer *text, const struct info *info)
{
	const struct summary *summary = info->summary;
	const struct run *run = info->run;
	bool sampled = run->profile_kind || run->unit || summary->samples;
	const char *rest = run->remarks;

	add_fact(text, "Command:", run->command);
	add_fact(text, "Profile:", run->profile_kind);
	add_fact(text, "Targets:", run->targets);
	if (run->functions || run->targets)
		buffer_printf(text, "%-12s%s function%s\n",
			      "Hooked:", format_count(run->functions).text, plural(run->functions));
	add_fact(text, "Tracked:", run->tracked);
	add_fact(text, "Traced:", run->filters);
	add_fact(text, "Host:", run->host);
	add_fact(text, "Kernel:", run->kernel);
	add_fact(text, "Machine:", run->arch);
	add_fact(text, "Started:", format_start(run).text);
	add_fact(text, "Duration:", format_time(duration_of(run)).text);
	add_fact(text, "Format:", info->imported ?: format_number(info->format).text);
	if (sampled)
		add_samples(text, info);
	if (summary->calls || !sampled)
		add_calls(text, info);
	add_fact(text, "Threads:", format_count(summary->threads).text);
	buffer_printf(text, "%-12s", "Lost:");
	losses_describe(run, text);
	buffer_putc(text, '\n');
	for (char *remark; (remark = remarks_next(&rest)); free(remark))
		add_fact(text, "Warning:", remark);
	if (summary->funcs.count)
		add_table(text, info);
}

static void add_json_fact(struct buffer *text, const char *key, const char *value)
{
	json_add_text(text, key, value && *value ? value : NULL);
}

static void add_json_run(struct buffer *text, const struct run *run)
{
	const char *rest = run->remarks, *comma = "";

	add_json_fact(text, "command", run->command);
	add_json_fact(text, "profile", run->profile_kind);
	add_json_fact(text, "targets", run->targets);
	json_add_number(text, "hooked", run->functions);
	add_json_fact(text, "tracked", run->tracked);
	add_json_fact(text, "filters", run->filters);
	add_json_fact(text, "host", run->host);
	add_json_fact(text, "kernel", run->kernel);
	add_json_fact(text, "arch", run->arch);
	add_json_fact(text, "started", format_start(run).text);
	json_add_number(text, "start_ns", run->start);
	json_add_number(text, "duration_ns", duration_of(run));
	json_add_known(text, "cost_ns", run->cost_whole, run->cost_whole);
	json_add_known(text, "cost_inside_ns", run->cost_whole, run->cost_inside);
	json_add_word(text, "complete", run->incomplete ? "false" : "true");
	losses_add_json(run, text);
	json_add_word(text, "warnings", "[");
	for (char *remark; (remark = remarks_next(&rest)); free(remark), comma = ",") {
		buffer_puts(text, comma);
		text_add_json(text, remark);
	}
	buffer_putc(text, ']');
}

static void add_json_row(struct buffer *text, const struct func *func,
			 const struct func_summary *row)
{
	json_add_func(text, func);
	json_add_number(text, "count", row->calls);
	json_add_number(text, "returned", row->returned);
	json_add_number(text, "total_ns", row->total);
	json_add_number(text, "self_ns", row->self);
	json_add_number(text, "offcpu_ns", row->offcpu);
	json_add_known(text, "min_ns", row->returned, row->min);
	json_add_known(text, "max_ns", row->returned, row->max);
}

static void add_json_handoffs(struct buffer *text, const struct info *info)
{
	json_add_word(text, "handoffs", info->run->async ? "{" : "null");
	if (!info->run->async)
		return;
	for (int fate = 0; fate < FATE_LIMIT; fate++)
		if (info->summary->handoffs[fate])
			json_add_number(text, fate_name(fate), info->summary->handoffs[fate]);
	buffer_putc(text, '}');
}

void info_add_json(struct buffer *text, const struct info *info)
{
	const struct summary *summary = info->summary;

	buffer_putc(text, '{');
	json_add_number(text, "version", JSON_VERSION);
	json_add_known(text, "format", !info->imported, info->format);
	json_add_text(text, "imported", info->imported);
	add_json_run(text, info->run);
	json_add_number(text, "calls", summary->calls);
	json_add_number(text, "unreturned", summary->unreturned);
	json_add_number(text, "threads", summary->threads);
	add_json_handoffs(text, info);
	json_add_number(text, "samples", summary->samples);
	json_add_number(text, "weight", summary->weight);
	add_json_fact(text, "unit", info->run->unit);
	if (info->run->period)
		json_add_number(text, "period_ns", info->run->period);
	json_add_number(text, "stacks", summary->stacks);
	json_add_word(text, "functions", "[");
	for (size_t i = 0; i < summary->funcs.count; i++) {
		const struct func_summary *row = &summary->funcs.items[i];

		buffer_puts(text, i ? ",\n{" : "\n{");
		add_json_row(text, catalog_func(info->catalog, row->func), row);
		buffer_putc(text, '}');
	}
	buffer_puts(text, summary->funcs.count ? "\n]}\n" : "]}\n");
}
