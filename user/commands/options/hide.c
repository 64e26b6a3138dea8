// SPDX-License-Identifier: GPL-2.0
/* The options that hide calls and frames. */
#include "commands/options/hide.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "commands/options/view.h"
#include "import/text/unpack.h"

#define LONGEST_LIST (1 << 20)

static int add_spaces(void *field, const char *option, const char *value)
{
	static const char *const names[SPACE_MARK + 1] = { "kernel", "user", "jit" };
	char *copy = xstrdup(value), *rest = copy;
	int space = 0;

	while (rest && (space = option_choose(option, strsep(&rest, ","), names)) >= 0)
		*(unsigned int *)field |= 1U << space;
	free(copy);
	return MIN(space, 0);
}

static int use_builtin_list(void *field, const char *option UNUSED, const char *value UNUSED)
{
	struct brief_list *list = field;

	if (!list->groups.count)
		brief_list_parse(list, brief_list_builtin());
	return 0;
}

static int parse_list(struct brief_list *list, const char *option, struct stream *stream)
{
	size_t length = stream_peek(stream, LONGEST_LIST);
	char *text;

	if (stream->failed)
		return -1;
	if (length >= LONGEST_LIST || (length && memchr(stream_data(stream), '\0', length)))
		return msg_error("%s: %s is not a list of functions; --print-brief-list prints one",
				 option, stream->name);
	text = xstrndup(length ? stream_data(stream) : "", length);
	brief_list_parse(list, text);
	free(text);
	if (!list->groups.count)
		return msg_error("%s: %s names no function; give one name or glob a line", option,
				 stream->name);
	return 0;
}

static int read_list(void *field, const char *option, const char *value)
{
	int fd = open(value, O_RDONLY | O_CLOEXEC | O_NOCTTY), status;
	struct stream stream;
	char *name;

	if (fd < 0)
		return msg_errno("%s: cannot open '%s'", option, value);
	name = xasprintf("'%s'", value);
	stream = (struct stream){ .fd = fd, .name = name };
	unpack_text(&stream);
	status = parse_list(field, option, &stream);
	stream_free(&stream);
	free(name);
	close(fd);
	return status;
}

static int print_list(void *field UNUSED, const char *option UNUSED, const char *value UNUSED)
{
	struct output output;

	output_open(&output, NULL);
	buffer_puts(&output.text, brief_list_builtin());
	exit(output_close(&output) < 0);
}

#define HIDE(member) offsetof(struct hide_options, member)

const struct option_spec hide_option_specs[] = {
	{ "brief", 0, NULL,
	  "hide locking, RCU, allocation and the like, unless it failed, slept or took a tenth of "
	  "the time",
	  use_builtin_list, HIDE(brief) },
	{ "brief-list", 0, "FILE", "as --brief, with the functions that FILE lists", read_list,
	  HIDE(brief) },
	{ "print-brief-list", 0, NULL, "print the list that --brief uses, and exit", print_list,
	  0 },
	{ "hide", 0, "PATTERN", "hide these functions, but not their callees; repeatable",
	  option_pattern, HIDE(patterns) },
	{ "frames", 0, "KIND,...", "hide all but kernel, user or jit functions", add_spaces,
	  HIDE(spaces) },
	{ "collapse-recursion", 0, NULL, "show a function that calls itself only once", option_flag,
	  HIDE(collapse_recursion) },
	{ 0 },
};

const struct option_spec inline_option_specs[] = {
	{ "no-inline", 0, NULL, "hide inlined frames", option_flag, HIDE(no_inline) },
	{ 0 },
};
