// SPDX-License-Identifier: GPL-2.0
/* Checks a program, so that it stays within its stack, its saved words and its output. */
#include "arch.h"
#include "control/program.h"
#include "core/error.h"
#include "core/program.h"

#define ENTRY BIT(KTRAIL_PART_ENTRY)
#define RETURN BIT(KTRAIL_PART_RETURN)
#define KEY (BIT(KTRAIL_PART_ENTRY_KEY) | BIT(KTRAIL_PART_RETURN_KEY))
#define ON_ENTRY (BIT(KTRAIL_PART_ENTRY_IF) | BIT(KTRAIL_PART_ENTRY_KEY) | ENTRY)
#define ON_RETURN (BIT(KTRAIL_PART_RETURN_IF) | BIT(KTRAIL_PART_RETURN_KEY) | RETURN)
#define ANYWHERE (ON_ENTRY | ON_RETURN)

#define OVER(ack, limit, what) \
	kt_fail(ack, -E2BIG, "a program has over " __stringify(limit) " " what)

static const struct shape {
	u8 takes, gives;
	u8 parts;
	u8 operands; /* the operand is below this; 0 if that is not the rule for it */
} shapes[KTRAIL_OPS] = {
	[KTRAIL_OP_CONST] = { 0, 1, ANYWHERE },
	[KTRAIL_OP_REGISTER] = { 0, 1, ON_ENTRY, KT_ARCH_REGISTERS },
	[KTRAIL_OP_STACKED] = { 0, 1, ON_ENTRY, KTRAIL_MAX_STACKED },
	[KTRAIL_OP_RESULT] = { 0, 1, ON_RETURN, 2 },
	[KTRAIL_OP_SAVE] = { 1, 0, ENTRY, KTRAIL_MAX_SAVED },
	[KTRAIL_OP_SAVED] = { 0, 1, ON_RETURN, KTRAIL_MAX_SAVED },
	[KTRAIL_OP_OBJECT] = { 0, 1, ON_ENTRY },
	[KTRAIL_OP_CURRENT] = { 0, 1, ANYWHERE },
	[KTRAIL_OP_VARIABLE] = { 0, 1, ANYWHERE, 1 },
	[KTRAIL_OP_LOAD] = { 1, 1, ANYWHERE },
	[KTRAIL_OP_BITS] = { 1, 1, ANYWHERE, 64 },
	[KTRAIL_OP_SIGNED_BITS] = { 1, 1, ANYWHERE, 64 },
	[KTRAIL_OP_SWAP] = { 1, 1, ANYWHERE },
	[KTRAIL_OP_ADD] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_MULTIPLY] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_DIVIDE] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_SIGNED_DIVIDE] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_AND] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_OR] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_EQUAL] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_BELOW] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_SIGNED_BELOW] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_BOTH] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_EITHER] = { 2, 1, ANYWHERE },
	[KTRAIL_OP_NOT] = { 1, 1, ANYWHERE },
	[KTRAIL_OP_IS_TEXT] = { 1, 1, ANYWHERE },
	[KTRAIL_OP_WORD] = { 1, 0, ENTRY | RETURN },
	[KTRAIL_OP_STRING] = { 2, 0, ENTRY | RETURN, KTRAIL_MAX_VALUES + 1 },
	[KTRAIL_OP_BYTES] = { 2, 0, ENTRY | RETURN, KTRAIL_MAX_VALUES + 1 },
};

static bool has_two_names(const u8 *text, u32 text_size, u32 offset)
{
	unsigned int ends = 0;

	for (; offset < text_size && ends < 2; offset++)
		ends += !text[offset];
	return ends == 2;
}

static bool has_sound_size(const struct ktrail_step *step, const u8 *text, u32 text_size)
{
	switch (step->op) {
	case KTRAIL_OP_VARIABLE:
		return has_two_names(text, text_size, step->size);
	case KTRAIL_OP_LOAD:
	case KTRAIL_OP_SWAP:
		return is_power_of_2(step->size) && step->size <= sizeof(u64);
	case KTRAIL_OP_BITS:
	case KTRAIL_OP_SIGNED_BITS:
		return step->size && step->operand + step->size <= 64;
	case KTRAIL_OP_IS_TEXT:
		return step->size <= text_size && (u64)step->operand <= text_size - step->size;
	default:
		return true;
	}
}

static int verify_part(struct kt_program *program, enum ktrail_part part, u32 text_size,
		       unsigned long *saved, struct netlink_ext_ack *ack)
{
	const bool leaves = !(BIT(part) & (ENTRY | RETURN)) && kt_program_has(program, part);
	unsigned int height = 0, values = 0;
	const struct ktrail_step *step;

	for (step = program->parts[part]; step < program->parts[part + 1]; step++) {
		const struct shape *shape = &shapes[step->op < KTRAIL_OPS ? step->op : 0];

		if (step->op >= KTRAIL_OPS || step->reserved || !(shape->parts & BIT(part)))
			return kt_fail(ack, -EINVAL, "a program has a step that is out of place");
		if ((shape->operands && (u64)step->operand >= shape->operands) ||
		    !has_sound_size(step, program->text, text_size))
			return kt_fail(ack, -EINVAL, "a program has a number that is out of range");
		if (height < shape->takes)
			return kt_fail(ack, -EINVAL, "a program takes more words than it has");
		height += shape->gives - shape->takes;
		values += step->op >= KTRAIL_OP_WORD;
		if (height > KTRAIL_MAX_OPERANDS)
			return OVER(ack, KTRAIL_MAX_OPERANDS, "words on its stack");
		if (values > KTRAIL_MAX_VALUES)
			return OVER(ack, KTRAIL_MAX_VALUES, "values in one part");
		if (step->op >= KTRAIL_OP_STRING && step->size > KTRAIL_MAX_STRING)
			return OVER(ack, KTRAIL_MAX_STRING, "bytes in a string");
		program->has_variables |= step->op == KTRAIL_OP_VARIABLE;
		if (step->op == KTRAIL_OP_SAVE)
			__set_bit(step->operand, saved);
		if (step->op == KTRAIL_OP_SAVED && !test_bit(step->operand, saved))
			return kt_fail(ack, -EINVAL, "a program uses a word that it never saved");
	}
	if (height != leaves && !(BIT(part) & KEY && height == 2))
		return kt_fail(ack, -EINVAL, "a program leaves the wrong number of words");
	return 0;
}

static bool has_only_words(const struct kt_program *program, enum ktrail_part part)
{
	const struct ktrail_step *step;

	for (step = program->parts[part]; step < program->parts[part + 1]; step += 2) {
		if ((step->op != KTRAIL_OP_REGISTER && step->op != KTRAIL_OP_RESULT) ||
		    step + 1 == program->parts[part + 1] || step[1].op != KTRAIL_OP_WORD)
			return false;
	}
	return true;
}

static u16 plain_size(const struct kt_program *program)
{
	const u32 words =
		(program->parts[KTRAIL_PART_ENTRY + 1] - program->parts[KTRAIL_PART_ENTRY]) / 2;

	if (!words || !program->only_words[KTRAIL_PART_ENTRY] ||
	    kt_program_has(program, KTRAIL_PART_ENTRY_IF))
		return 0;
	return sizeof(program->tag) + words * (sizeof(struct ktrail_value) + sizeof(u64));
}

static void choose_shortcut(struct kt_program *program, enum ktrail_part part,
			    enum ktrail_part condition)
{
	const bool idle = !kt_program_has(program, part) && !kt_program_has(program, condition);

	WRITE_ONCE(program->only_words[part],
		   program->stale ? idle : has_only_words(program, part));
}

/* Only the interpreter looks whether a program is stale, so such a one takes no shortcut. */
void kt_program_set_stale(struct kt_program *program, bool stale)
{
	WRITE_ONCE(program->stale, stale);
	choose_shortcut(program, KTRAIL_PART_ENTRY, KTRAIL_PART_ENTRY_IF);
	choose_shortcut(program, KTRAIL_PART_RETURN, KTRAIL_PART_RETURN_IF);
	WRITE_ONCE(program->plain_size, plain_size(program));
}

int kt_program_verify(struct kt_program *program, u32 text_size, struct netlink_ext_ack *ack)
{
	unsigned long saved = 0;
	int i, err = 0;

	if (program->result > KTRAIL_RESULT_UNKNOWN)
		return kt_fail(ack, -EINVAL, "a program has an unknown kind of result");
	for (i = 0; i < program->build_count; i++) {
		if (!memchr(program->builds[i].module, 0, sizeof(program->builds[i].module)))
			return kt_fail(ack, -EINVAL, "a program has a module's name with no end");
	}
	for (i = 0; i < KTRAIL_PARTS && !err; i++)
		err = verify_part(program, i, text_size, &saved, ack);
	kt_program_set_stale(program, false);
	program->saved = fls(saved);
	program->at_return = kt_program_has(program, KTRAIL_PART_RETURN_IF) ||
			     kt_program_has(program, KTRAIL_PART_RETURN) ||
			     kt_program_has(program, KTRAIL_PART_RETURN_KEY);
	return err;
}
