// SPDX-License-Identifier: GPL-2.0
/* Parses the fields of a lesson that describe one expected call. */
#include "learn/expected_call.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/message.h"
#include "values/expression.h"

static int add_target(struct expected_call *expected, const struct lesson_field *field, char *name)
{
	size_t length = strlen(name);

	if (length > 2 && !strcmp(name + length - 2, "()"))
		name[length - 2] = '\0';
	if (!*name || strpbrk(name, " ,"))
		return field_error(field,
				   "'%s:' takes one function; write its other names after 'or'",
				   key_name(field->key));
	if (!target_parse(&expected->targets, name))
		return 0;
	msg_hint("that is in %s:%u", field->file, field->line);
	return -1;
}

int expected_call_add_targets(struct expected_call *expected, const struct lesson_field *field)
{
	string_array names = { 0 };
	int status = 0;

	split_outside_quotes(field->value, " or ", &names);
	for (size_t i = 0; i < names.count && !status; i++)
		status = add_target(expected, field, names.items[i]);
	string_array_free(&names);
	return status;
}

const struct shown_value *expected_call_value(const struct expected_call *expected,
					      const char *label)
{
	for (size_t i = 0; i < expected->shown_values.count; i++)
		if (!strcmp(expected->shown_values.items[i].label, label))
			return &expected->shown_values.items[i];
	return NULL;
}

/* Takes "LABEL =" off the text, if it starts so. */
static char *take_label(const char **text)
{
	const char *start = *text, *end = start, *sign;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	sign = end + strspn(end, " ");
	if (end == start || sign[0] != '=' || sign[1] == '=')
		return NULL;
	*text = sign + 1;
	return xstrndup(start, end - start);
}

static int add_name(struct shown_value *shown, const struct lesson_field *field, const char *source)
{
	struct expression expression;
	struct problem problem = { 0 };
	int status = expression_parse(&expression, source, false, &problem);

	if (!status && expression.target)
		status = problem_set(&problem, 0, "the function is named above; leave out '%s@'",
				     expression.target);
	if (!status && expression.uses_result && !shown->at_return)
		status = problem_set(&problem, 0, "retval belongs under 'return:'");
	if (status) {
		char *place = xasprintf("%s:%u", field->file, field->line);

		problem_report(&problem, place, NULL, source);
		free(place);
	} else {
		array_push(&shown->names, xstrdup(expression.name));
	}
	expression_release(&expression);
	problem_release(&problem);
	return status;
}

static int add_shown_value(struct expected_call *expected, const struct lesson_field *field,
			   const char *text)
{
	struct shown_value *shown;

	array_push(&expected->shown_values,
		   (struct shown_value){ .label = take_label(&text),
					 .at_return = field->key == KEY_RETURN });
	shown = array_last(&expected->shown_values);
	split_outside_quotes(text, " or ", &shown->expressions);
	for (size_t i = 0; i < shown->expressions.count; i++)
		if (add_name(shown, field, shown->expressions.items[i]))
			return -1;
	if (!shown->label)
		shown->label = xstrdup(shown->names.items[0]);
	if (expected_call_value(expected, shown->label) != shown)
		return field_error(field, "two values are called '%s'; write 'OTHER = %s'",
				   shown->label, shown->expressions.items[0]);
	return 0;
}

static int add_assertion(struct expected_call *expected, const struct lesson_field *field,
			 const char *text)
{
	const char *sign = strchr(text, '='), *end = sign, *pattern;
	bool negated = sign && sign > text && sign[-1] == '!';
	size_t length;

	if (!sign || sign == text || strchr("<>", sign[-1]))
		return field_error(field, "'%s' is not LABEL = PATTERN or LABEL != PATTERN", text);
	for (end -= negated; end > text && end[-1] == ' ';)
		end--;
	pattern = sign + 1 + (sign[1] == '=');
	pattern += strspn(pattern, " ");
	length = strlen(pattern);
	if (length > 1 && strchr("\"'", *pattern) && pattern[length - 1] == *pattern) {
		pattern++;
		length -= 2;
	}
	array_push(&expected->assertions,
		   (struct assertion){ xstrndup(text, end - text), xstrndup(pattern, length),
				       negated, field->line });
	return 0;
}

static int add_each(struct expected_call *expected, const struct lesson_field *field,
		    int (*add)(struct expected_call *, const struct lesson_field *, const char *))
{
	string_array items = { 0 };
	int status = 0;

	split_outside_quotes(field->value, ",", &items);
	for (size_t i = 0; i < items.count && !status; i++)
		if (*items.items[i])
			status = add(expected, field, items.items[i]);
	string_array_free(&items);
	return status;
}

int expected_call_add_values(struct expected_call *expected, const struct lesson_field *field)
{
	return add_each(expected, field, add_shown_value);
}

int expected_call_add_assertions(struct expected_call *expected, const struct lesson_field *field)
{
	return add_each(expected, field, add_assertion);
}

int expected_call_check(const struct expected_call *expected, const char *file)
{
	for (size_t i = 0; i < expected->assertions.count; i++) {
		const struct assertion *assertion = &expected->assertions.items[i];

		if (strcmp(assertion->label, TASK_LABEL) &&
		    !expected_call_value(expected, assertion->label))
			return field_error(&(struct lesson_field){ file, assertion->line },
					   "'%s' is not among the values of %s; add it to its "
					   "'entry:' or 'return:'",
					   assertion->label, expected->targets.items[0]);
	}
	return 0;
}

void expected_call_free(struct expected_call *expected)
{
	for (size_t i = 0; i < expected->shown_values.count; i++) {
		free(expected->shown_values.items[i].label);
		string_array_free(&expected->shown_values.items[i].expressions);
		string_array_free(&expected->shown_values.items[i].names);
	}
	for (size_t i = 0; i < expected->assertions.count; i++) {
		free(expected->assertions.items[i].label);
		free(expected->assertions.items[i].pattern);
	}
	array_free(&expected->shown_values);
	array_free(&expected->assertions);
	string_array_free(&expected->targets);
	free(expected->sentence);
}
