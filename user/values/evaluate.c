// SPDX-License-Identifier: GPL-2.0
/* Resolves an expression's names, elements, addresses and casts in one function. */
#include <ctype.h>

#include "values/errors.h"
#include "values/operand.h"

#define MAX_INDEX (1 << 24)

/* The N of "argN", or 0. */
static unsigned int argument_number(const char *name)
{
	unsigned long number;
	char *end;

	if (strncmp(name, "arg", 3) || !isdigit((unsigned char)name[3]))
		return 0;
	number = strtoul(name + 3, &end, 10);
	return *end || number > MAX_PARAMETERS ? 0 : number;
}

static bool find_parameter(const struct scope *scope, const char *name, struct operand *operand)
{
	const struct prototype *prototype = scope->prototype;
	unsigned int number = argument_number(name);
	struct parameter extra;

	if (scope->at_return && !strcmp(name, "retval")) {
		*operand = operand_of(scope, &prototype->result);
		return type_class(operand->type) != TYPE_VOID;
	}
	for (unsigned int i = 0; i < prototype->count; i++)
		if (!strcmp(prototype->parameters[i].name, name))
			number = i + 1;
	if (scope->alias && !strcmp(scope->alias, name))
		number = scope->aliased + 1;
	if (!number || !prototype_parameter(prototype, number - 1, &extra))
		return false;
	*operand = operand_of(scope, &extra);
	operand->parameter = number <= prototype->count ? &prototype->parameters[number - 1] : NULL;
	return true;
}

static int refuse_name(const struct scope *scope, const struct term *term, bool constant)
{
	const struct prototype *prototype = scope->prototype;
	struct buffer *hint = &scope->problem->hint;

	if (!strcmp(term->text, "retval"))
		return problem_set(scope->problem, term->at, "%s",
				   scope->at_return ?
					   "there is no retval, since it returns void" :
					   "retval is not known at the entry; use --at-return");
	problem_set(scope->problem, term->at, "there is no argument %s'%s'",
		    constant ? "or constant " : "", term->text);
	if (prototype->guess_reason) {
		buffer_puts(hint, guess_reason_text(prototype->guess_reason));
		buffer_puts(hint, prototype->guess_reason == GUESS_NO_TYPES ?
					  ", so give --types FILE, or use arg1 to arg6" :
					  ", so use arg1 to arg6");
		return -1;
	}
	buffer_puts(hint, prototype->count ? "its arguments are " : "it has no arguments");
	for (unsigned int i = 0; i < prototype->count; i++) {
		buffer_puts(hint, i ? ", " : "");
		buffer_puts(hint, prototype->parameters[i].name);
	}
	if (constant && isupper((unsigned char)*term->text))
		buffer_puts(hint, "; errors and enums are known by name, but macros are not");
	return -1;
}

static bool find_constant(const struct scope *scope, const char *name, struct type *type,
			  uint64_t *value)
{
	struct typeset *set;

	*type = type_builtin(strcmp(name, "NULL") ? "int" : "long");
	*value = strcmp(name, "true") ? error_code(name) : 1;
	if (*value || !strcmp(name, "false") || !strcmp(name, "NULL"))
		return true;
	set = library_types(scope->library, scope->module) ?: library_types(scope->library, "");
	return set && type_find_enumerator(set, name, type, value);
}

/* Looks up a cast's type or a constant, unless that was last done for this module. */
static bool find_meaning(const struct scope *scope, struct term *term)
{
	const struct module_types *module_types = library_module(scope->library, scope->module);

	if (term->meaning.module_types == module_types)
		return term->meaning.found;
	term->meaning.module_types = module_types;
	if (term->kind == TERM_CAST)
		term->meaning.found = library_parse_type(scope->library, scope->module, term->text,
							 &term->meaning.type);
	else
		term->meaning.found =
			find_constant(scope, term->text, &term->meaning.type, &term->meaning.value);
	return term->meaning.found;
}

static int evaluate_constant(const struct scope *scope, struct term *term,
			     const struct operand *context, struct operand *operand)
{
	struct type type;
	uint64_t value;

	if (context && type_enumerator_value(context->type, term->text, &value)) {
		type = context->type;
	} else if (find_meaning(scope, term)) {
		type = term->meaning.type;
		value = term->meaning.value;
	} else {
		return refuse_name(scope, term, true);
	}
	*operand = operand_computed(type, code_constant(scope->code, value));
	operand_convert(scope, operand, type);
	return 0;
}

int evaluate_word(const struct scope *scope, struct term *term, const struct operand *context,
		  struct operand *operand)
{
	if (term->kind == TERM_NAME && !find_parameter(scope, term->text, operand))
		return evaluate_constant(scope, term, context, operand);
	if (evaluate(scope, term, operand))
		return -1;
	return operand_compute(scope, term->at, operand);
}

static int evaluate_index(const struct scope *scope, struct term *term, struct operand *operand)
{
	struct code *code = scope->code;
	struct operand index = { 0 };
	uint64_t number;
	bool fixed;

	if (evaluate(scope, term->left, operand) || evaluate_word(scope, term->right, NULL, &index))
		return -1;
	fixed = code_is_constant(code, index.node, &number) && number < MAX_INDEX;
	if (type_class(operand->type) == TYPE_ARRAY && fixed) {
		uint32_t length = type_length(operand->type);

		/* Arrays of no or one element are the old way to let a struct go on. */
		if (number >= length && (length > 1 || operand->storage != STORED))
			return operand_refuse(scope, term->right->at, operand, "ends before that");
		operand->type = type_target(operand->type);
	} else if (term->left->kind == TERM_INDEX && type_class(operand->type) != TYPE_ARRAY &&
		   type_class(operand->type) != TYPE_POINTER) {
		operand_refuse(scope, term->at, operand, "has no elements");
		buffer_puts(&scope->problem->hint,
			    "BTF gives an array one dimension, so write [ROW * COLUMNS + COLUMN]");
		return -1;
	} else if (operand_follow(scope, term->at, operand)) {
		return -1;
	}
	if (fixed)
		operand->bit_offset += 8 * number * type_size(operand->type);
	else
		operand->node = code_binary(code, KTRAIL_OP_ADD, operand->node,
					    code_with(code, KTRAIL_OP_MULTIPLY, index.node,
						      type_size(operand->type)));
	return 0;
}

static int evaluate_cast(const struct scope *scope, struct term *term, struct operand *operand)
{
	struct operand wanted = { 0 };

	if (!find_meaning(scope, term))
		return problem_set(scope->problem, term->at,
				   "there is no type '%s', or there are several", term->text);
	wanted.type = term->meaning.type;
	if (!type_is_scalar(wanted.type))
		return operand_refuse(scope, term->at, &wanted,
				      "cannot be cast to; a pointer or an integer can");
	if (evaluate_word(scope, term->left, &wanted, operand))
		return -1;
	operand_convert(scope, operand, wanted.type);
	return 0;
}

static int evaluate_unary(const struct scope *scope, struct term *term, struct operand *operand)
{
	if (term->sign != '*' && term->sign != '&')
		return evaluate_word(scope, term->left, NULL, operand) ?:
			       apply_unary(scope, term, operand);
	if (evaluate(scope, term->left, operand))
		return -1;
	if (term->sign == '*')
		return operand_follow(scope, term->at, operand);
	if (operand->storage != STORED || operand->bit_size)
		return problem_set(scope->problem, term->at, "this has no address");
	*operand = operand_computed(type_pointer(operand->type), operand_address(scope, operand));
	return 0;
}

int evaluate(const struct scope *scope, struct term *term, struct operand *operand)
{
	switch (term->kind) {
	case TERM_NUMBER:
		*operand = operand_computed(type_builtin(term->text),
					    code_constant(scope->code, term->number));
		return 0;
	case TERM_NAME:
		return find_parameter(scope, term->text, operand) ? 0 :
								    refuse_name(scope, term, false);
	case TERM_MEMBER:
		return evaluate(scope, term->left, operand) ?: operand_select(scope, term, operand);
	case TERM_INDEX:
		if (evaluate_index(scope, term, operand))
			return -1;
		operand->parameter = NULL;
		return 0;
	case TERM_CAST:
		return evaluate_cast(scope, term, operand);
	case TERM_UNARY:
		return evaluate_unary(scope, term, operand);
	case TERM_BINARY:
		return evaluate_binary(scope, term, operand);
	default:
		problem_set(scope->problem, term->at,
			    "a string can only be compared, with ==, != or ~");
		return -1;
	}
}
