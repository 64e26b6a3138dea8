// SPDX-License-Identifier: GPL-2.0
/* Instructions of x86, by way of Capstone. */
#include "symbols/probes/instruction.h"

#ifdef __x86_64__
#include <capstone.h>
#include <string.h>

#include "base/macros.h"

#define CALL_OPCODE 0xe8
#define CALL_SIZE 5

struct decoder {
	csh handle;
	cs_insn *result;
};

static const struct decoder *decoder_for(const struct binary *binary)
{
	static struct decoder decoders[2];
	const bool wide = binary->header.e_machine == EM_X86_64;
	struct decoder *decoder = &decoders[wide];

	if (!wide && binary->header.e_machine != EM_386)
		return NULL;
	if (!decoder->result &&
	    !cs_open(CS_ARCH_X86, wide ? CS_MODE_64 : CS_MODE_32, &decoder->handle) &&
	    !cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON))
		decoder->result = cs_malloc(decoder->handle);
	return decoder->result ? decoder : NULL;
}

static enum flow flow_of(const struct decoder *decoder)
{
	const cs_insn *found = decoder->result;

	switch (found->id) {
	case X86_INS_RET:
		return FLOW_RETURN;
	case X86_INS_CALL:
		return FLOW_CALL;
	case X86_INS_JMP:
	case X86_INS_LJMP:
	case X86_INS_RETF:
	case X86_INS_RETFQ:
	case X86_INS_IRETQ:
		return FLOW_JUMP;
	case X86_INS_INT3:
	case X86_INS_HLT:
	case X86_INS_UD2:
		return FLOW_TRAP;
	default:
		return cs_insn_group(decoder->handle, found, CS_GRP_BRANCH_RELATIVE) ? FLOW_BRANCH :
										       FLOW_ON;
	}
}

static bool is_among(uint8_t byte, const char *bytes)
{
	return byte && strchr(bytes, byte);
}

/* The kernel pushes a probed call's return address itself, and only on the ordinary stack. */
static bool may_have_shadow_stack(const struct binary *binary)
{
	const Elf_Data *note = elf_getdata(elf_section(binary->elf, ".note.gnu.property"), NULL);
	uint32_t words[3];

	for (size_t at = 0; note && note->d_buf && at + sizeof(words) <= note->d_size; at += 8) {
		memcpy(words, (const char *)note->d_buf + at, sizeof(words));
		if (words[0] == GNU_PROPERTY_X86_FEATURE_1_AND)
			return words[2] & GNU_PROPERTY_X86_FEATURE_1_SHSTK;
	}
	return false;
}

/*
 * The kernel refuses ports, interrupts and some prefixes. It judges a vector instruction by its
 * opcode alone, and so refuses some and runs others as jumps. And it steps through what it does not
 * emulate, with signals held back and the trap flag set, which system calls, repeated instructions
 * and those that touch the flags would show.
 */
static void judge(const cs_insn *found, struct instruction *instruction)
{
	const cs_x86_op *first = &found->detail->x86.operands[0];
	const uint8_t *code = found->bytes;
	bool refused = false, repeated = false, narrow = false, extended = false;

	for (; is_among(*code, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"); code++) {
		refused |= is_among(*code, "\x26\x2e\x36\x3e\xf0");
		repeated |= *code >= 0xf2;
		narrow |= *code == 0x66;
	}
	if ((*code & 0xf0) == 0x40 && code + 1 < found->bytes + found->size)
		extended = *code++ & 1;
	if (is_among(*code, "\x6c\x6d\x6e\x6f\x8e\x8f\x9c\x9d\xca\xcb\xcc\xcd\xce\xcf\xe4\xe5\xe6"
			    "\xe7\xec\xed\xee\xef\xf1\xf4\xfa\xfb") ||
	    (*code == 0x0f && (code[1] < 0x0d || code[1] == 0x34)) ||
	    (repeated && *code >= 0xa4 && *code <= 0xaf) || found->id == X86_INS_XBEGIN ||
	    (narrow && instruction->flow != FLOW_ON))
		return;
	refused |= is_among(*code, "\x62\xc4\xc5") || (*code == 0x90 && extended);
	instruction->probeable = !refused;
	instruction->skippable = instruction->flow == FLOW_ON && found->id != X86_INS_PUSH &&
				 found->id != X86_INS_POP && found->id != X86_INS_LEAVE &&
				 !(first->type == X86_OP_REG && first->reg == X86_REG_RSP);
}

bool instruction_decode(const struct binary *binary, uint64_t address, uint64_t limit,
			struct instruction *instruction)
{
	const struct decoder *decoder = decoder_for(binary);
	size_t size = MIN(limit - address, INSTRUCTION_MAX_SIZE);
	const uint8_t *code = NULL;
	uint64_t end = address;
	const cs_x86 *detail;

	while (size && !(code = binary_bytes(binary, address, size)))
		size--;
	if (!decoder || !code ||
	    !cs_disasm_iter(decoder->handle, &code, &size, &end, decoder->result))
		return false;
	*instruction = (struct instruction){ { address, end }, .flow = flow_of(decoder) };
	detail = &decoder->result->detail->x86;
	for (const cs_x86_op *op = detail->operands; op < detail->operands + detail->op_count; op++)
		if (op->type == X86_OP_MEM && op->mem.base == X86_REG_RIP)
			instruction->data = end + op->mem.disp;
		else if (op->type == X86_OP_IMM &&
			 cs_insn_group(decoder->handle, decoder->result, CS_GRP_BRANCH_RELATIVE))
			instruction->target = op->imm;
		else if (op->type != X86_OP_REG && binary->header.e_type == ET_EXEC &&
			 !instruction->data)
			instruction->data = op->type == X86_OP_MEM ? op->mem.disp : op->imm;
	judge(decoder->result, instruction);
	if (instruction->flow == FLOW_CALL && may_have_shadow_stack(binary))
		instruction->probeable = false;
	return true;
}

size_t instruction_find_call(const uint8_t *code, size_t size, size_t from, int64_t *distance)
{
	const uint8_t *call = from + CALL_SIZE <= size ? memchr(code + from, CALL_OPCODE,
								size - CALL_SIZE + 1 - from) :
							 NULL;
	int32_t offset;

	if (!call)
		return size;
	memcpy(&offset, call + 1, sizeof(offset));
	*distance = (int64_t)offset + CALL_SIZE;
	return call - code;
}
#endif
