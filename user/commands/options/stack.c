// SPDX-License-Identifier: GPL-2.0
/* The options for how user stacks are taken and named. */
#include "commands/options/stack.h"

#include <sys/stat.h>

#include "base/message.h"
#include "base/units.h"

#define MIN_STACK_SIZE 256
#define MAX_STACK_SIZE (64 << 10)

static int set_unwind(void *field, const char *option, const char *value)
{
	int choice = option_choose(option, value, (const char *const[]){ "dwarf", "fp", NULL });

	*(enum unwind *)field = choice ? UNWIND_FP : UNWIND_DWARF;
	return choice < 0 ? -1 : 0;
}

static int set_stack_size(void *field, const char *option, const char *value)
{
	uint64_t size;

	if (parse_size(option, value, &size))
		return -1;
	if (size < MIN_STACK_SIZE || size > MAX_STACK_SIZE)
		return msg_error("%s: '%s' is out of range; give %d to %dK", option, value,
				 MIN_STACK_SIZE, MAX_STACK_SIZE >> 10);
	/* perf takes whole words, and the size in 16 bits. */
	*(uint32_t *)field = MIN(size, UINT16_MAX) / WORD_SIZE * WORD_SIZE;
	return 0;
}

static int set_debug_dir(void *field, const char *option, const char *value)
{
	struct stat folder;

	*(const char **)field = value;
	if (stat(value, &folder))
		return msg_errno("%s: cannot use '%s'", option, value);
	return S_ISDIR(folder.st_mode) ? 0 :
					 msg_error("%s: '%s' is not a directory", option, value);
}

const struct option_spec user_stack_options[] = {
	{ "unwind", 0, "dwarf|fp",
	  "find user frames by unwind data (default), or by frame pointers", set_unwind,
	  offsetof(struct stack_options, unwind) },
	{ "stack-size", 0, "SIZE",
	  "how much of a user stack dwarf reads (default: 32K; at most 64K)", set_stack_size,
	  offsetof(struct stack_options, size) },
	{ "no-inline", 0, NULL, "no inlined frames or source lines: spares reading debug data",
	  option_flag, offsetof(struct stack_options, symbols.no_inline) },
	{ "debug-dir", 0, "DIR",
	  "look for debug files, vmlinux and modules here, as well as in /usr/lib/debug",
	  set_debug_dir, offsetof(struct stack_options, symbols.debug_dir) },
	{ 0 },
};
