/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The programs that fetch a call's values, and the values that they make. */
#ifndef _UAPI_KTRAIL_PROGRAM_H
#define _UAPI_KTRAIL_PROGRAM_H

#include <linux/types.h>

/*
 * A program fetches values from a call. It has six parts, each a series of
 * steps without jumps on a stack of 64-bit words that starts empty. A word that depends on memory
 * that could not be read is *faulty*. Addresses may be the kernel's or the current task's.
 *
 * A condition is empty, or leaves one word: the call is kept if that is neither 0 nor faulty. A
 * key is empty, or leaves one word or two. The other parts leave none.
 */
enum ktrail_part {
	KTRAIL_PART_ENTRY_IF,
	KTRAIL_PART_ENTRY,
	KTRAIL_PART_RETURN_IF,
	KTRAIL_PART_RETURN,
	KTRAIL_PART_ENTRY_KEY,
	KTRAIL_PART_RETURN_KEY,
	KTRAIL_PARTS
};

/* "a b -> c" takes b, then a, off the stack and puts c on it. N is the operand. */
enum ktrail_op {
	KTRAIL_OP_CONST, /* -> N */
	KTRAIL_OP_REGISTER, /* -> argument register N. At the entry only. */
	KTRAIL_OP_STACKED, /* -> word N of the arguments on the stack. At the entry only. */
	KTRAIL_OP_RESULT, /* -> result register N, 0 or 1. At the return only. */
	KTRAIL_OP_SAVE, /* a -> ; keeps a as saved word N. In KTRAIL_PART_ENTRY only. */
	KTRAIL_OP_SAVED, /* -> saved word N. At the return only. */
	KTRAIL_OP_OBJECT, /* -> the number of the object that is followed. At the entry only. */
	KTRAIL_OP_CURRENT, /* -> the address of the current task */
	/*
	 * -> the address of a module's variable; faulty while that is not loaded. At offset size, the
	 * text has the module's name and then the variable's, each ended by a zero. N is 0.
	 */
	KTRAIL_OP_VARIABLE,
	KTRAIL_OP_LOAD, /* a -> the 1, 2, 4 or 8 bytes (size) at a + N, unsigned */
	KTRAIL_OP_BITS, /* a -> size bits of a, from bit N up */
	KTRAIL_OP_SIGNED_BITS, /* likewise, with the sign extended */
	KTRAIL_OP_SWAP, /* a -> the lowest 1, 2, 4 or 8 bytes (size) of a, in the other order */
	KTRAIL_OP_ADD, /* a b -> a + b, and so on */
	KTRAIL_OP_MULTIPLY,
	KTRAIL_OP_DIVIDE, /* faulty if b is 0 */
	KTRAIL_OP_SIGNED_DIVIDE,
	KTRAIL_OP_AND,
	KTRAIL_OP_OR,
	KTRAIL_OP_EQUAL, /* a b -> 1 or 0, as are the next five */
	KTRAIL_OP_BELOW,
	KTRAIL_OP_SIGNED_BELOW,
	KTRAIL_OP_BOTH, /* a && b: 0, not faulty, if either is a sound 0 */
	KTRAIL_OP_EITHER, /* a || b: 1, not faulty, if either is sound and not 0 */
	KTRAIL_OP_NOT, /* a -> !a */
	KTRAIL_OP_IS_TEXT, /* a -> whether the size bytes at a are those at offset N of the text */
	/* These each make one value, and are not for conditions. */
	KTRAIL_OP_WORD, /* a -> */
	/*
	 * a n -> ; the string at a, of which no more than n bytes exist, cut after size bytes. With
	 * N above 0, at the return, it is skipped unless value N - 1 of the entry was a fault: a
	 * page that was absent then is often there by now.
	 */
	KTRAIL_OP_STRING,
	KTRAIL_OP_BYTES, /* likewise, zeros included */
	KTRAIL_OPS
};

struct ktrail_step {
	__u16 op;
	__u16 size;
	__u32 reserved; /* 0 */
	__s64 operand;
};

/* What counts as an error: -4095 to -1, at which width. */
enum ktrail_result {
	KTRAIL_RESULT_NEVER_FAILS,
	KTRAIL_RESULT_16,
	KTRAIL_RESULT_32,
	KTRAIL_RESULT_64,
	KTRAIL_RESULT_UNKNOWN, /* at 64 bits, or at 32 with zeros above; so without a program */
};

/*
 * What a call does to the object whose address is the first word of its key. The second word,
 * unless it is a copy's address, stays the same for as long as the object does.
 */
enum ktrail_effect {
	KTRAIL_EFFECT_NONE,
	KTRAIL_EFFECT_MAKES, /* a new one at that address */
	KTRAIL_EFFECT_FREES,
	KTRAIL_EFFECT_COPIES, /* the copy is followed as the same object */
	KTRAIL_EFFECT_RECEIVES, /* a packet whose data starts at a network header not yet set */
	KTRAIL_EFFECTS
};

#define KTRAIL_BUILD_ID_SIZE 20

/* Both are padded with zeros. A longer build ID is cut. */
struct ktrail_build {
	char module[60];
	__u8 id[KTRAIL_BUILD_ID_SIZE];
};

/*
 * After the steps come the builds, the text and the layout.
 *
 * The builds are those of the modules whose types the program relies on. While another build of one
 * is loaded, the program is *stale*: its conditions hold, it has no keys, and where it would have
 * made values or tested a condition, it makes one KTRAIL_VALUE_STALE.
 *
 * The *layout* is whatever a reader needs to show the values. The module gives each distinct one a
 * tag, which records carry, and keeps it for as long as any ring or table may hold that tag. With no
 * layout the tag is 0, which readers take for one word at the return: the result.
 */
struct ktrail_program {
	__u32 layout_size;
	__u16 result; /* enum ktrail_result */
	__u16 text_size;
	__u16 counts[KTRAIL_PARTS];
	__u16 effect; /* enum ktrail_effect */
	__u16 builds;
	struct ktrail_step steps[];
};

#define KTRAIL_MAX_PROGRAMS 262144 /* per rule */
#define KTRAIL_MAX_BUILDS 16 /* per program */
#define KTRAIL_MAX_LAYOUT 24576
#define KTRAIL_MAX_STEPS 512 /* per program */
#define KTRAIL_MAX_OPERANDS 16 /* words on the stack */
#define KTRAIL_MAX_SAVED 16
#define KTRAIL_MAX_STACKED 64
#define KTRAIL_MAX_VALUES 32 /* per part */
#define KTRAIL_MAX_STRING 1024
#define KTRAIL_MAX_VALUE_BYTES 3072 /* per part, heads included: strings are cut to fit */

/* Values lie end to end, each padded with zeros to 4 bytes. */
enum ktrail_value_state {
	KTRAIL_VALUE_WHOLE, /* a word's 8 bytes, or a string without its zero */
	KTRAIL_VALUE_CUT,
	KTRAIL_VALUE_FAULT, /* with the 8 bytes of a string's address, if that much was known */
	KTRAIL_VALUE_SKIPPED,
	KTRAIL_VALUE_STALE,
};

struct ktrail_value {
	__u16 state;
	__u16 size;
	__u8 bytes[];
};

enum ktrail_flag_set {
	KTRAIL_FLAGS_GFP,
	KTRAIL_FLAGS_REQUEST, /* REQ_* */
	KTRAIL_FLAGS_FILE_MODE, /* FMODE_* */
	KTRAIL_FLAGS_ACCESS_MODE, /* O_RDONLY and its kin */
	KTRAIL_FLAGS_OPEN, /* the other O_* */
	KTRAIL_FLAGS_DIRECTORY, /* AT_FDCWD */
	KTRAIL_FLAGS_PATH, /* AT_*, but for the next two, which share a bit */
	KTRAIL_FLAGS_UNLINK,
	KTRAIL_FLAGS_ACCESS,
	KTRAIL_FLAGS_PROTECTION,
	KTRAIL_FLAGS_MAPPING,
	KTRAIL_FLAGS_CLONE,
	KTRAIL_FLAGS_EXIT_SIGNAL,
	KTRAIL_FLAG_SETS
};

/* It names the words that have this value under this mask, unless an earlier one took those bits. */
struct ktrail_flag {
	__u64 value;
	__u64 mask;
	__u32 set;
	char name[36];
};

#endif
