// SPDX-License-Identifier: GPL-2.0
/* Resolves an expression's names, elements, addresses, casts and built-in forms in one function. */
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

static const struct parameter *named_parameter(const struct scope *scope, const char *name)
{
	const struct prototype *prototype = scope->prototype;

	if (scope->alias && !strcmp(scope->alias, name))
		return &prototype->parameters[scope->aliased];
	for (unsigned int i = prototype->count; i--;)
		if (!strcmp(prototype->parameters[i].name, name))
			return &prototype->parameters[i];
	return NULL;
}

bool scope_has_parameter(const struct scope *scope, const char *name)
{
	return !strcmp(name, "retval") || argument_number(name) || named_parameter(scope, name);
}

static bool find_parameter(const struct scope *scope, const char *name, struct operand *operand)
{
	const struct prototype *prototype = scope->prototype;
	const struct parameter *named = named_parameter(scope, name);
	const unsigned int number = argument_number(name);
	struct parameter extra;

	if (scope->at_return && !strcmp(name, "retval")) {
		*operand = operand_of(scope, &prototype->result);
		return type_class(operand->type) != TYPE_VOID;
	}
	if (!named && number && number <= prototype->count && !prototype->copy)
		named = &prototype->parameters[number - 1];
	if (!named && (!number || !prototype_parameter(prototype, number - 1, &extra)))
		return false;
	*operand = operand_of(scope, named ?: &extra);
	operand->parameter = named;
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
	if (scope->outside || strchr(term->text, ':')) {
		problem_set(scope->problem, term->at, "there is no variable '%s'", term->text);
		buffer_puts(hint, "a module that is not loaded needs its file, with --types; and "
				  "most variables need a kernel with CONFIG_KALLSYMS_ALL");
		return -1;
	}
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
		buffer_puts(
			hint,
			"; errors, enums and flags are known by name, but other macros are not");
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
	if (!islower((unsigned char)*name) && facts_flag_value(scope->facts, name, value)) {
		*type = type_builtin(*value > UINT32_MAX ? "unsigned long" : "unsigned int");
		return true;
	}
	set = library_types(scope->library, scope->module) ?: library_types(scope->library, "");
	return set && type_find_enumerator(set, name, type, value);
}

static void look_up(const struct scope *scope, struct term *term)
{
	const struct library *library = scope->library;

	if (term->kind == TERM_NAME)
		term->meaning.found =
			find_constant(scope, term->text, &term->meaning.type, &term->meaning.value);
	else
		term->meaning.found = library_parse_type(scope->library, scope->module, term->text,
							 &term->meaning.type);
	term->meaning.home = "";
	for (size_t i = 0; term->meaning.found && i < library->modules.count; i++)
		if (library->modules.items[i]->types == term->meaning.type.set)
			term->meaning.home = library->modules.items[i]->module;
}

/* Looks up a type or a constant, unless that was last done for this module. */
static bool find_meaning(const struct scope *scope, struct term *term)
{
	const struct module_types *module_types = library_module(scope->library, scope->module);

	if (term->meaning.module_types != module_types)
		look_up(scope, term);
	term->meaning.module_types = module_types;
	scope_depend(scope, term->meaning.home);
	return term->meaning.found;
}

static bool evaluate_constant(const struct scope *scope, struct term *term,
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
		return false;
	}
	*operand = operand_computed(type, code_constant(scope->code, value));
	operand_convert(scope, operand, type);
	return true;
}

static int evaluate_name(const struct scope *scope, struct term *term, bool constant,
			 struct operand *operand)
{
	int status = NO_VARIABLE;

	if (find_parameter(scope, term->text, operand))
		return 0;
	if (!scope_has_parameter(scope, term->text))
		status = evaluate_variable(scope, term, operand);
	return status == NO_VARIABLE ? refuse_name(scope, term, constant) : status;
}

int evaluate_word(const struct scope *scope, struct term *term, const struct operand *context,
		  struct operand *operand)
{
	const bool named = term->kind == TERM_NAME;

	if (named && !scope_has_parameter(scope, term->text) &&
	    evaluate_constant(scope, term, context, operand))
		return 0;
	if (named ? evaluate_name(scope, term, true, operand) : evaluate(scope, term, operand))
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

static int refuse_type(const struct scope *scope, const struct term *term)
{
	return problem_set(scope->problem, term->at, "there is no type '%s', or there are several",
			   term->text);
}

static int evaluate_cast(const struct scope *scope, struct term *term, struct operand *operand)
{
	struct operand wanted = { 0 };
	bool swapped;

	if (!find_meaning(scope, term))
		return refuse_type(scope, term);
	wanted.type = term->meaning.type;
	if (!type_is_scalar(wanted.type))
		return operand_refuse(scope, term->at, &wanted,
				      "cannot be cast to; a pointer or an integer can");
	if (evaluate_word(scope, term->left, &wanted, operand))
		return -1;
	swapped = operand->swapped;
	operand_convert(scope, operand, wanted.type);
	operand->swapped = swapped;
	operand_to_host_order(scope, operand);
	return 0;
}

static int evaluate_sizeof(const struct scope *scope, struct term *term, struct operand *operand)
{
	const bool may_be_type = term->text &&
				 !(term->left && scope_has_parameter(scope, term->text));

	if (may_be_type && find_meaning(scope, term))
		*operand = operand_computed(term->meaning.type, 0);
	else if (!term->left)
		return refuse_type(scope, term);
	else if (evaluate(scope, term->left, operand))
		return -1;
	if (operand->guessed || operand->bit_size)
		return problem_set(scope->problem, term->at, "the size of this is not known");
	if (!type_size(operand->type))
		return operand_refuse(scope, term->at, operand, "has no size");
	*operand = operand_computed(type_builtin("size_t"),
				    code_constant(scope->code, type_size(operand->type)));
	return 0;
}

static int evaluate_offset(const struct scope *scope, struct term *path, struct operand *operand)
{
	uint64_t offset;

	if (evaluate(scope, path, operand))
		return -1;
	if (operand->bit_size ||
	    !code_is_constant(scope->code, operand_address(scope, operand), &offset))
		return problem_set(scope->problem, path->at, "this has no fixed offset in bytes");
	*operand = operand_computed(type_builtin("size_t"), code_constant(scope->code, offset));
	return 0;
}

static int evaluate_container(const struct scope *scope, struct term *term, struct operand *operand)
{
	const struct term *cast = term->right;
	struct operand offset;
	uint64_t bytes;

	if (evaluate_word(scope, term->left, NULL, operand) ||
	    evaluate_offset(scope, term->right, &offset))
		return -1;
	if (type_size(operand->type) != sizeof(uint64_t))
		return operand_refuse(scope, term->left->at, operand, "is no address");
	while (cast->kind != TERM_CAST)
		cast = cast->left;
	code_is_constant(scope->code, offset.node, &bytes);
	*operand = operand_computed(cast->meaning.type,
				    code_with(scope->code, KTRAIL_OP_ADD, operand->node, -bytes));
	return 0;
}

static int evaluate_entry(const struct scope *scope, struct term *term, struct operand *operand)
{
	struct scope entry = *scope;

	entry.at_return = false;
	if (evaluate_word(&entry, term->left, NULL, operand))
		return -1;
	operand->node = code_at_entry(scope->code, operand->node);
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
		return evaluate_name(scope, term, false, operand);
	case TERM_SIZEOF:
		return evaluate_sizeof(scope, term, operand);
	case TERM_OFFSETOF:
		return evaluate_offset(scope, term->left, operand);
	case TERM_CONTAINER_OF:
		return evaluate_container(scope, term, operand);
	case TERM_ENTRY:
		return evaluate_entry(scope, term, operand);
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
