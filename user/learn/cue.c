// SPDX-License-Identifier: GPL-2.0
/* The fields of a lesson that describe one function. */
#include "learn/cue.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/message.h"
#include "values/expression.h"

static int add_target(struct cue *cue, const struct lesson_field *field, char *name)
{
	size_t length = strlen(name);

	if (length > 2 && !strcmp(name + length - 2, "()"))
		name[length - 2] = '\0';
	if (!*name || strpbrk(name, " ,"))
		return field_error(field,
				   "'%s:' takes one function; write its other names after 'or'",
				   key_name(field->key));
	if (!target_parse(&cue->targets, name))
		return 0;
	msg_hint("that is in %s:%u", field->file, field->line);
	return -1;
}

int cue_add_targets(struct cue *cue, const struct lesson_field *field)
{
	string_array names = { 0 };
	int status = 0;

	split_outside_quotes(field->value, " or ", &names);
	for (size_t i = 0; i < names.count && !status; i++)
		status = add_target(cue, field, names.items[i]);
	string_array_free(&names);
	return status;
}

const struct exhibit *cue_exhibit(const struct cue *cue, const char *label)
{
	for (size_t i = 0; i < cue->exhibits.count; i++)
		if (!strcmp(cue->exhibits.items[i].label, label))
			return &cue->exhibits.items[i];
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

static int add_name(struct exhibit *exhibit, const struct lesson_field *field, const char *source)
{
	struct expression expression;
	struct problem problem = { 0 };
	int status = expression_parse(&expression, source, &problem);

	if (!status && expression.target)
		status = problem_set(&problem, 0, "the function is named above; leave out '%s@'",
				     expression.target);
	if (!status && expression.uses_result && !exhibit->at_return)
		status = problem_set(&problem, 0, "retval belongs under 'return:'");
	if (status) {
		char *place = xasprintf("%s:%u", field->file, field->line);

		problem_report(&problem, place, NULL, source);
		free(place);
	} else {
		array_push(&exhibit->names, xstrdup(expression.name));
	}
	expression_release(&expression);
	problem_release(&problem);
	return status;
}

static int add_exhibit(struct cue *cue, const struct lesson_field *field, const char *text)
{
	struct exhibit *exhibit;

	array_push(&cue->exhibits, (struct exhibit){ .label = take_label(&text),
						     .at_return = field->key == KEY_RETURN });
	exhibit = array_last(&cue->exhibits);
	split_outside_quotes(text, " or ", &exhibit->expressions);
	for (size_t i = 0; i < exhibit->expressions.count; i++)
		if (add_name(exhibit, field, exhibit->expressions.items[i]))
			return -1;
	if (!exhibit->label)
		exhibit->label = xstrdup(exhibit->names.items[0]);
	if (cue_exhibit(cue, exhibit->label) != exhibit)
		return field_error(field, "two values are called '%s'; write 'OTHER = %s'",
				   exhibit->label, exhibit->expressions.items[0]);
	return 0;
}

static int add_demand(struct cue *cue, const struct lesson_field *field, const char *text)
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
	array_push(&cue->demands,
		   (struct demand){ xstrndup(text, end - text), xstrndup(pattern, length), negated,
				    field->line });
	return 0;
}

static int add_each(struct cue *cue, const struct lesson_field *field,
		    int (*add)(struct cue *, const struct lesson_field *, const char *))
{
	string_array items = { 0 };
	int status = 0;

	split_outside_quotes(field->value, ",", &items);
	for (size_t i = 0; i < items.count && !status; i++)
		if (*items.items[i])
			status = add(cue, field, items.items[i]);
	string_array_free(&items);
	return status;
}

int cue_add_exhibits(struct cue *cue, const struct lesson_field *field)
{
	return add_each(cue, field, add_exhibit);
}

int cue_add_demands(struct cue *cue, const struct lesson_field *field)
{
	return add_each(cue, field, add_demand);
}

int cue_check(const struct cue *cue, const char *file)
{
	for (size_t i = 0; i < cue->demands.count; i++) {
		const struct demand *demand = &cue->demands.items[i];

		if (strcmp(demand->label, TASK_LABEL) && !cue_exhibit(cue, demand->label))
			return field_error(&(struct lesson_field){ file, demand->line },
					   "'%s' is not among the values of %s; add it to its "
					   "'entry:' or 'return:'",
					   demand->label, cue->targets.items[0]);
	}
	return 0;
}

void cue_free(struct cue *cue)
{
	for (size_t i = 0; i < cue->exhibits.count; i++) {
		free(cue->exhibits.items[i].label);
		string_array_free(&cue->exhibits.items[i].expressions);
		string_array_free(&cue->exhibits.items[i].names);
	}
	for (size_t i = 0; i < cue->demands.count; i++) {
		free(cue->demands.items[i].label);
		free(cue->demands.items[i].pattern);
	}
	array_free(&cue->exhibits);
	array_free(&cue->demands);
	string_array_free(&cue->targets);
	free(cue->sentence);
}
