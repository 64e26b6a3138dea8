// SPDX-License-Identifier: GPL-2.0
/* Parses a command's options from its tables. */
#include "commands/options/option.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/message.h"
#include "base/suggest.h"
#include "base/units.h"
#include "commands/options/help.h"

/* getopt_long() returns this plus the option's index for a long option. */
#define FIRST_LONG 256

struct binding {
	const struct option_spec *spec;
	void *field;
};

struct parser {
	const struct command *command;
	ARRAY(struct binding) bindings;
	ARRAY(struct option) longs;
	struct buffer letters;
};

static const struct option_spec help_option = { .name = "help", .letter = 'h' };

int option_flag(void *field, const char *option UNUSED, const char *value UNUSED)
{
	*(bool *)field = true;
	return 0;
}

int option_string(void *field, const char *option, const char *value)
{
	*(const char **)field = value;
	return *value ? 0 : msg_error("%s: the value is empty", option);
}

int option_size(void *field, const char *option, const char *value)
{
	return parse_size(option, value, field);
}

int option_positive_size(void *field, const char *option, const char *value)
{
	if (parse_size(option, value, field))
		return -1;
	return *(uint64_t *)field ? 0 : msg_error("%s: '%s' must be more than 0", option, value);
}

int option_count(void *field, const char *option, const char *value)
{
	return parse_number(option, value, 1, INT64_MAX, field);
}

int option_time(void *field, const char *option, const char *value)
{
	return parse_time(option, value, 0, field);
}

int option_seconds(void *field, const char *option, const char *value)
{
	if (parse_time(option, value, NS_PER_S, field))
		return -1;
	return *(uint64_t *)field ? 0 : msg_error("%s: '%s' must be more than 0", option, value);
}

void (*option_choices_listener)(const char *const *choices);

int option_choose(const char *option, const char *value, const char *const *choices)
{
	struct buffer list = { 0 };

	if (option_choices_listener)
		option_choices_listener(choices);
	for (int i = 0; choices[i]; i++)
		if (!strcmp(value, choices[i]))
			return i;
	for (int i = 0; choices[i]; i++)
		buffer_printf(&list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	msg_error("%s: '%s' is not %s", option, value, buffer_string(&list));
	buffer_free(&list);
	return -1;
}

static _Noreturn void exit_misused(const struct command *command)
{
	msg_hint("'ktrail %s --help' has the options and examples", command->name);
	exit(failure_status() == FAILURE_WITH_COMMAND ? FAILURE_WITH_COMMAND : MISUSE_STATUS);
}

void command_misuse(const struct command *command, const char *format, ...)
{
	va_list arguments;
	char text[1024];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	msg_error("%s", text);
	exit_misused(command);
}

static void add_option(struct parser *parser, const struct option_spec *spec, void *field)
{
	array_push(&parser->longs,
		   (struct option){ .name = spec->name,
				    .has_arg = spec->value ? required_argument : no_argument,
				    .val = FIRST_LONG + parser->bindings.count });
	array_push(&parser->bindings, (struct binding){ spec, field });
	if (spec->letter)
		buffer_printf(&parser->letters, "%c%s", spec->letter, spec->value ? ":" : "");
}

static void parser_init(struct parser *parser, const struct command *command, char *settings)
{
	*parser = (struct parser){ .command = command };
	buffer_putc(&parser->letters, ':');
	add_option(parser, &help_option, NULL);
	for (const struct option_group *group = command->groups; group && group->options; group++)
		for (const struct option_spec *spec = group->options; spec->name; spec++)
			add_option(parser, spec, settings + group->offset + spec->offset);
	array_push(&parser->longs, (struct option){ 0 });
}

static const struct binding *find_binding(const struct parser *parser, int code)
{
	if (code >= FIRST_LONG)
		return &parser->bindings.items[code - FIRST_LONG];
	for (size_t i = 0; code && i < parser->bindings.count; i++)
		if (parser->bindings.items[i].spec->letter == code)
			return &parser->bindings.items[i];
	return NULL;
}

static _Noreturn void refuse_long_option(const struct parser *parser, const char *word)
{
	char name[128];
	struct suggestions near = { .typed = name };

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word + 2, "="), word + 2);
	for (size_t i = 0; i < parser->bindings.count; i++)
		suggest_consider(&near, parser->bindings.items[i].spec->name);
	msg_error("unknown option '--%s'", name);
	suggest_print(&near, "--");
	exit_misused(parser->command);
}

static _Noreturn void refuse_option(const struct parser *parser, const char *word)
{
	const struct binding *binding = find_binding(parser, optopt);

	if (binding && binding->spec->value)
		command_misuse(parser->command, "--%s needs a value: %s", binding->spec->name,
			       binding->spec->value);
	if (binding)
		command_misuse(parser->command, "--%s takes no value", binding->spec->name);
	if (optopt)
		command_misuse(parser->command, "unknown option '-%c'", optopt);
	refuse_long_option(parser, word);
}

static void apply(const struct parser *parser, const struct binding *binding)
{
	char name[64];

	if (binding->spec == &help_option)
		exit(help_command(parser->command));
	snprintf(name, sizeof(name), "--%s", binding->spec->name);
	if (binding->spec->set(binding->field, name, optarg))
		exit_misused(parser->command);
}

/* Returns how many words come before `-- CMD`. */
static int split_cmd(const struct command *command, int argc, char **argv, char ***cmd)
{
	for (int i = 1; command->takes_cmd && i < argc; i++) {
		if (strcmp(argv[i], "--"))
			continue;
		if (i + 1 == argc)
			command_misuse(command, "'--' must be followed by a command to run");
		set_failure_status(FAILURE_WITH_COMMAND);
		*cmd = argv + i + 1;
		return i;
	}
	return argc;
}

struct arguments command_parse(const struct command *command, int argc, char **argv, void *settings)
{
	struct arguments arguments = { 0 };
	struct parser parser;
	int code;

	argc = split_cmd(command, argc, argv, &arguments.cmd);
	parser_init(&parser, command, settings);
	optind = 0;
	while ((code = getopt_long(argc, argv, buffer_string(&parser.letters), parser.longs.items,
				   NULL)) != -1) {
		if (code == '?' || code == ':')
			refuse_option(&parser, argv[optind - 1]);
		apply(&parser, find_binding(&parser, code));
	}
	arguments.operands = argv + optind;
	arguments.count = argc - optind;
	array_free(&parser.bindings);
	array_free(&parser.longs);
	buffer_free(&parser.letters);
	return arguments;
}
