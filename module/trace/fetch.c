// SPDX-License-Identifier: GPL-2.0
/* The interpreter of programs. It relies on control/verifier.c for every bound but those of memory. */
#include "core/cpu.h"
#include "core/nofault.h"
#include "core/program.h"
#include "core/shadow.h"
#include "trace/fetch.h"
#include "trace/source.h"

/* Strings are read in aligned pieces, which never reach into a page beyond their end. */
#define PIECE 64

/* What a value takes if it has no more than a word, and one byte to look ahead. */
#define SMALL_VALUE 16

struct word {
	u64 value;
	bool faulty;
};

struct machine {
	const struct kt_fetch *fetch;
	enum ktrail_part part;
	struct word *top;
	u8 *out;
	u32 size;
	u32 values;
	u32 faulty_values;
	bool any; /* not all of the values were skipped */
	struct word stack[KTRAIL_MAX_OPERANDS];
};

static bool read_memory(const struct machine *machine, void *to, unsigned long from, size_t size)
{
	const struct kt_source *source = machine->fetch->source;

	return kt_read_nofault(to, from, size, kt_source_in_task(source)) ||
	       (source->at_syscall && kt_read_nofault_unmapped(to, from, size));
}

static void load(const struct machine *machine, struct word *word, s64 offset, u32 size)
{
	__le64 value = 0;

	word->faulty = word->faulty || !read_memory(machine, &value, word->value + offset, size);
	word->value = le64_to_cpu(value);
}

static void compare_text(const struct machine *machine, struct word *word,
			 const struct ktrail_step *step)
{
	const u8 *text = machine->fetch->program->text + step->operand;
	unsigned long at = word->value;
	u32 left, size;
	u8 piece[PIECE];

	word->value = true;
	for (left = step->size; left && word->value && !word->faulty; left -= size) {
		size = min_t(u32, left, PIECE - at % PIECE);
		word->faulty = !read_memory(machine, piece, at, size);
		word->value = !word->faulty && !memcmp(piece, text, size);
		at += size;
		text += size;
	}
}

/* The lowest number divided by -1 would trap, as a division by zero does. */
static void divide(struct word *a, u64 divisor, bool is_signed)
{
	if (!divisor)
		a->faulty = true;
	else if (!is_signed)
		a->value /= divisor;
	else if (divisor == U64_MAX)
		a->value = -a->value;
	else
		a->value = (s64)a->value / (s64)divisor;
}

static void combine(struct word *a, const struct word *b, enum ktrail_op op)
{
	const bool settled = op == KTRAIL_OP_EITHER;

	if ((op == KTRAIL_OP_BOTH || op == KTRAIL_OP_EITHER) &&
	    ((!a->faulty && !!a->value == settled) || (!b->faulty && !!b->value == settled))) {
		*a = (struct word){ settled };
		return;
	}
	a->faulty |= b->faulty;
	switch (op) {
	case KTRAIL_OP_ADD:
		a->value += b->value;
		break;
	case KTRAIL_OP_MULTIPLY:
		a->value *= b->value;
		break;
	case KTRAIL_OP_DIVIDE:
	case KTRAIL_OP_SIGNED_DIVIDE:
		divide(a, b->value, op == KTRAIL_OP_SIGNED_DIVIDE);
		break;
	case KTRAIL_OP_AND:
		a->value &= b->value;
		break;
	case KTRAIL_OP_OR:
		a->value |= b->value;
		break;
	case KTRAIL_OP_EQUAL:
		a->value = a->value == b->value;
		break;
	case KTRAIL_OP_BELOW:
		a->value = a->value < b->value;
		break;
	case KTRAIL_OP_SIGNED_BELOW:
		a->value = (s64)a->value < (s64)b->value;
		break;
	default:
		a->value = !settled;
	}
}

static u8 *next_bytes(const struct machine *machine)
{
	return machine->out + machine->size + sizeof(struct ktrail_value);
}

/* The bytes are in place. */
static void finish_value(struct machine *machine, enum ktrail_value_state state, u32 size)
{
	memset(next_bytes(machine) + size, 0, -size % sizeof(u32));
	*(struct ktrail_value *)(machine->out + machine->size) =
		(struct ktrail_value){ .state = state, .size = size };
	machine->size += sizeof(struct ktrail_value) + ALIGN(size, sizeof(u32));
	machine->faulty_values |= (u32)(state == KTRAIL_VALUE_FAULT) << machine->values++;
	machine->any |= state != KTRAIL_VALUE_SKIPPED;
}

static void put_word(struct machine *machine, const struct word *word,
		     enum ktrail_value_state state)
{
	memcpy(next_bytes(machine), &word->value, sizeof(word->value));
	finish_value(machine, word->faulty ? KTRAIL_VALUE_FAULT : state,
		     word->faulty ? 0 : sizeof(word->value));
}

static bool is_skipped(const struct machine *machine, const struct ktrail_step *step)
{
	return step->operand && machine->part == KTRAIL_PART_RETURN &&
	       !(machine->fetch->saved->faulty_values & BIT(step->operand - 1));
}

static void put_string(struct machine *machine, const struct word *address,
		       const struct word *length, const struct ktrail_step *step)
{
	const int room = KTRAIL_MAX_VALUE_BYTES - KTRAIL_MAX_VALUES * SMALL_VALUE - machine->size;
	const u32 most = clamp_t(int, room, 0, step->size);
	const u32 wanted = length->faulty ? 0 : min_t(u64, length->value, most + 1);
	u8 *out = next_bytes(machine), *zero = NULL;
	u32 got = 0;

	if (is_skipped(machine, step)) {
		finish_value(machine, KTRAIL_VALUE_SKIPPED, 0);
		return;
	}
	while (got < wanted && !zero && !address->faulty) {
		const unsigned long at = address->value + got;
		const u32 size = min_t(u32, wanted - got, PIECE - at % PIECE);

		if (!read_memory(machine, out + got, at, size))
			break;
		zero = step->op == KTRAIL_OP_STRING ? memchr(out + got, 0, size) : NULL;
		got += size;
	}
	if (zero)
		finish_value(machine, KTRAIL_VALUE_WHOLE, zero - out);
	else if (address->faulty || length->faulty || (wanted && !got))
		put_word(machine, address, KTRAIL_VALUE_FAULT);
	else
		finish_value(machine,
			     min(got, most) == length->value ? KTRAIL_VALUE_WHOLE :
							       KTRAIL_VALUE_CUT,
			     min(got, most));
}

/* A hooked function that asks for its return address gets the trampoline's, and may pass it on. */
u64 kt_fetch_real_caller(void)
{
	const struct kt_shadow *shadow = raw_cpu_read(kt_cpus.shadow);

	if (!shadow || !shadow->depth)
		return KT_TRAMPOLINE;
	return kt_shadow_real_return(shadow, shadow->frames[shadow->depth - 1].slot);
}

static struct word produce(const struct machine *machine, const struct ktrail_step *step)
{
	const struct kt_fetch *fetch = machine->fetch;
	struct word word = { step->operand };

	if (step->op == KTRAIL_OP_REGISTER || step->op == KTRAIL_OP_RESULT) {
		word.value = kt_fetch_register(fetch->source, step);
	} else if (step->op == KTRAIL_OP_STACKED) {
		word.value = fetch->source->stacked;
		load(machine, &word, step->operand * sizeof(long), sizeof(long));
	} else if (step->op == KTRAIL_OP_OBJECT) {
		word.value = fetch->source->object;
	} else if (step->op == KTRAIL_OP_SAVED) {
		word.value = fetch->saved->words[step->operand];
		word.faulty = fetch->saved->faulty_words & BIT(step->operand);
	} else if (step->op == KTRAIL_OP_CURRENT) {
		word.value = (unsigned long)current;
	} else if (step->op == KTRAIL_OP_VARIABLE) {
		/* control/link.c changes it as the module comes and goes. */
		word.value = READ_ONCE(step->operand);
		word.faulty = !word.value;
	}
	return word;
}

static void save(struct kt_saved *saved, const struct word *word, unsigned int index)
{
	if (!saved)
		return;
	saved->words[index] = word->value;
	saved->faulty_words = (saved->faulty_words & ~BIT(index)) | word->faulty << index;
}

static void run_step(struct machine *machine, const struct ktrail_step *step)
{
	struct word *last = machine->top - 1;

	switch (step->op) {
	case KTRAIL_OP_SAVE:
		save(machine->fetch->saved, --machine->top, step->operand);
		break;
	case KTRAIL_OP_LOAD:
		load(machine, last, step->operand, step->size);
		break;
	case KTRAIL_OP_BITS:
		last->value = last->value >> step->operand & GENMASK_ULL(step->size - 1, 0);
		break;
	case KTRAIL_OP_SIGNED_BITS:
		last->value = sign_extend64(last->value >> step->operand, step->size - 1);
		break;
	case KTRAIL_OP_SWAP:
		last->value = swab64(last->value) >> (64 - 8 * step->size);
		break;
	case KTRAIL_OP_ADD ... KTRAIL_OP_EITHER:
		combine(last - 1, --machine->top, step->op);
		break;
	case KTRAIL_OP_NOT:
		last->value = !last->value;
		break;
	case KTRAIL_OP_IS_TEXT:
		compare_text(machine, last, step);
		break;
	case KTRAIL_OP_WORD:
		put_word(machine, --machine->top, KTRAIL_VALUE_WHOLE);
		break;
	case KTRAIL_OP_STRING:
	case KTRAIL_OP_BYTES:
		put_string(machine, last - 1, last, step);
		machine->top -= 2;
		break;
	default:
		*machine->top++ = produce(machine, step);
	}
}

static void run(struct machine *machine, const struct kt_fetch *fetch, enum ktrail_part part,
		void *out)
{
	const struct ktrail_step *step;

	memset(machine, 0, offsetof(struct machine, stack));
	machine->fetch = fetch;
	machine->part = part;
	machine->top = machine->stack;
	machine->out = out;
	for (step = fetch->program->parts[part]; step < fetch->program->parts[part + 1]; step++)
		run_step(machine, step);
}

bool kt_fetch_run_condition(const struct kt_fetch *fetch, enum ktrail_part part)
{
	struct machine machine KT_UNINITIALIZED;

	if (unlikely(READ_ONCE(fetch->program->stale)))
		return true;
	run(&machine, fetch, part, NULL);
	return machine.stack->value && !machine.stack->faulty;
}

bool kt_fetch_run_key(const struct kt_fetch *fetch, enum ktrail_part part, u64 key[2])
{
	struct machine machine KT_UNINITIALIZED;

	run(&machine, fetch, part, NULL);
	if (machine.top == machine.stack + 1)
		*machine.top = (struct word){};
	key[0] = machine.stack[0].value;
	key[1] = machine.stack[1].value;
	return !machine.stack[0].faulty && !machine.stack[1].faulty &&
	       !READ_ONCE(fetch->program->stale);
}

/* The call may return to a program that is not stale, and that must trust no saved word. */
static u32 put_stale(const struct kt_fetch *fetch, enum ktrail_part part, u32 *out)
{
	if (part == KTRAIL_PART_ENTRY && fetch->saved)
		fetch->saved->faulty_words = U32_MAX;
	*(struct ktrail_value *)(out + 1) = (struct ktrail_value){ KTRAIL_VALUE_STALE };
	return sizeof(*out) + sizeof(struct ktrail_value);
}

static noinline u32 run_values(const struct kt_fetch *fetch, enum ktrail_part part, u32 *out)
{
	struct machine machine KT_UNINITIALIZED;

	*out = fetch->program->tag;
	if (unlikely(READ_ONCE(fetch->program->stale)))
		return put_stale(fetch, part, out);
	run(&machine, fetch, part, out + 1);
	if (part == KTRAIL_PART_ENTRY && fetch->saved)
		fetch->saved->faulty_values = machine.faulty_values;
	return machine.any ? sizeof(*out) + machine.size : 0;
}

u32 kt_fetch_values(const struct kt_fetch *fetch, enum ktrail_part part, u32 *out)
{
	if (part == KTRAIL_PART_ENTRY && fetch->saved)
		*fetch->saved = (struct kt_saved){};
	if (fetch->program && !READ_ONCE(fetch->program->only_words[part]))
		return run_values(fetch, part, out);
	return kt_program_has(fetch->program, part) ? kt_fetch_words(fetch, part, out) : 0;
}

u16 kt_fetch_error(const struct kt_fetch *fetch)
{
	long result = kt_source_word(fetch->source, 0);

	switch (fetch->program ? fetch->program->result : KTRAIL_RESULT_UNKNOWN) {
	case KTRAIL_RESULT_NEVER_FAILS:
		return 0;
	case KTRAIL_RESULT_16:
		result = (s16)result;
		break;
	case KTRAIL_RESULT_32:
		result = (s32)result;
		break;
	case KTRAIL_RESULT_UNKNOWN:
		result = upper_32_bits(result) ? result : (s32)result;
		break;
	}
	return IS_ERR_VALUE(result) ? -result : 0;
}
