// SPDX-License-Identifier: GPL-2.0
/* Runs fetch programs on this process's own memory. */
#include "machine.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct machine_word word;

struct run {
	struct machine *machine;
	enum ktrail_part part;
	const char *text;
	struct buffer *values;
	unsigned int count;
	word stack[KTRAIL_MAX_OPERANDS];
	unsigned int height;
};

uint64_t (*machine_variable)(const char *module, const char *name);

/* Through the kernel, which reports a bad address and is not watched by the sanitizers. */
static bool peek(void *to, uint64_t from, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)from, size };

	return syscall(SYS_process_vm_readv, getpid(), &local, 1UL, &remote, 1UL, 0UL) ==
	       (long)size;
}

static void push(struct run *run, uint64_t value, bool faulty)
{
	assert_true(run->height < KTRAIL_MAX_OPERANDS);
	run->stack[run->height++] = (word){ value, faulty };
}

static word pop(struct run *run)
{
	assert_true(run->height > 0);
	return run->stack[--run->height];
}

static void put(struct run *run, uint16_t state, const void *bytes, uint16_t size)
{
	assert_true(run->count < KTRAIL_MAX_VALUES);
	assert_true(run->part == KTRAIL_PART_ENTRY || run->part == KTRAIL_PART_RETURN);
	if (run->part == KTRAIL_PART_ENTRY && state == KTRAIL_VALUE_FAULT)
		run->machine->entry_faults |= 1U << run->count;
	run->count++;
	buffer_add(run->values, &(struct ktrail_value){ state, size }, sizeof(struct ktrail_value));
	buffer_add(run->values, bytes, size);
	buffer_fill(run->values, 0, -size & 3);
}

static void put_bytes(struct run *run, const struct ktrail_step *step, word address, word length)
{
	bool string = step->op == KTRAIL_OP_STRING, ended = false;
	char bytes[KTRAIL_MAX_STRING + 1];
	size_t size = 0;

	assert_true(step->size <= KTRAIL_MAX_STRING);
	if (step->operand && !(run->machine->entry_faults >> (step->operand - 1) & 1)) {
		put(run, KTRAIL_VALUE_SKIPPED, NULL, 0);
		return;
	}
	while (size < length.value && size <= step->size && !ended &&
	       peek(bytes + size, address.value + size, 1)) {
		ended = string && !bytes[size];
		size += !ended;
	}
	if (address.faulty || length.faulty || (length.value && !size && !ended))
		put(run, KTRAIL_VALUE_FAULT, &address.value, address.faulty ? 0 : sizeof(uint64_t));
	else if (ended || (size == length.value && size <= step->size))
		put(run, KTRAIL_VALUE_WHOLE, bytes, size);
	else
		put(run, KTRAIL_VALUE_CUT, bytes, MIN(size, step->size));
}

static void binary(struct run *run, int op, word a, word b)
{
	const uint64_t results[] = {
		[KTRAIL_OP_ADD] = a.value + b.value,
		[KTRAIL_OP_MULTIPLY] = a.value * b.value,
		[KTRAIL_OP_DIVIDE] = b.value ? a.value / b.value : 0,
		[KTRAIL_OP_SIGNED_DIVIDE] =
			b.value ? (__int128)(int64_t)a.value / (int64_t)b.value : 0,
		[KTRAIL_OP_AND] = a.value & b.value,
		[KTRAIL_OP_OR] = a.value | b.value,
		[KTRAIL_OP_EQUAL] = a.value == b.value,
		[KTRAIL_OP_BELOW] = a.value < b.value,
		[KTRAIL_OP_SIGNED_BELOW] = (int64_t)a.value < (int64_t)b.value,
		[KTRAIL_OP_BOTH] = a.value && b.value,
		[KTRAIL_OP_EITHER] = a.value || b.value,
	};
	bool decisive = op == KTRAIL_OP_EITHER;

	b.faulty |= (op == KTRAIL_OP_DIVIDE || op == KTRAIL_OP_SIGNED_DIVIDE) && !b.value;
	if (op >= KTRAIL_OP_BOTH &&
	    ((!a.faulty && !!a.value == decisive) || (!b.faulty && !!b.value == decisive)))
		push(run, decisive, false);
	else
		push(run, results[op], a.faulty || b.faulty);
}

static void unary(struct run *run, const struct ktrail_step *step, word a)
{
	uint64_t value = 0;
	char byte;

	if (step->op == KTRAIL_OP_LOAD) {
		assert_true(step->size && step->size <= 8 && powerof2(step->size));
		a.faulty |= !peek(&value, a.value + step->operand, step->size);
	} else if (step->op == KTRAIL_OP_SWAP) {
		for (int i = 0; i < step->size; i++)
			value = value << 8 | (uint8_t)(a.value >> 8 * i);
	} else if (step->op == KTRAIL_OP_NOT) {
		value = !a.value;
	} else if (step->op == KTRAIL_OP_IS_TEXT) {
		value = true;
		for (int i = 0; i < step->size && value; i++) {
			a.faulty |= !peek(&byte, a.value + i, 1);
			value = !a.faulty && byte == run->text[step->operand + i];
		}
	} else {
		assert_in_range(step->size, 1, 64 - step->operand);
		value = a.value << (64 - step->operand - step->size);
		if (step->op == KTRAIL_OP_BITS)
			value >>= 64 - step->size;
		else
			value = (int64_t)value >> (64 - step->size);
	}
	push(run, value, a.faulty);
}

static void leaf(struct run *run, const struct ktrail_step *step)
{
	const struct machine *machine = run->machine;

	assert_int_equal(run->part >= KTRAIL_PART_RETURN_IF, step->op >= KTRAIL_OP_RESULT);
	if (step->op == KTRAIL_OP_REGISTER)
		push(run, machine->registers[step->operand], false);
	else if (step->op == KTRAIL_OP_STACKED)
		push(run, machine->stacked[step->operand], false);
	else if (step->op == KTRAIL_OP_RESULT)
		push(run, machine->results[step->operand], false);
	else
		push(run, machine->saved[step->operand].value,
		     machine->saved[step->operand].faulty);
}

static void take_step(struct run *run, const struct ktrail_step *step)
{
	const char *module;
	word last;

	switch (step->op) {
	case KTRAIL_OP_CONST:
		push(run, step->operand, false);
		break;
	case KTRAIL_OP_CURRENT:
		push(run, run->machine->current, false);
		break;
	case KTRAIL_OP_VARIABLE:
		module = run->text + step->size;
		last.value = machine_variable ? machine_variable(module, strchr(module, 0) + 1) : 0;
		push(run, last.value, !last.value);
		break;
	case KTRAIL_OP_REGISTER ... KTRAIL_OP_RESULT:
	case KTRAIL_OP_SAVED:
		leaf(run, step);
		break;
	case KTRAIL_OP_SAVE:
		assert_int_equal(run->part, KTRAIL_PART_ENTRY);
		run->machine->saved[step->operand] = pop(run);
		break;
	case KTRAIL_OP_ADD ... KTRAIL_OP_EITHER:
		last = pop(run);
		binary(run, step->op, pop(run), last);
		break;
	case KTRAIL_OP_WORD:
		last = pop(run);
		put(run, last.faulty ? KTRAIL_VALUE_FAULT : KTRAIL_VALUE_WHOLE, &last.value,
		    last.faulty ? 0 : sizeof(last.value));
		break;
	case KTRAIL_OP_STRING ... KTRAIL_OP_BYTES:
		last = pop(run);
		put_bytes(run, step, pop(run), last);
		break;
	default:
		assert_true(step->op < KTRAIL_OPS);
		unary(run, step, pop(run));
	}
}

bool machine_run(struct machine *machine, const struct ktrail_program *program,
		 enum ktrail_part part, struct buffer *values)
{
	bool condition = part == KTRAIL_PART_ENTRY_IF || part == KTRAIL_PART_RETURN_IF;
	bool key = part >= KTRAIL_PART_ENTRY_KEY;
	struct run run = { machine, part, .values = values };
	size_t first = 0, total = 0;

	for (unsigned int i = 0; i < KTRAIL_PARTS; i++) {
		first += i < part ? program->counts[i] : 0;
		total += program->counts[i];
	}
	assert_true(total <= KTRAIL_MAX_STEPS);
	run.text = (const char *)(program->steps + total) +
		   program->builds * sizeof(struct ktrail_build);
	if (part == KTRAIL_PART_ENTRY)
		machine->entry_faults = 0;
	for (size_t i = 0; i < program->counts[part]; i++)
		take_step(&run, &program->steps[first + i]);
	assert_int_equal(run.height, (condition || key) && program->counts[part]);
	if (key)
		buffer_add(values, &run.stack[0].value, sizeof(uint64_t));
	return !run.height || (run.stack[0].value && !run.stack[0].faulty);
}
