// SPDX-License-Identifier: GPL-2.0
/*
 * syscalls exec|32: runs /bin/true in two children that have not touched its name, by execve and by
 * execveat; or makes two syscalls as a 32-bit program does.
 */
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* So far from all else that no fault maps it as a neighbour. */
static const struct {
	char before[256 << 10];
	char name[256 << 10];
} constants = { .name = "/bin/true" };

static void run_child(long number)
{
	char *argv[] = { "true", NULL };

	if (fork())
		wait(NULL);
	else if (number == SYS_execve)
		_exit(syscall(number, constants.name, argv, NULL));
	else
		_exit(syscall(number, AT_FDCWD, constants.name, argv, NULL, 0));
}

static void call_32(long number, long first, const char *second, long third)
{
#ifdef __x86_64__
	__asm__ volatile("int $0x80"
			 : "+a"(number)
			 : "b"(first), "c"(second), "d"(third)
			 : "memory", "r8", "r9", "r10", "r11");
#else
	_exit(number || first || second || third);
#endif
}

int main(int argc, char **argv)
{
	enum {
		WRITE_32 = 4,
		OPENAT_32 = 295
	};

	if (argc > 1 && !strcmp(argv[1], "32")) {
		call_32(OPENAT_32, AT_FDCWD, "/no/such/file", O_RDONLY);
		call_32(WRITE_32, STDOUT_FILENO, "hi\n", 3);
	} else {
		run_child(SYS_execve);
		run_child(SYS_execveat);
	}
	return 0;
}
