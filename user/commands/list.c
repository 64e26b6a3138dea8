// SPDX-License-Identifier: GPL-2.0
/* ktrail list: the functions that can be hooked, and the types that expressions can use. */
#include "commands/list.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/output.h"
#include "base/text.h"
#include "commands/commands.h"
#include "commands/options/rule.h"
#include "commands/options/value.h"
#include "control/lookup.h"
#include "control/resolve.h"
#include "control/user_target.h"
#include "os/tracefs.h"
#include "types/prototype.h"

struct settings {
	const char *output;
	bool verbose;
	string_array type_files;
};

struct row {
	char *target;
	const struct match *match;
	unsigned int namesakes;
};

typedef ARRAY(struct row) row_array;

static int compare_rows(const void *a, const void *b)
{
	return strcmp(((const struct row *)a)->target, ((const struct row *)b)->target);
}

/* The caller frees it. */
static char *row_target(const struct match *match, struct trace_events *events)
{
	const char *name = target_pattern(match->name);
	const char *system = target_is_tracepoint(match->name) ? trace_events_system(events, name) :
								 NULL;

	return system ? xasprintf(KTRAIL_TRACEPOINT_PREFIX "%s:%s", system, name) :
			match_target(match);
}

static void make_rows(const match_array *matches, row_array *rows)
{
	struct trace_events events = { 0 };

	for (size_t i = 0; i < matches->count;) {
		unsigned int namesakes = match_namesakes(matches, i);

		for (size_t end = i + namesakes; i < end; i++)
			if (matches->items[i].hookable)
				array_push(rows,
					   (struct row){ row_target(&matches->items[i], &events),
							 &matches->items[i], namesakes });
	}
	trace_events_free(&events);
	array_sort(rows, compare_rows);
}

static void add_prototype(struct library *library, const struct row *row, struct buffer *text)
{
	struct prototype prototype;
	struct buffer line = { 0 };

	prototype_find(library, row->match->module, row->match->name, row->namesakes, &prototype);
	if (prototype.guess_reason == GUESS_COPY && row->namesakes == 1)
		prototype_find_copy(library, row->match->module, row->match->name, &prototype);
	prototype_declare(&prototype, row->target, &line);
	text_add_safe(text, buffer_string(&line));
	buffer_free(&line);
}

/* With a library, it prints prototypes. */
static int print_matches(const match_array *matches, const char *path, struct library *library)
{
	row_array rows = { 0 };
	struct output output;

	if (output_open(&output, path))
		return -1;
	make_rows(matches, &rows);
	for (size_t i = 0; i < rows.count && !output_drain(&output); i++) {
		if (i && !compare_rows(&rows.items[i - 1], &rows.items[i]))
			continue;
		if (library)
			add_prototype(library, &rows.items[i], &output.text);
		else
			text_add_safe(&output.text, rows.items[i].target);
		buffer_putc(&output.text, '\n');
	}
	for (size_t i = 0; i < rows.count; i++)
		free(rows.items[i].target);
	array_free(&rows);
	return MIN(output_close(&output), 0);
}

static int list(string_array *targets, enum lookup_purpose purpose, const char *path,
		struct library *library)
{
	match_array matches = { 0 };
	struct control control;
	int status = control_connect(&control, true);

	if (!status)
		status = lookup_targets(&control, targets, purpose, &matches);
	control_close(&control);
	/* One pattern's mistake does not hide what the others found. */
	if ((!status || (purpose == LOOKUP_TO_LIST && matches.count && !path)) &&
	    print_matches(&matches, path, library))
		status = -1;
	match_array_free(&matches);
	return status;
}

static bool starts_type(const char *operand)
{
	static const char *const keywords[] = { "struct", "union", "enum" };
	const size_t length = strcspn(operand, " ");

	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (strlen(keywords[i]) == length && !strncmp(operand, keywords[i], length))
			return true;
	return false;
}

static int add_definition(struct library *library, const char *name, struct buffer *text)
{
	struct buffer lines = { 0 };
	struct type type;
	char *rest, *line;

	if (!library_parse_type(library, "", name, &type) || type.stars) {
		msg_error("there is no type '%s', or there are several", name);
		msg_hint(TYPES_REMEDY);
		return -1;
	}
	type_define(type, &lines);
	for (rest = buffer_string(&lines); *(line = strsep(&rest, "\n")) && rest;) {
		text_add_safe(text, line);
		buffer_putc(text, '\n');
	}
	buffer_free(&lines);
	return 0;
}

/* The shell has split 'struct NAME' in two unless it was quoted. */
static int print_types(const struct arguments *arguments, const char *path, struct library *library)
{
	struct output output;
	int status = 0;

	if (output_open(&output, path))
		return -1;
	for (int i = 0; !status && i < arguments->count; i++) {
		const char *first = arguments->operands[i];
		const bool split = !strchr(first, ' ') && i + 1 < arguments->count;
		char *name;

		if (!starts_type(first))
			command_misuse(&list_command, "list either types or functions, not both");
		name = xasprintf("%s%s%s", first, split ? " " : "",
				 split ? arguments->operands[++i] : "");
		status = add_definition(library, name, &output.text);
		free(name);
	}
	if (!status)
		return MIN(output_close(&output), 0);
	output_abandon(&output);
	return -1;
}

static int list_patterns(const struct arguments *arguments, const struct settings *settings,
			 struct library *library)
{
	string_array patterns = { 0 };
	int status;

	parse_targets(arguments->operands, arguments->count, &patterns);
	if (!patterns.count)
		target_parse(&patterns, "*");
	status = library_add_files(library, &settings->type_files) ?:
			 list(&patterns, LOOKUP_TO_LIST, settings->output,
			      settings->verbose ? library : NULL);
	string_array_free(&patterns);
	return status;
}

static int run(int argc, char **argv)
{
	struct settings settings = { 0 };
	struct arguments arguments = command_parse(&list_command, argc, argv, &settings);
	struct library library = { 0 };
	int status;

	if (settings.type_files.count && !settings.verbose)
		command_misuse(&list_command, "--types is for --verbose");
	if (arguments.count && starts_type(*arguments.operands))
		status = library_add_files(&library, &settings.type_files) ?:
				 print_types(&arguments, settings.output, &library);
	else
		status = list_patterns(&arguments, &settings, &library);
	library_release(&library);
	string_array_free(&settings.type_files);
	return status;
}

static const struct option_spec options[] = {
	{ "verbose", 'v', NULL, "print each function's prototype", option_flag,
	  offsetof(struct settings, verbose) },
	{ "types", 0, "FILE", "take types from this module or debug file", option_type_file,
	  offsetof(struct settings, type_files) },
	{ "output", 'o', "FILE", "write to FILE instead of stdout", option_string,
	  offsetof(struct settings, output) },
	{ 0 },
};

const struct command list_command = {
	.name = "list",
	.summary = "list the functions that can be hooked",
	.usage = "[OPTION...] [PATTERN...]",
	.description =
		"Lists the functions that can be hooked, in the kernel and its loaded modules,\n"
		"one a line and in a form that works as a target. A PATTERN is a NAME, a\n"
		"'GLOB*', sys:NAME, MODULE:NAME, or t:SYSTEM:NAME for tracepoints. Needs root.\n"
		"Given 'struct NAME', 'union NAME' or 'enum NAME', it prints that type instead.\n",
	.groups = (const struct option_group[]){ { "Options", options, 0 }, { 0 } },
	.examples =
		(const struct example[]){
			{ "sudo ktrail list '*cpus_attr*'", "search by a part of the name" },
			{ "sudo ktrail list 'ext4:*'", "everything in one module" },
			{ "sudo ktrail list 'sys:*'", "the syscalls" },
			{ "sudo ktrail list -v 't:block:*'",
			  "one system's tracepoints, with their arguments" },
			{ "sudo ktrail list -v vfs_read",
			  "the arguments that -A and --if can use" },
			{ "ktrail list -v 'struct file'",
			  "a struct's members, with their offsets" },
			{ 0 },
		},
	.run = run,
};

static int check_rule(struct rule *rule)
{
	struct control control;
	int status = control_connect(&control, true) ?: rule_check_targets(&control, rule);

	if (!status && !rule->value_spec.track)
		status =
			targets_resolve(&control, rule->callees.items, rule->callees.count, &rule->matches) ?:
				targets_resolve(&control, rule->observed.items,
						rule->observed.count, &rule->matches);
	control_close(&control);
	return status;
}

int rule_dry_run(struct rule *rule)
{
	const bool in_kernel = rule->targets.count || rule->value_spec.track;
	struct output output;

	if ((in_kernel ? check_rule(rule) : user_targets_resolve(rule)) ||
	    print_matches(&rule->matches, NULL, NULL) || output_open(&output, NULL))
		return -1;
	for (size_t i = 0; i < rule->kernel_probes.count; i++) {
		const struct kernel_probe *probe = &rule->kernel_probes.items[i];

		buffer_printf(&output.text, "%s%s", probe->module, *probe->module ? ":" : "");
		text_add_safe(&output.text, probe->name);
		buffer_putc(&output.text, '\n');
	}
	for (size_t i = 0; i < rule->probes.count; i++) {
		const struct user_probe *probe = &rule->probes.items[i];

		if (!probe->name || probe->role != KTRAIL_ROLE_CALL)
			continue;
		buffer_puts(&output.text, KTRAIL_USER_PREFIX);
		text_add_safe(&output.text, rule->user_files.items[probe->file].path);
		buffer_putc(&output.text, ':');
		text_add_safe(&output.text, probe->name);
		buffer_putc(&output.text, '\n');
	}
	return MIN(output_close(&output), 0);
}
