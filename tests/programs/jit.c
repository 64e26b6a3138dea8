// SPDX-License-Identifier: GPL-2.0
/*
 * jit MILLISECONDS LINES [COMMAND...]: spins beneath generated code, then runs the command in its
 * place. Its perf map gets the lines, of which the first is the code's name. With "stale", it gets
 * an old date too.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spin.h"

/* Every program's code is at this address, so that an earlier one's names would fit. */
#define ADDRESS ((void *)0x10000000)

#ifdef __aarch64__
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x1; ldp x29, x30, [sp], #16; ret */
static const unsigned int code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0 };
#else
/* push %rbp; mov %rsp, %rbp; call *%rsi; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\xff\xd6\x5d\xc3";
#endif

static FRAME void leaf(long time)
{
	SPIN(time);
}

static void write_map(const char *lines)
{
	struct timespec old[] = { { 1000000000 }, { 1000000000 } };
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (dprintf(fd, "%p %#zx %s\n", ADDRESS, sizeof(code), lines) < 0)
		abort();
	if (!strcmp(lines, "stale"))
		futimens(fd, old);
	dprintf(STDOUT_FILENO, "%s\n", path);
}

int main(int argc, char **argv)
{
	void (*generated)(long time, void (*next)(long)) =
		mmap(ADDRESS, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	bool late = getenv("MAP_AT_EXIT");

	if (argc < 3 || generated == MAP_FAILED)
		return 2;
	memcpy(generated, code, sizeof(code));
	__builtin___clear_cache(ADDRESS, (char *)ADDRESS + sizeof(code));
	if (!late)
		write_map(argv[2]);
	generated(atol(argv[1]), leaf);
	if (late)
		write_map(argv[2]);
	/* Time for a busy machine to read this map before the next program replaces it. */
	if (argc > 3 && !usleep(300000))
		execv(argv[3], argv + 3);
	return argc > 3;
}
