// SPDX-License-Identifier: GPL-2.0
/* Runs the DWARF expressions that unwinding rules hold. libdw does so only for whole processes. */
#include "elf/cfi_expression.h"

#include <dwarf.h>

struct machine {
	const struct expression_inputs *inputs;
	uint64_t stack[16];
	size_t depth;
	bool failed;
	bool is_value;
};

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth < ARRAY_SIZE(machine->stack))
		machine->stack[machine->depth++] = value;
	else
		machine->failed = true;
}

static uint64_t pop(struct machine *machine)
{
	machine->failed |= !machine->depth;
	return machine->depth ? machine->stack[--machine->depth] : 0;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	if (registers_have(machine->inputs->registers, number))
		push(machine, machine->inputs->registers->value[number] + offset);
	else
		machine->failed = true;
}

static uint64_t combine(struct machine *machine, uint8_t atom)
{
	uint64_t right = pop(machine), left = pop(machine);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	case DW_OP_lt:
		return (int64_t)left < (int64_t)right;
	default:
		machine->failed = true;
		return 0;
	}
}

static void execute(struct machine *machine, const Dwarf_Op *op)
{
	uint64_t value = 0;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(machine, op->number, op->number2);
		break;
	case DW_OP_regx:
		push_register(machine, op->number, 0);
		machine->is_value = true;
		break;
	case DW_OP_call_frame_cfa:
		push(machine, machine->inputs->cfa);
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + op->number);
		break;
	case DW_OP_deref:
		machine->failed |= !stack_copy_read(machine->inputs->copy, pop(machine), &value);
		push(machine, value);
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_stack_value:
		machine->is_value = true;
		break;
	default:
		push(machine, combine(machine, op->atom));
	}
}

bool expression_run(const Dwarf_Op *ops, size_t count, const struct expression_inputs *inputs,
		    uint64_t *result, bool *is_value)
{
	struct machine machine = { .inputs = inputs };

	for (size_t i = 0; i < count && !machine.failed; i++)
		execute(&machine, &ops[i]);
	*result = pop(&machine);
	*is_value = machine.is_value;
	return !machine.failed;
}
