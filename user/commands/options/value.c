// SPDX-License-Identifier: GPL-2.0
/* The options that record values, and those that choose calls by them. */
#include "commands/options/value.h"

#include "base/alloc.h"
#include "base/message.h"
#include "values/compile.h"

static int check(enum value_use use, const char *source)
{
	struct value_request request;
	int status = value_request_parse(&request, use, source);

	value_request_release(&request);
	return status;
}

bool condition_uses_result(const char *condition)
{
	struct value_request request;
	bool uses = !value_request_parse(&request, USE_CONDITION, condition) &&
		    request.expression.uses_result;

	value_request_release(&request);
	return uses;
}

static int add(string_array *sources, enum value_use use, const char *source)
{
	array_push(sources, xstrdup(source));
	return check(use, source);
}

static int add_at_entry(void *field, const char *option UNUSED, const char *value)
{
	return add(field, USE_AT_ENTRY, value);
}

static int add_at_return(void *field, const char *option UNUSED, const char *value)
{
	return add(field, USE_AT_RETURN, value);
}

int option_key(void *keys, const char *option UNUSED, const char *value)
{
	return add(keys, USE_KEY, value);
}

int option_span_key(void *keys, const char *option UNUSED, const char *value)
{
	return add(keys, USE_SPAN_KEY, value);
}

static int set_condition(void *field, const char *option, const char *value)
{
	const char **condition = field;

	if (*condition)
		return msg_error("%s: give one condition; && and || join several", option);
	*condition = value;
	return check(USE_CONDITION, value);
}

/* `hook ls` may be run in another folder. */
int option_type_file(void *field, const char *option, const char *value)
{
	string_array *files = field;
	char *path = realpath(value, NULL);

	if (!path)
		return msg_errno("%s: cannot use %s", option, value);
	array_push(files, path);
	return 0;
}

const struct option_spec value_options[] = {
	{ "args", 0, NULL, "show every argument by name and type, and the result", option_flag,
	  offsetof(struct value_spec, args) },
	{ "at-entry", 'A', "EXPR", "show this at the entry, as in 'attr->show' or flags:x",
	  add_at_entry, offsetof(struct value_spec, at_entry) },
	{ "at-return", 'R', "EXPR", "show this at the return; it may use arguments and retval",
	  add_at_return, offsetof(struct value_spec, at_return) },
	{ 0 },
};

const struct option_spec condition_options[] = {
	{ "if", 0, "COND", "only calls where this holds, as in 'count > 4096'", set_condition,
	  offsetof(struct value_spec, condition) },
	{ "errors", 0, NULL, "only calls that return an error or an ERR_PTR", option_flag,
	  offsetof(struct value_spec, errors) },
	{ "types", 0, "FILE", "take types from this module or debug file", option_type_file,
	  offsetof(struct value_spec, type_files) },
	{ 0 },
};
