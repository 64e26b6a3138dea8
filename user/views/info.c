// SPDX-License-Identifier: GPL-2.0
/* What a run holds and what it lost, as text or JSON. */
#include "views/info.h"

#include <time.h>

#include "base/text.h"
#include "base/units.h"
#include "views/losses.h"

#define JSON_VERSION 1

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
	static const char layout[] = "%12s %12s %12s %12s %12s  %s\n";

	buffer_putc(text, '\n');
	buffer_printf(text, layout, "CALLS", "TOTAL", "SELF", "MEAN", "MAX", "FUNCTION");
	for (size_t i = 0; i < info->summary->funcs.count; i++) {
		const struct func_summary *row = &info->summary->funcs.items[i];
		const char *label = catalog_label(info->catalog, row->func);

		if (row->returned)
			buffer_printf(text, layout, format_count(row->calls).text,
				      format_time(row->total).text, format_time(row->self).text,
				      format_time(row->total / row->returned).text,
				      format_time(row->max).text, label);
		else
			buffer_printf(text, layout, format_count(row->calls).text, "-", "-", "-",
				      "-", label);
	}
}

void info_add_text(struct buffer *text, const struct info *info)
{
	const struct summary *summary = info->summary;
	const struct run *run = info->run;

	add_fact(text, "Command:", run->command);
	add_fact(text, "Targets:", run->targets);
	buffer_printf(text, "%-12s%s function%s\n", "Hooked:", format_count(run->functions).text,
		      plural(run->functions));
	add_fact(text, "Traced:", run->filters);
	add_fact(text, "Host:", run->host);
	add_fact(text, "Kernel:", run->kernel);
	add_fact(text, "Machine:", run->arch);
	add_fact(text, "Started:", format_start(run).text);
	add_fact(text, "Duration:", format_time(duration_of(run)).text);
	add_fact(text, "Format:", format_number(info->format).text);
	add_fact(text, "Calls:", format_count(summary->calls).text);
	add_fact(text, "Threads:", format_count(summary->threads).text);
	add_fact(text, "Unreturned:", format_count(summary->unreturned).text);
	buffer_printf(text, "%-12s", "Lost:");
	losses_describe(run, text);
	buffer_putc(text, '\n');
	if (summary->funcs.count)
		add_table(text, info);
}

static void add_string_member(struct buffer *text, const char *key, const char *value)
{
	buffer_printf(text, ",\n  \"%s\": ", key);
	text_add_json(text, value && *value ? value : NULL);
}

static void add_number_member(struct buffer *text, const char *key, uint64_t value)
{
	buffer_printf(text, ",\n  \"%s\": %s", key, format_number(value).text);
}

static void add_json_row(struct buffer *text, const struct func *func,
			 const struct func_summary *row)
{
	buffer_puts(text, "{\"func\": ");
	text_add_json(text, func->name);
	buffer_puts(text, ", \"module\": ");
	text_add_json(text, *func->module ? func->module : NULL);
	buffer_printf(text, ", \"count\": %s, \"returned\": %s, \"total_ns\": %s, \"self_ns\": %s",
		      format_number(row->calls).text, format_number(row->returned).text,
		      format_number(row->total).text, format_number(row->self).text);
	if (row->returned)
		buffer_printf(text, ", \"min_ns\": %s, \"max_ns\": %s}",
			      format_number(row->min).text, format_number(row->max).text);
	else
		buffer_puts(text, ", \"min_ns\": null, \"max_ns\": null}");
}

void info_add_json(struct buffer *text, const struct info *info)
{
	const struct summary *summary = info->summary;
	const struct run *run = info->run;

	buffer_printf(text, "{\n  \"version\": %d", JSON_VERSION);
	add_number_member(text, "format", info->format);
	add_string_member(text, "command", run->command);
	add_string_member(text, "targets", run->targets);
	add_number_member(text, "hooked", run->functions);
	add_string_member(text, "filters", run->filters);
	add_string_member(text, "host", run->host);
	add_string_member(text, "kernel", run->kernel);
	add_string_member(text, "arch", run->arch);
	add_string_member(text, "started", format_start(run).text);
	add_number_member(text, "start_ns", run->start);
	add_number_member(text, "duration_ns", duration_of(run));
	buffer_printf(text, ",\n  \"complete\": %s", run->incomplete ? "false" : "true");
	add_number_member(text, "calls", summary->calls);
	add_number_member(text, "threads", summary->threads);
	add_number_member(text, "unreturned", summary->unreturned);
	add_number_member(text, "lost", losses_total(run));
	buffer_puts(text, ",\n  \"lost_by_cause\": {");
	for (int loss = 0; loss < LOSSES; loss++)
		buffer_printf(text, "%s\"%s\": %s", loss ? ", " : "", loss_key(loss),
			      format_number(run->lost[loss]).text);
	buffer_puts(text, "},\n  \"functions\": [");
	for (size_t i = 0; i < summary->funcs.count; i++) {
		const struct func_summary *row = &summary->funcs.items[i];

		buffer_puts(text, i ? ",\n    " : "\n    ");
		add_json_row(text, catalog_func(info->catalog, row->func), row);
	}
	buffer_puts(text, summary->funcs.count ? "\n  ]\n}\n" : "]\n}\n");
}
