// SPDX-License-Identifier: GPL-2.0
/* Known calls of user functions. The argument picks which; the default reads the list of CPUs. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf landing;
static volatile int sum;

static void step_leaf(void)
{
	sum++;
}

static void step_read(void)
{
	FILE *file = fopen("/sys/devices/system/cpu/online", "r");

	for (int byte; file && (byte = fgetc(file)) != EOF;)
		putchar(byte);
}

static void step_jump(int depth)
{
	if (depth == 1)
		longjmp(landing, 1);
	if (depth > 1)
		step_jump(depth - 1);
}

static void step_land(void)
{
	if (!setjmp(landing))
		step_jump(3);
	step_leaf();
}

static void step_recurse(int depth)
{
	if (depth > 1)
		step_recurse(depth - 1);
	sum++;
}

static void step_nap(int microseconds)
{
	if (microseconds)
		usleep(microseconds);
	step_leaf();
}

static void *step_thread(void *unused)
{
	for (int i = 0; i < 20; i++)
		step_leaf();
	return unused;
}

static void step_family(void)
{
	pthread_t thread;

	if (!fork()) {
		step_thread(NULL);
		_exit(0);
	}
	pthread_create(&thread, NULL, step_thread, NULL);
	pthread_join(thread, NULL);
	wait(NULL);
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "read";

	if (!strcmp(what, "read"))
		step_read();
	if (!strcmp(what, "wait"))
		for (puts("ready"), fflush(stdout); getchar() != EOF;)
			step_leaf();
	for (int i = 0; i < 3 && !strcmp(what, "jump"); i++)
		step_land();
	for (int i = 0; i < 3 && !strcmp(what, "nap"); i++)
		step_nap(i == 1 ? 400000 : 0);
	if (!strcmp(what, "recurse"))
		step_recurse(100);
	if (!strcmp(what, "family"))
		step_family();
	if (!strcmp(what, "exec"))
		execl(argv[0], argv[0], "jump", NULL);
	if (sum)
		printf("%d\n", sum);
	return 0;
}
