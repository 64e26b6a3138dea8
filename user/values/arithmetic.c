// SPDX-License-Identifier: GPL-2.0
/* Compiles C's operators and conversions to the few steps that the module's programs have. */
#include "values/errors.h"
#include "values/operand.h"

#define FOUR_GIB (1ULL << 32)

void operand_convert(const struct scope *scope, struct operand *operand, struct type type)
{
	struct code *code = scope->code;
	code_node_id word = operand->node;

	if (type_class(type) == TYPE_BOOL)
		word = code_not(code, code_not(code, word));
	else
		word = code_bits(code, word, 0, 8 * type_size(type), type_is_signed(type));
	*operand = operand_computed(type, word);
}

static bool is_pointer(const struct operand *operand)
{
	return type_class(operand->type) == TYPE_POINTER;
}

/* A word of unknown type counts as it is shown: as a long, and as an int if that is an error. */
static void promote(const struct scope *scope, struct operand *operand)
{
	struct code *code = scope->code;
	code_node_id word = operand->node, small;

	if (operand->guessed) {
		small = code_with(code, KTRAIL_OP_BELOW,
				  code_with(code, KTRAIL_OP_ADD, word, MAX_ERRNO - FOUR_GIB),
				  MAX_ERRNO);
		operand->node = code_binary(code, KTRAIL_OP_ADD, word,
					    code_with(code, KTRAIL_OP_MULTIPLY, small, -FOUR_GIB));
		operand->type = type_builtin("long");
	} else if ((operand->bit_size ?: 8 * type_size(operand->type)) < 32) {
		operand->type = type_builtin("int");
	}
}

/* C's usual arithmetic conversions. */
static struct type common_type(const struct operand *a, const struct operand *b)
{
	uint64_t size = MAX(type_size(a->type), type_size(b->type));
	bool is_signed = (type_size(a->type) < size || type_is_signed(a->type)) &&
			 (type_size(b->type) < size || type_is_signed(b->type));

	if (size > sizeof(int))
		return type_builtin(is_signed ? "long" : "unsigned long");
	return type_builtin(is_signed ? "int" : "unsigned int");
}

static code_node_id negate(struct code *code, code_node_id word)
{
	return code_with(code, KTRAIL_OP_MULTIPLY, word, -1);
}

static code_node_id subtract(struct code *code, code_node_id a, code_node_id b)
{
	return code_binary(code, KTRAIL_OP_ADD, a, negate(code, b));
}

static struct operand truth(code_node_id word)
{
	return operand_computed(type_builtin("bool"), word);
}

int apply_unary(const struct scope *scope, const struct term *term, struct operand *operand)
{
	struct code *code = scope->code;
	bool guessed = operand->guessed;

	if (term->sign == '!') {
		*operand = truth(code_not(code, operand->node));
		return 0;
	}
	if (is_pointer(operand))
		return operand_refuse(scope, term->at, operand, "is no integer; cast it");
	promote(scope, operand);
	operand->node = code_with(code, KTRAIL_OP_ADD, negate(code, operand->node),
				  term->sign == '~' ? -1 : 0);
	operand_convert(scope, operand, common_type(operand, operand));
	operand->guessed = guessed;
	return 0;
}

static bool is_comparison(int sign)
{
	return sign == '<' || sign == '>' || (sign >= TOKEN_EQUAL && sign <= TOKEN_AT_LEAST);
}

static int compare(const struct scope *scope, const struct term *term, struct operand *a,
		   struct operand *b)
{
	struct type type = common_type(a, b);
	bool swap = term->sign == '>' || term->sign == TOKEN_AT_MOST;
	bool invert = term->sign > TOKEN_EQUAL;
	enum ktrail_op op = type_is_signed(type) ? KTRAIL_OP_SIGNED_BELOW : KTRAIL_OP_BELOW;
	uint64_t limit;
	code_node_id word;

	if (term->sign == '<' && op == KTRAIL_OP_BELOW &&
	    code_is_constant(scope->code, b->node, &limit) && !limit) {
		operand_refuse(scope, term->at, a, "has no sign, so it is never below 0");
		buffer_puts(&scope->problem->hint, "cast it, or use --errors for calls that fail");
		return -1;
	}
	if (term->sign == TOKEN_EQUAL || term->sign == TOKEN_UNEQUAL)
		op = KTRAIL_OP_EQUAL;
	if (!type_is_signed(type) && type_size(type) == sizeof(int)) {
		operand_convert(scope, a, type);
		operand_convert(scope, b, type);
	}
	word = code_binary(scope->code, op, (swap ? b : a)->node, (swap ? a : b)->node);
	*a = truth(invert ? code_not(scope->code, word) : word);
	return 0;
}

static int shift(const struct scope *scope, const struct term *term, struct operand *a,
		 const struct operand *b)
{
	uint64_t count, width = 8 * type_size(a->type);

	if (!code_is_constant(scope->code, b->node, &count) || count >= width)
		return problem_set(scope->problem, term->right->at,
				   "this shift must be by a constant from 0 to %d", (int)width - 1);
	if (term->sign == TOKEN_LEFT)
		a->node = code_with(scope->code, KTRAIL_OP_MULTIPLY, a->node, 1ULL << count);
	else
		a->node = code_bits(scope->code, a->node, count, width - count,
				    type_is_signed(a->type) && !a->guessed);
	operand_convert(scope, a, common_type(a, a));
	return 0;
}

static int move_pointer(const struct scope *scope, const struct term *term, struct operand *a,
			const struct operand *b)
{
	const struct operand *pointer = is_pointer(a) ? a : b, *other = is_pointer(a) ? b : a;
	uint64_t stride = type_size(type_target(pointer->type)) ?: 1;
	int scale = __builtin_ctzll(stride);
	struct code *code = scope->code;

	if (term->sign == '-' && is_pointer(other) && powerof2(stride)) {
		*a = operand_computed(type_builtin("long"),
				      code_bits(code, subtract(code, a->node, b->node), scale,
						64 - scale, true));
		return 0;
	}
	if (is_pointer(other) || (term->sign != '+' && (term->sign != '-' || pointer != a)))
		return operand_refuse(scope, term->at, pointer, "is no integer; cast it");
	*a = operand_computed(pointer->type,
			      code_binary(code, KTRAIL_OP_ADD, pointer->node,
					  code_with(code, KTRAIL_OP_MULTIPLY, other->node,
						    term->sign == '-' ? -stride : stride)));
	return 0;
}

static code_node_id calculate(struct code *code, int sign, code_node_id a, code_node_id b)
{
	switch (sign) {
	case '+':
		return code_binary(code, KTRAIL_OP_ADD, a, b);
	case '-':
		return subtract(code, a, b);
	case '*':
		return code_binary(code, KTRAIL_OP_MULTIPLY, a, b);
	case '&':
		return code_binary(code, KTRAIL_OP_AND, a, b);
	case '|':
		return code_binary(code, KTRAIL_OP_OR, a, b);
	default:
		return subtract(code, calculate(code, '|', a, b), calculate(code, '&', a, b));
	}
}

static void divide(const struct scope *scope, int sign, struct operand *a, struct operand *b)
{
	const struct type type = common_type(a, b);
	struct code *code = scope->code;
	code_node_id quotient;

	operand_convert(scope, a, type);
	operand_convert(scope, b, type);
	quotient = code_binary(code,
			       type_is_signed(type) ? KTRAIL_OP_SIGNED_DIVIDE : KTRAIL_OP_DIVIDE,
			       a->node, b->node);
	a->node = sign == '/' ? quotient :
				subtract(code, a->node, calculate(code, '*', quotient, b->node));
}

static int combine(const struct scope *scope, const struct term *term, struct operand *a,
		   struct operand *b)
{
	if (term->sign == TOKEN_BOTH || term->sign == TOKEN_EITHER) {
		*a = truth(code_binary(scope->code,
				       term->sign == TOKEN_BOTH ? KTRAIL_OP_BOTH : KTRAIL_OP_EITHER,
				       a->node, b->node));
		return 0;
	}
	promote(scope, a);
	promote(scope, b);
	if (is_comparison(term->sign))
		return compare(scope, term, a, b);
	if (is_pointer(a) || is_pointer(b))
		return move_pointer(scope, term, a, b);
	if (term->sign == TOKEN_LEFT || term->sign == TOKEN_RIGHT)
		return shift(scope, term, a, b);
	if (term->sign == '/' || term->sign == '%')
		divide(scope, term->sign, a, b);
	else
		a->node = calculate(scope->code, term->sign, a->node, b->node);
	operand_convert(scope, a, common_type(a, b));
	return 0;
}

int evaluate_binary(const struct scope *scope, struct term *term, struct operand *operand)
{
	struct operand right;
	bool guessed;

	if (term->sign == '~' ||
	    ((term->sign == TOKEN_EQUAL || term->sign == TOKEN_UNEQUAL) &&
	     (term->left->kind == TERM_STRING || term->right->kind == TERM_STRING)))
		return evaluate_match(scope, term, operand);
	if (evaluate_word(scope, term->left, NULL, operand) ||
	    evaluate_word(scope, term->right, operand, &right))
		return -1;
	guessed = operand->guessed || right.guessed;
	if (combine(scope, term, operand, &right))
		return -1;
	operand->guessed = guessed && type_class(operand->type) == TYPE_INTEGER;
	return 0;
}
