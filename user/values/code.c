// SPDX-License-Identifier: GPL-2.0
/* Builds a struct ktrail_program from trees of operations. */
#include "values/code.h"

/* Not the module's: becomes its operand at the entry, and a saved word at the return. */
#define OP_AT_ENTRY KTRAIL_OPS

void code_reset(struct code *code)
{
	code->nodes.count = code->builds.count = code->text.length = code->saved_count = 0;
	for (int part = 0; part < KTRAIL_PARTS; part++)
		code->parts[part].count = code->values[part] = 0;
	code->excess = NULL;
	code->effect = KTRAIL_EFFECT_NONE;
	array_push(&code->nodes, (struct code_node){ 0 });
}

void code_release(struct code *code)
{
	array_free(&code->nodes);
	array_free(&code->builds);
	for (int part = 0; part < KTRAIL_PARTS; part++)
		array_free(&code->parts[part]);
	buffer_free(&code->text);
}

static code_node_id make(struct code *code, struct ktrail_step step, code_node_id left,
			 code_node_id right)
{
	const struct code_node *a = &code->nodes.items[left], *b = &code->nodes.items[right];
	struct code_node node = {
		.step = step,
		.left = left,
		.right = right,
		.steps = MIN(a->steps + b->steps + 1, KTRAIL_MAX_STEPS + 1),
		.height = MAX(a->height, b->height + 1),
	};

	array_push(&code->nodes, node);
	return code->nodes.count - 1;
}

code_node_id code_leaf(struct code *code, enum ktrail_op op, int64_t operand)
{
	return make(code, (struct ktrail_step){ op, .operand = operand }, 0, 0);
}

code_node_id code_constant(struct code *code, uint64_t value)
{
	return code_leaf(code, KTRAIL_OP_CONST, value);
}

bool code_is_constant(const struct code *code, code_node_id word, uint64_t *value)
{
	*value = code->nodes.items[word].step.operand;
	return code->nodes.items[word].step.op == KTRAIL_OP_CONST;
}

code_node_id code_load(struct code *code, code_node_id address, int64_t offset, unsigned int size)
{
	return make(code, (struct ktrail_step){ KTRAIL_OP_LOAD, size, .operand = offset }, address,
		    0);
}

code_node_id code_bits(struct code *code, code_node_id word, unsigned int first, unsigned int count,
		       bool is_signed)
{
	const struct ktrail_step *last = &code->nodes.items[word].step;
	struct ktrail_step step = { is_signed ? KTRAIL_OP_SIGNED_BITS : KTRAIL_OP_BITS, count,
				    .operand = first };
	uint64_t value;

	if (count == 64 ||
	    (!first && last->op == KTRAIL_OP_LOAD && last->size * 8U + is_signed <= count) ||
	    (!first && last->op == step.op && last->size <= count))
		return word;
	if (!code_is_constant(code, word, &value))
		return make(code, step, word, 0);
	value <<= 64 - first - count;
	return code_constant(code, is_signed ? (uint64_t)((int64_t)value >> (64 - count)) :
					       value >> (64 - count));
}

code_node_id code_swap(struct code *code, code_node_id word, unsigned int size)
{
	return make(code, (struct ktrail_step){ KTRAIL_OP_SWAP, size }, word, 0);
}

code_node_id code_variable(struct code *code, const char *module, const char *name)
{
	const struct ktrail_step step = { KTRAIL_OP_VARIABLE, code->text.length };

	buffer_add(&code->text, module, strlen(module) + 1);
	buffer_add(&code->text, name, strlen(name) + 1);
	return make(code, step, 0, 0);
}

code_node_id code_not(struct code *code, code_node_id word)
{
	uint64_t value;

	if (code_is_constant(code, word, &value))
		return code_constant(code, !value);
	return make(code, (struct ktrail_step){ KTRAIL_OP_NOT }, word, 0);
}

/* A division that might trap is left to the module. */
static bool can_fold(enum ktrail_op op, uint64_t b)
{
	return (op != KTRAIL_OP_DIVIDE && op != KTRAIL_OP_SIGNED_DIVIDE) || (b && b != UINT64_MAX);
}

static uint64_t fold(enum ktrail_op op, uint64_t a, uint64_t b)
{
	switch (op) {
	case KTRAIL_OP_ADD:
		return a + b;
	case KTRAIL_OP_MULTIPLY:
		return a * b;
	case KTRAIL_OP_DIVIDE:
		return a / b;
	case KTRAIL_OP_SIGNED_DIVIDE:
		return (int64_t)a / (int64_t)b;
	case KTRAIL_OP_AND:
		return a & b;
	case KTRAIL_OP_OR:
		return a | b;
	case KTRAIL_OP_EQUAL:
		return a == b;
	case KTRAIL_OP_BELOW:
		return a < b;
	case KTRAIL_OP_SIGNED_BELOW:
		return (int64_t)a < (int64_t)b;
	case KTRAIL_OP_BOTH:
		return a && b;
	default:
		return a || b;
	}
}

code_node_id code_binary(struct code *code, enum ktrail_op op, code_node_id left,
			 code_node_id right)
{
	uint64_t a, b;

	if (code_is_constant(code, right, &b)) {
		if (code_is_constant(code, left, &a) && can_fold(op, b))
			return code_constant(code, fold(op, a, b));
		if ((op == KTRAIL_OP_ADD && b == 0) || (op == KTRAIL_OP_MULTIPLY && b == 1))
			return left;
	}
	return make(code, (struct ktrail_step){ op }, left, right);
}

code_node_id code_with(struct code *code, enum ktrail_op op, code_node_id left, uint64_t right)
{
	return code_binary(code, op, left, code_constant(code, right));
}

code_node_id code_is_text(struct code *code, code_node_id address, const char *text, size_t size)
{
	struct ktrail_step step = { KTRAIL_OP_IS_TEXT, size, .operand = code->text.length };

	buffer_add(&code->text, text, size);
	return make(code, step, address, 0);
}

code_node_id code_at_entry(struct code *code, code_node_id word)
{
	enum ktrail_op op = code->nodes.items[word].step.op;

	if (op == KTRAIL_OP_CONST || op == OP_AT_ENTRY)
		return word;
	return make(code, (struct ktrail_step){ OP_AT_ENTRY }, word, 0);
}

/* NOLINTNEXTLINE(misc-redundant-expression): two limits happen to be equal */
_Static_assert(KTRAIL_MAX_STEPS == 512 && KTRAIL_MAX_SAVED == 16 && KTRAIL_MAX_OPERANDS == 16 &&
		       KTRAIL_MAX_VALUES == 32,
	       "the messages name these limits");

static void exceed(struct code *code, const char *limit)
{
	code->excess = code->excess ?: limit;
}

bool code_depends_on(const struct code *code, const char *module)
{
	for (size_t i = 0; i < code->builds.count; i++)
		if (!strcmp(code->builds.items[i].module, module))
			return true;
	return false;
}

void code_depend(struct code *code, const struct ktrail_build *build)
{
	if (code_depends_on(code, build->module))
		return;
	if (code->builds.count == KTRAIL_MAX_BUILDS)
		exceed(code, "the expressions use the types of too many modules");
	else
		array_push(&code->builds, *build);
}

static void put(struct code *code, enum ktrail_part part, struct ktrail_step step)
{
	size_t total = 0;

	for (int i = 0; i < KTRAIL_PARTS; i++)
		total += code->parts[i].count;
	if (total >= KTRAIL_MAX_STEPS)
		exceed(code, "the expressions take over 512 steps");
	else
		array_push(&code->parts[part], step);
}

static bool same(const struct code *code, code_node_id first, code_node_id second)
{
	const struct code_node *a = &code->nodes.items[first], *b = &code->nodes.items[second];

	return first == second ||
	       (first && second && !memcmp(&a->step, &b->step, sizeof(a->step)) &&
		same(code, a->left, b->left) && same(code, a->right, b->right));
}

static void emit(struct code *code, enum ktrail_part part, code_node_id id);

static unsigned int save(struct code *code, code_node_id word)
{
	for (unsigned int i = 0; i < code->saved_count; i++)
		if (same(code, code->saved[i], word))
			return i;
	if (code->saved_count == KTRAIL_MAX_SAVED) {
		exceed(code, "over 16 words of the arguments are needed at the return");
		return 0;
	}
	emit(code, KTRAIL_PART_ENTRY, word);
	put(code, KTRAIL_PART_ENTRY,
	    (struct ktrail_step){ KTRAIL_OP_SAVE, .operand = code->saved_count });
	code->saved[code->saved_count] = word;
	return code->saved_count++;
}

static void emit(struct code *code, enum ktrail_part part, code_node_id id)
{
	const struct code_node *node = &code->nodes.items[id];

	if (!id)
		return;
	if (node->steps > KTRAIL_MAX_STEPS || node->height > KTRAIL_MAX_OPERANDS) {
		exceed(code, "the expression takes over 512 steps, or 16 words at once");
	} else if (node->step.op != OP_AT_ENTRY) {
		emit(code, part, node->left);
		emit(code, part, node->right);
		put(code, part, node->step);
	} else if (part < KTRAIL_PART_RETURN_IF || part == KTRAIL_PART_ENTRY_KEY) {
		emit(code, part, node->left);
	} else {
		put(code, part,
		    (struct ktrail_step){ KTRAIL_OP_SAVED, .operand = save(code, node->left) });
	}
}

void code_emit(struct code *code, enum ktrail_part part, code_node_id word)
{
	emit(code, part, word);
}

void code_emit_bytes(struct code *code, enum ktrail_part part, struct ktrail_step step,
		     code_node_id address, code_node_id length)
{
	if (++code->values[part] > KTRAIL_MAX_VALUES)
		exceed(code, "there are over 32 values");
	emit(code, part, make(code, step, address, length));
}

void code_emit_word(struct code *code, enum ktrail_part part, code_node_id word)
{
	code_emit_bytes(code, part, (struct ktrail_step){ KTRAIL_OP_WORD }, word, 0);
}

void code_finish(const struct code *code, enum ktrail_result result, struct buffer *image)
{
	struct ktrail_program head = { .result = result,
				       .text_size = code->text.length,
				       .effect = code->effect,
				       .builds = code->builds.count };

	for (int part = 0; part < KTRAIL_PARTS; part++)
		head.counts[part] = code->parts[part].count;
	image->length = 0;
	buffer_add(image, &head, sizeof(head));
	for (int part = 0; part < KTRAIL_PARTS; part++)
		buffer_add(image, code->parts[part].items,
			   code->parts[part].count * sizeof(struct ktrail_step));
	buffer_add(image, code->builds.items, code->builds.count * sizeof(struct ktrail_build));
	buffer_add(image, code->text.data, code->text.length);
}
