// SPDX-License-Identifier: GPL-2.0
/* Chooses the steps that fetch a value. */
#include "values/field.h"

#include <net/ethernet.h>
#include <netinet/in.h>

#define BRIEF_LIMIT 64

#define UNBOUNDED INT32_MAX

struct fetch {
	const struct scope *scope;
	struct value_layout *layout;
	const struct wanted *wanted;
	struct operand operand;
	struct field field;
	enum ktrail_part part;
	size_t at; /* for problems */
};

void value_layout_release(struct value_layout *layout)
{
	array_free(&layout->fields[false]);
	array_free(&layout->fields[true]);
}

enum ktrail_result result_kind(const struct parameter *result)
{
	if (result->guessed)
		return KTRAIL_RESULT_UNKNOWN;
	if (!type_is_scalar(result->type) || result->location.kind != IN_RESULT ||
	    type_is_big_endian(result->type))
		return KTRAIL_RESULT_NEVER_FAILS;
	switch (type_size(result->type)) {
	case sizeof(int64_t):
		return KTRAIL_RESULT_64;
	case sizeof(int32_t):
		return KTRAIL_RESULT_32;
	case sizeof(int16_t):
		/* Or one checksum or port in sixteen would be an error. */
		return type_is_signed(result->type) ? KTRAIL_RESULT_16 : KTRAIL_RESULT_NEVER_FAILS;
	default:
		return KTRAIL_RESULT_NEVER_FAILS;
	}
}

static void add_word(struct fetch *fetch, code_node_id word)
{
	code_emit_word(fetch->scope->code, fetch->part, word);
	fetch->field.words++;
}

/* A page of the task's that is absent at the entry is there once the function has read it. */
static void add_retry(struct fetch *fetch, struct ktrail_step step, code_node_id address,
		      code_node_id length)
{
	struct code *code = fetch->scope->code;
	struct field field = fetch->field;

	if (code->saved_count + 2 > KTRAIL_MAX_SAVED / 2)
		return;
	field.traits |= FIELD_RETRY;
	step.operand = code->values[KTRAIL_PART_ENTRY];
	code_emit_bytes(code, KTRAIL_PART_RETURN, step, code_at_entry(code, address),
			code_at_entry(code, length));
	array_push(&fetch->layout->fields[true], field);
}

static void add_bytes(struct fetch *fetch, code_node_id address, code_node_id length,
		      unsigned int limit)
{
	struct field *field = &fetch->field;
	struct code *code = fetch->scope->code;
	bool string = field->format == FORMAT_STRING || field->format == FORMAT_STRING_OR_POINTER;
	struct ktrail_step step = { string ? KTRAIL_OP_STRING : KTRAIL_OP_BYTES, limit };

	length = length ?: code_constant(code, UNBOUNDED);
	code_emit_bytes(code, fetch->part, step, address, length);
	field->traits |= FIELD_BYTES;
	if (fetch->wanted->retry && field->traits & FIELD_POINTED && !field->words &&
	    !fetch->scope->at_return)
		add_retry(fetch, step, address, length);
}

/* How many bytes a format without a length covers. */
static code_node_id natural_length(struct fetch *fetch, struct text text)
{
	struct type type = fetch->operand.type;

	if (text.length)
		return text.length;
	if (fetch->field.format == FORMAT_MAC)
		return code_constant(fetch->scope->code, ETH_ALEN);
	if (fetch->field.format == FORMAT_IP) {
		type = type_class(type) == TYPE_POINTER ? type_target(type) : type;
		return code_constant(fetch->scope->code,
				     type_size(type) == sizeof(struct in6_addr) ?
					     sizeof(struct in6_addr) :
					     sizeof(struct in_addr));
	}
	if (type_class(type) == TYPE_POINTER && fetch->field.format != FORMAT_STRING &&
	    !type_is_char(type_target(type)))
		type = type_target(type);
	else if (type_is_scalar(type))
		return 0;
	return type_size(type) ? code_constant(fetch->scope->code, type_size(type)) : 0;
}

static int add_text(struct fetch *fetch, struct text text)
{
	const struct expression *expression = fetch->wanted->expression;
	struct operand *operand = &fetch->operand, given;
	const struct scope *scope = fetch->scope;
	code_node_id length = natural_length(fetch, text);
	unsigned int limit = FIELD_MAX_BYTES;

	if (fetch->wanted->brief || (!expression && fetch->field.format == FORMAT_BYTES))
		limit = BRIEF_LIMIT;
	if (expression && expression->length) {
		if (evaluate_word(scope, expression->length, NULL, &given) ||
		    operand_length(scope, fetch->at, given, &length))
			return -1;
		limit = KTRAIL_MAX_STRING;
	} else if (expression && expression->format > FORMAT_STRING && !length) {
		return problem_set(scope->problem, expression->format_at,
				   "this needs a length, as in :bytes(16) or :hex(count)");
	}
	fetch->field.flags &= ~VALUE_GUESSED;
	if (operand->storage == STORED && !type_is_scalar(operand->type)) {
		add_bytes(fetch, operand_address(scope, operand), length, limit);
		return 0;
	}
	fetch->field.traits |= FIELD_POINTED;
	if (operand_compute(scope, fetch->at, operand))
		return -1;
	if (type_size(operand->type) != sizeof(uint64_t))
		return operand_refuse(scope, fetch->at, operand, "is no address");
	if (fetch->field.format == FORMAT_STRING_OR_POINTER)
		add_word(fetch, operand->node);
	add_bytes(fetch, operand->node, length, limit);
	return 0;
}

static int add_compound(struct fetch *fetch)
{
	const struct operand *operand = &fetch->operand;
	const struct scope *scope = fetch->scope;
	uint64_t size = type_size(operand->type), first = operand->bit_offset / 64, words;

	if (operand->bit_size)
		return operand_refuse(scope, fetch->at, operand, "is too wide for a bit field");
	fetch->field.compound = true;
	if (operand->storage == STORED) {
		add_bytes(fetch, operand_address(scope, operand), code_constant(scope->code, size),
			  fetch->wanted->brief ? BRIEF_LIMIT : FIELD_MAX_BYTES);
		return 0;
	}
	fetch->field.skip = operand->bit_offset % 64 / 8;
	words = MIN(howmany(fetch->field.skip + size, sizeof(uint64_t)), LAYOUT_MAX_WORDS);
	for (uint64_t i = 0; i < words && operand_raw_word(scope, operand, first + i); i++)
		add_word(fetch, operand_raw_word(scope, operand, first + i));
	return 0;
}

/* The rest of the program must have room too. */
static void add_name(struct fetch *fetch, code_node_id word)
{
	struct code *code = fetch->scope->code;
	const struct name_path *path =
		object_name_path(&fetch->scope->library->name_paths, fetch->operand.type);

	if (!path || fetch->field.format || code->values[fetch->part] >= KTRAIL_MAX_VALUES / 2)
		return;
	for (unsigned int i = 0; i < path->loads; i++)
		word = code_load(code, word, path->pointers[i], sizeof(uint64_t));
	fetch->field.format = FORMAT_NAMED;
	fetch->field.traits |= FIELD_BYTES;
	code_emit_bytes(code, fetch->part, (struct ktrail_step){ KTRAIL_OP_STRING, BRIEF_LIMIT },
			code_with(code, KTRAIL_OP_ADD, word, path->offset),
			code_constant(code, UNBOUNDED));
}

/* A whole argument is left as it is and trimmed when shown, so that programs can be shared. */
static int add_scalar(struct fetch *fetch)
{
	struct operand *operand = &fetch->operand;
	code_node_id word;

	fetch->field.bits = operand->bit_size ?: 8 * type_size(operand->type);
	/* Its bytes are swapped when it is shown, where its type still tells how to show it. */
	if (!operand->bit_size && type_is_big_endian(operand->type))
		operand->type = type_builtin(fetch->field.bits <= 16 ? "u16" :
					     fetch->field.bits <= 32 ? "u32" :
								       "u64");
	if (operand->storage == PASSED && !operand->bit_offset && !fetch->wanted->exact)
		word = operand_raw_word(fetch->scope, operand, 0);
	else if (operand_compute(fetch->scope, fetch->at, operand))
		return -1;
	else
		word = operand->node;
	if (word)
		add_word(fetch, word);
	if (word && fetch->wanted->named)
		add_name(fetch, word);
	return 0;
}

static int add(struct fetch *fetch)
{
	const struct expression *expression = fetch->wanted->expression;
	struct operand *operand = &fetch->operand;
	struct text text = operand_text(fetch->scope, operand, expression);

	fetch->field.format = expression && expression->format ? expression->format : text.format;
	if (expression && expression->format == FORMAT_IP &&
	    type_class(operand->type) == TYPE_INTEGER && type_is_scalar(operand->type) &&
	    !expression->length) {
		fetch->field.format = FORMAT_IP_WORD;
		return add_scalar(fetch);
	}
	if (fetch->field.format >= FORMAT_STRING)
		return add_text(fetch, text);
	/* An array of unknown length is its address. */
	if (type_class(operand->type) == TYPE_ARRAY && !type_length(operand->type) &&
	    operand->storage == STORED && !operand_compute(fetch->scope, fetch->at, operand))
		fetch->field.type = operand->type;
	return type_is_scalar(operand->type) ? add_scalar(fetch) : add_compound(fetch);
}

int field_add(const struct scope *scope, struct value_layout *layout, const struct operand *operand,
	      const struct wanted *wanted)
{
	struct fetch fetch = {
		.scope = scope,
		.layout = layout,
		.wanted = wanted,
		.operand = *operand,
		.field = {
			.name = wanted->name,
			.own_name = operand->name,
			.owner = operand->owner,
			.type = operand->type,
			.is_result = operand->parameter == &scope->prototype->result,
			.flags = wanted->flags | (operand->guessed ? VALUE_GUESSED : 0),
		},
		.part = scope->at_return ? KTRAIL_PART_RETURN : KTRAIL_PART_ENTRY,
		.at = wanted->expression ? wanted->expression->root->at : 0,
	};

	if (add(&fetch))
		return -1;
	array_push(&layout->fields[scope->at_return], fetch.field);
	return 0;
}
