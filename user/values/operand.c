// SPDX-License-Identifier: GPL-2.0
/* Makes the code that reads values from registers, the stack, pointers and structs. */
#include "values/operand.h"

#include "base/suggest.h"

#define HINT_LIMIT 16384

struct operand operand_computed(struct type type, code_node_id node)
{
	return (struct operand){ type, COMPUTED, node, .name = "" };
}

struct operand operand_of(const struct scope *scope, const struct parameter *parameter)
{
	struct operand operand = {
		.type = parameter->type,
		.storage = PASSED,
		.location = parameter->location,
		.name = parameter->name,
		.parameter = parameter,
		.owner = scope->prototype->syscall,
		.guessed = parameter->guessed,
	};
	struct operand pointer = operand;

	switch (parameter->location.kind) {
	case BEHIND_RESULT:
		pointer.location.kind = IN_RESULT;
		break;
	case BEHIND_REGISTER:
		pointer.location.kind = IN_REGISTERS;
		break;
	case BEHIND_STACKED:
		pointer.location.kind = ON_STACK;
		break;
	default:
		return operand;
	}
	operand.node = operand_raw_word(scope, &pointer, 0);
	if (operand.node)
		operand.storage = STORED;
	return operand;
}

code_node_id operand_raw_word(const struct scope *scope, const struct operand *operand,
			      uint64_t index)
{
	const struct location *location = &operand->location;
	struct code *code = scope->code;
	code_node_id word;

	index += location->first;
	switch (location->kind) {
	case IN_RESULT:
		return index < 2 ? code_leaf(code, KTRAIL_OP_RESULT, index) : 0;
	case IN_REGISTERS:
		word = code_leaf(code, KTRAIL_OP_REGISTER, index);
		break;
	case ON_STACK:
		if (index >= KTRAIL_MAX_STACKED)
			return 0;
		word = code_leaf(code, KTRAIL_OP_STACKED, index);
		break;
	case IN_FRAME:
	case IN_FRAME_32:
		word = code_load(code, code_leaf(code, KTRAIL_OP_REGISTER, 0), location->first,
				 location->kind == IN_FRAME ? sizeof(uint64_t) : sizeof(uint32_t));
		break;
	case CONSTANT:
		return code_constant(code, location->value);
	default:
		return 0;
	}
	return code_at_entry(code, word);
}

code_node_id operand_address(const struct scope *scope, const struct operand *operand)
{
	return code_with(scope->code, KTRAIL_OP_ADD, operand->node, operand->bit_offset / 8);
}

int operand_refuse(const struct scope *scope, size_t at, const struct operand *operand,
		   const char *complaint)
{
	struct buffer type = { 0 };

	type_declare(operand->type, "", &type);
	problem_set(scope->problem, at, "'%s' %s", buffer_string(&type), complaint);
	buffer_free(&type);
	return -1;
}

/* The word that holds the operand, which starts at bit @first of it; 0 if no one word does. */
static code_node_id holder(const struct scope *scope, const struct operand *operand,
			   unsigned int bits, unsigned int *first)
{
	unsigned int size = 1;

	*first = operand->bit_offset % (operand->storage == PASSED ? 64 : 8);
	if (*first + bits > 64)
		return 0;
	if (operand->storage == PASSED)
		return operand_raw_word(scope, operand, operand->bit_offset / 64);
	while (size * 8 < *first + bits)
		size *= 2;
	return code_load(scope->code, operand->node, operand->bit_offset / 8, size);
}

void operand_to_host_order(const struct scope *scope, struct operand *operand)
{
	const uint64_t size = type_size(operand->type);

	if (operand->bit_size || !type_is_big_endian(operand->type))
		return;
	if (!operand->swapped)
		operand->node = code_swap(scope->code, operand->node, size);
	operand->swapped = true;
	operand->type = type_builtin(size == sizeof(uint16_t) ? "u16" :
				     size == sizeof(uint32_t) ? "u32" :
								"u64");
}

int operand_compute(const struct scope *scope, size_t at, struct operand *operand)
{
	unsigned int bits = operand->bit_size ?: 8 * type_size(operand->type), first;
	code_node_id word;

	if (operand->storage == COMPUTED)
		return 0;
	if (type_class(operand->type) == TYPE_ARRAY && operand->storage == STORED) {
		*operand = operand_computed(type_pointer(type_target(operand->type)),
					    operand_address(scope, operand));
		return 0;
	}
	if (!type_is_scalar(operand->type))
		return operand_refuse(scope, at, operand, "is not a number of up to 64 bits");
	word = holder(scope, operand, bits, &first);
	if (!word)
		return operand_refuse(scope, at, operand, "lies where ktrail cannot read it");
	operand->node = code_bits(scope->code, word, first, bits, type_is_signed(operand->type));
	operand->storage = COMPUTED;
	operand_to_host_order(scope, operand);
	return 0;
}

static int refuse_untyped(const struct scope *scope, size_t at, const struct operand *operand)
{
	if (operand->guessed)
		problem_set(scope->problem, at, "the type of %s is unknown",
			    *operand->name ? operand->name : "this");
	else
		operand_refuse(scope, at, operand, "does not point to anything of a known type");
	buffer_puts(&scope->problem->hint, "cast it, as in ((struct file *)arg1)->f_flags");
	return -1;
}

int operand_follow(const struct scope *scope, size_t at, struct operand *operand)
{
	struct operand pointer = *operand;

	if (operand_compute(scope, at, &pointer))
		return -1;
	if (type_class(pointer.type) != TYPE_POINTER)
		return refuse_untyped(scope, at, operand);
	*operand = (struct operand){ type_target(pointer.type), STORED, pointer.node,
				     .name = operand->name };
	switch (type_class(operand->type)) {
	case TYPE_VOID:
	case TYPE_FUNCTION:
		return refuse_untyped(scope, at, &pointer);
	case TYPE_OPAQUE:
		return operand_refuse(scope, at, operand, "is declared here, but not defined");
	default:
		return 0;
	}
}

static void list_members(struct type type, struct suggestions *near, struct buffer *list, int depth)
{
	for (uint32_t i = 0; i < type_length(type) && list->length < HINT_LIMIT; i++) {
		struct member member = type_member(type, i);

		if (*member.name) {
			buffer_printf(list, "%s%s", list->length ? ", " : "", member.name);
			suggest_consider(near, member.name);
		} else if (type_class(member.type) == TYPE_RECORD && depth) {
			list_members(member.type, near, list, depth / 2);
		}
	}
}

static int refuse_member(const struct scope *scope, const struct term *member, struct type type)
{
	struct suggestions near = { .typed = member->text };
	struct buffer name = { 0 }, list = { 0 }, *hint = &scope->problem->hint;

	type_declare(type, "", &name);
	list_members(type, &near, &list, TYPE_MAX_DEPTH);
	problem_set(scope->problem, member->at, "'%s' has no member '%s'", buffer_string(&name),
		    member->text);
	if (near.count)
		buffer_printf(hint, "did you mean '%s'? ", near.names[0]);
	if (list.length)
		buffer_printf(hint, "its members are %s", buffer_string(&list));
	buffer_free(&name);
	buffer_free(&list);
	return -1;
}

/* "." and "->" both do, since only one of them can be meant. */
int operand_select(const struct scope *scope, const struct term *term, struct operand *operand)
{
	enum type_class class = type_class(operand->type);
	struct member member;

	if ((operand->guessed || class == TYPE_POINTER || class == TYPE_ARRAY) &&
	    operand_follow(scope, term->at, operand))
		return -1;
	if (type_class(operand->type) != TYPE_RECORD)
		return operand_refuse(scope, term->at, operand, "has no members");
	if (!type_find_member(operand->type, term->text, &member))
		return refuse_member(scope, term, operand->type);
	operand->owner = type_tag(operand->type);
	operand->type = member.type;
	operand->bit_offset += member.bit_offset;
	operand->bit_size = member.bit_size;
	operand->name = member.name;
	operand->parameter = NULL;
	return 0;
}
