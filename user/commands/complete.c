// SPDX-License-Identifier: GPL-2.0
/* Completes a command line for the shells, from the tables of commands and options. */
#include "commands/complete.h"

#include <ctype.h>
#include <ktrail.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/array.h"
#include "base/output.h"
#include "learn/lesson.h"
#include "os/kallsyms.h"
#include "os/kernel.h"
#include "os/tracefs.h"
#include "types/prototype.h"

/* More than any command's settings take. */
#define SETTINGS_ROOM (1 << 20)

/* One run answers one question, and option_choose() has no context to pass. */
static struct {
	const char *kind;
	const char *word;
	const char *typed; /* the end of the word, after any "--option=" or "item," */
	ARRAY(char *) offers;
} answer;

PRINTF_LIKE(1, 2) static void offer(const char *format, ...)
{
	va_list arguments;
	char text[1024];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (!strncmp(text, answer.typed, strlen(answer.typed)))
		array_push(&answer.offers, xasprintf("%.*s%.*s", (int)(answer.typed - answer.word),
						     answer.word, (int)strcspn(text, "\n"), text));
}

static void offer_function(char *name, const char *module)
{
	static const char *const wrappers[] = { "__x64_sys_", "__arm64_sys_" };

	if (!strncmp(name, "__pfx_", strlen("__pfx_")) || !strcmp(module, KTRAIL_MODULE) ||
	    !(isalpha((unsigned char)*name) || *name == '_'))
		return;
	name[strcspn(name, ".")] = '\0';
	if (target_is_tracepoint(answer.typed)) {
		char *tracepoint = tracepoint_of_iterator(name);

		if (tracepoint)
			offer("%s", tracepoint);
		free(tracepoint);
		return;
	}
	if (strchr(answer.typed, ':')) {
		offer("%s:%s", *module ? module : "vmlinux", name);
		for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++)
			if (!strncmp(name, wrappers[i], strlen(wrappers[i])))
				offer("sys:%s", name + strlen(wrappers[i]));
		return;
	}
	offer("%s", name);
	if (*module)
		offer("%s:", module);
}

/* Only root can learn the systems. */
static void offer_tracepoint_systems(void)
{
	const bool has_system = strchr(answer.typed + strlen(KTRAIL_TRACEPOINT_PREFIX), ':');
	struct trace_events events = { 0 };

	trace_events_read(&events);
	for (size_t i = 0; i < events.list.count; i++) {
		const struct trace_event *event = &events.list.items[i];

		offer(KTRAIL_TRACEPOINT_PREFIX "%s:%s", event->system,
		      has_system ? event->name : "");
	}
	trace_events_free(&events);
}

/* Anyone can read the names in kallsyms, and a Tab must not load the module. */
static void offer_functions(void)
{
	FILE *symbols = fopen(KALLSYMS_PATH, "re");
	char line[KALLSYMS_LINE_SIZE];
	struct kallsym symbol;

	if (!strchr(answer.typed, ':')) {
		offer("sys:");
		offer(KTRAIL_TRACEPOINT_PREFIX);
	} else if (target_is_tracepoint(answer.typed)) {
		offer_tracepoint_systems();
	}
	while (symbols && kallsyms_read(symbols, line, &symbol))
		if (kallsyms_is_code(symbol.type))
			offer_function(symbol.name, symbol.module);
	if (symbols)
		fclose(symbols);
}

static void offer_choices(const char *const *choices)
{
	for (; *choices; choices++)
		offer("%s", *choices);
}

static void complete_value(const struct option_group *group, const struct option_spec *option)
{
	const char *comma = strrchr(answer.typed, ',');
	char *settings;

	if (!strcmp(option->value, "FILE")) {
		answer.kind = "files";
	} else if (!strcmp(option->value, "DIR") || !strcmp(option->value, "PATH")) {
		answer.kind = "dirs";
	} else if (!strcmp(option->value, "TARGET") || !strcmp(option->value, "PATTERN")) {
		offer_functions();
	} else {
		/* Only the setter knows an option's choices, so it gets a value that is none. */
		answer.typed = comma ? comma + 1 : answer.typed;
		settings = xcalloc(1, SETTINGS_ROOM);
		option_choices_listener = offer_choices;
		option->set(settings + group->offset + option->offset, option->name, "?");
		free(settings);
	}
}

static bool names_option(const char *word, const struct option_spec *option)
{
	size_t length = strlen(option->name);

	if (word[0] == '-' && word[1] == '-')
		return !strncmp(word + 2, option->name, length) && strchr("=", word[2 + length]);
	return word[0] == '-' && option->letter && word[1] == option->letter && !word[2];
}

/* The option in @word if it takes a value, or NULL. */
static const struct option_spec *find_option(const struct command *command, const char *word,
					     const struct option_group **group)
{
	for (*group = command->groups; *group && (*group)->options; ++*group)
		for (const struct option_spec *option = (*group)->options; option->name; option++)
			if (option->value && names_option(word, option))
				return option;
	return NULL;
}

static void offer_options(const struct command *command)
{
	offer("--help\tdescribe this command");
	for (const struct option_group *group = command->groups; group && group->options; group++)
		for (const struct option_spec *option = group->options; option->name; option++)
			if (option->help)
				offer("--%s\t%s", option->name, option->help);
}

static const char *next_line(const char *text)
{
	text = strchr(text, '\n');
	return text ? text + 1 : NULL;
}

/* A first operand is a word that starts a form of usage, or a KIND from the description's table. */
static bool offer_first_operands(const struct command *command)
{
	bool kinds = !strncmp(command->usage, "KIND", strlen("KIND"));
	char word[32];
	int end;

	if (!kinds && !islower((unsigned char)*command->usage))
		return false;
	for (const char *line = kinds ? command->description : command->usage; line;
	     line = next_line(line)) {
		if (!kinds && sscanf(line, "%31s", word) == 1)
			offer("%s", word);
		else if (!strncmp(line, "  ", 2) && sscanf(line, "%31s %n", word, &end) == 1)
			offer("%s\t%s", word, line + end);
	}
	return true;
}

static void complete_lesson(void)
{
	if (strpbrk(answer.typed, "./"))
		answer.kind = "files";
	for (const struct builtin_lesson *lesson = builtin_lessons; lesson->name; lesson++)
		offer("%s", lesson->name);
}

static void complete_operand(const struct command *command, bool first)
{
	bool files = strstr(command->usage, "FILE");

	if (first && offer_first_operands(command))
		return;
	if (strstr(command->usage, "LESSON")) {
		complete_lesson();
		return;
	}
	if ((strstr(command->usage, "TARGET") || strstr(command->usage, "PATTERN")) &&
	    !(files && strpbrk(answer.typed, "./")))
		offer_functions();
	else if (files)
		answer.kind = "files";
}

/* @words are those between the command's name and the unfinished word. */
static void complete_arguments(const struct command *command, int count, char **words)
{
	const struct option_group *group;
	const struct option_spec *option;
	bool first = true;

	for (int i = 0; i < count; i++) {
		if (!strcmp(words[i], "--")) {
			answer.kind = command->takes_cmd && i + 1 == count ? "command" : "files";
			return;
		}
		option = strchr(words[i], '=') ? NULL : find_option(command, words[i], &group);
		if (option && ++i == count) {
			complete_value(group, option);
			return;
		}
		first &= option || *words[i] == '-';
	}
	option = strchr(answer.word, '=') ? find_option(command, answer.word, &group) : NULL;
	if (option) {
		answer.typed = strchr(answer.word, '=') + 1;
		complete_value(group, option);
	} else if (*answer.word == '-') {
		offer_options(command);
	} else {
		complete_operand(command, first);
	}
}

static int compare_offers(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static int print_answer(void)
{
	struct output output;

	output_open(&output, NULL);
	buffer_printf(&output.text, "%s\n", answer.kind);
	array_sort(&answer.offers, compare_offers);
	for (size_t i = 0; i < answer.offers.count; i++)
		if (!i || compare_offers(&answer.offers.items[i - 1], &answer.offers.items[i]))
			buffer_printf(&output.text, "%s\n", answer.offers.items[i]);
	return output_close(&output) < 0;
}

int complete(const struct command *const *commands, int count, char **words)
{
	bool naming = count <= 1 || (count == 2 && !strcmp(words[0], "help"));

	answer.kind = "words";
	answer.word = answer.typed = count ? words[count - 1] : "";
	if (count <= 1 && *answer.word == '-') {
		offer("--help\tlist the commands");
		offer("--version\tprint the version");
	}
	for (; *commands; commands++) {
		if (naming)
			offer("%s\t%s", (*commands)->name, (*commands)->summary);
		else if (!strcmp((*commands)->name, words[0]))
			complete_arguments(*commands, count - 2, words + 1);
	}
	return print_answer();
}
