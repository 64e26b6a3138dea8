// SPDX-License-Identifier: GPL-2.0
/* Compiles the lvalue of a watchpoint, which lies outside any function. */
#include "values/watch.h"

#define OLD_REGISTER 1

/* The smallest aligned word that holds the bit field, or 0. */
static unsigned int holder_size(const struct operand *field)
{
	const uint64_t last = field->bit_offset + field->bit_size - 1;

	for (unsigned int bits = 8; bits <= 64; bits *= 2)
		if (field->bit_offset / bits == last / bits)
			return bits / 8;
	return 0;
}

static int find_place(const struct scope *scope, struct term *root, struct operand *place,
		      unsigned int *size)
{
	uint64_t bytes;

	if (evaluate(scope, root, place))
		return -1;
	if (place->storage != STORED) {
		problem_set(scope->problem, root->at, "this has no address");
		buffer_puts(&scope->problem->hint,
			    "name a variable or a member, or write *(TYPE *)ADDRESS");
		return -1;
	}
	bytes = place->bit_size ? holder_size(place) : type_size(place->type);
	if (!bytes || bytes > sizeof(uint64_t) || !powerof2(bytes)) {
		operand_refuse(scope, root->at, place, "is not of 1, 2, 4 or 8 bytes");
		buffer_puts(&scope->problem->hint, "name a member or an element of it");
		return -1;
	}
	*size = bytes;
	return 0;
}

static int finish(struct compiler *compiler, struct buffer *image)
{
	compiler_finish(compiler, KTRAIL_RESULT_NEVER_FAILS);
	buffer_add(image, compiler->image.data, compiler->image.length);
	return compiler->code.excess ?
		       problem_set(&compiler->problem, 0, "%s", compiler->code.excess) :
		       0;
}

/* The address is fixed by then, so these keep their type whatever is loaded later. */
static int add_values(struct compiler *compiler, const struct scope *scope,
		      const struct expression *expression, struct operand value)
{
	static const char *const names[] = { "old", "new" };

	compiler_reset(compiler);
	value.storage = PASSED;
	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++) {
		value.location = (struct location){ IN_REGISTERS, OLD_REGISTER + i };
		if (field_add(scope, &compiler->layout, &value,
			      &(struct wanted){ names[i], expression->format ? expression : NULL }))
			return -1;
	}
	return 0;
}

static int compile_both(struct compiler *compiler, const struct expression *expression,
			struct watch_programs *programs)
{
	struct scope scope = compiler_scope(compiler, "");
	struct operand place;
	uint64_t inside;

	scope.outside = true;
	compiler->prototype = (struct prototype){ .result = { "retval", type_builtin("void") } };
	compiler_reset(compiler);
	if (expression->target)
		return problem_set(scope.problem, 0, "a watchpoint belongs to no function");
	if (find_place(&scope, expression->root, &place, &programs->size))
		return -1;
	inside = place.bit_size ? place.bit_offset % (8ULL * programs->size) : 0;
	place.bit_offset -= inside;
	code_emit(scope.code, KTRAIL_PART_ENTRY_KEY, operand_address(&scope, &place));
	place.bit_offset = inside;
	return finish(compiler, &programs->address)		       ?:
		       add_values(compiler, &scope, expression, place) ?:
		       finish(compiler, &programs->values);
}

int watch_compile(struct compiler *compiler, const char *source, struct watch_programs *programs)
{
	struct expression expression;
	int status = expression_parse(&expression, source, false, &compiler->problem) ?:
			     compile_both(compiler, &expression, programs);

	if (status)
		problem_report(&compiler->problem, "watchpoint", NULL, source);
	expression_release(&expression);
	return status;
}

void watch_programs_release(struct watch_programs *programs)
{
	buffer_free(&programs->address);
	buffer_free(&programs->values);
}
