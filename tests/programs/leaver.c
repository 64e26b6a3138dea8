// SPDX-License-Identifier: GPL-2.0
/* leaver SHAPE: optimised functions that are left in every way, and programs that watch their stacks. */
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noipa))
#endif
#define NAP_US 50000
#define STACK_SIZE 65536

static volatile int sum;

/* In leaver.S. */
void odd_loop(int rounds); /* jumps back to its first instruction */
void odd_conditional(int really); /* to nap() */
int odd_outer(int number); /* adds 1, and runs on into the next */
int odd_alias(int number); /* adds 1 */
int odd_data(int never); /* returns a word from among its own instructions */
int odd_start(int *counter); /* adds 1 */
long odd_swap(long a, long b, long c, long d, long result);
void odd_refused(void);

WHOLE void nap(void)
{
	usleep(NAP_US);
	sum++;
}

static WHOLE __attribute__((cold)) void rare(void)
{
	sum++;
}

/* Each of these takes a nap, and ends in a jump. */
static void (*volatile pointer)(void) = nap;

WHOLE void tail_direct(void)
{
	nap();
}

WHOLE void tail_chain(void)
{
	tail_direct();
}

WHOLE void tail_library(void)
{
	usleep(NAP_US);
}

WHOLE void tail_pointer(void)
{
	pointer();
}

WHOLE void tail_callback(void)
{
	sum++;
	usleep(NAP_US);
}

WHOLE int tail_cold(int really)
{
	if (!really)
		return 0;
	rare();
	nap();
	return sum;
}

WHOLE int tail_switch(int which)
{
	switch (which) {
	case 0:
		return sum += 3;
	case 1:
		return sum *= 5;
	case 2:
		return usleep(NAP_US) + 1;
	case 3:
		return sum ^= 9;
	case 4:
		return sum -= 11;
	case 5:
		return sum <<= 2;
	default:
		return 0;
	}
}

/* Nothing shows where this one returns. */
WHOLE void unseen(void)
{
	sum++;
	pointer();
}

static void tails(void)
{
	static void (*volatile callbacks[])(void) = { tail_callback, unseen };

	tail_chain();
	tail_library();
	tail_pointer();
	callbacks[0]();
	tail_cold(1);
	tail_switch(2);
	callbacks[1]();
}

static void oddities(void)
{
	int counter = 4;

	odd_loop(5);
	odd_conditional(0);
	odd_conditional(1);
	odd_refused();
	printf("%d ", odd_outer(0));
	printf("%d ", odd_alias(0));
	printf("%x ", odd_data(0));
	printf("%d ", odd_start(&counter));
	printf("%ld ", odd_swap(1, 2, 3, 4, 77));
}

static ucontext_t scheduler, contexts[2];

WHOLE void step_yield(int which)
{
	swapcontext(&contexts[which], &scheduler);
	sum += which ? 100 : 1;
}

static void coroutine(int which)
{
	for (int i = 0; i < 5; i++)
		step_yield(which);
}

static WHOLE void prepare(int which)
{
	getcontext(&contexts[which]);
	contexts[which].uc_stack = (stack_t){ .ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE };
	contexts[which].uc_link = &scheduler;
	makecontext(&contexts[which], (void (*)(void))coroutine, 1, which);
}

static void coroutines(void)
{
	prepare(0);
	prepare(1);
	for (volatile int i = 0; i < 12; i++)
		swapcontext(&scheduler, &contexts[i % 2]);
}

WHOLE void step_handle(int signal)
{
	sum += !!signal;
}

WHOLE void step_raise(void)
{
	raise(SIGUSR1);
	sum++;
}

/* The handler's stack lies above that of the call that it interrupts. */
static void alternate(void)
{
	char room[STACK_SIZE];

	sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = step_handle, .sa_flags = SA_ONSTACK },
		  NULL);
	step_raise();
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

static void clean_up(void *unused)
{
	sum += !unused;
}

WHOLE void step_pause(void)
{
	pause();
	sum += 100;
}

static void *cancelled(void *unused)
{
	pthread_cleanup_push(clean_up, NULL);
	step_pause();
	pthread_cleanup_pop(0);
	return unused;
}

static void cancel(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, cancelled, NULL);
	pthread_cancel(thread);
	pthread_join(thread, NULL);
}

WHOLE void step_look(void)
{
	void *frames[16];
	int count = backtrace(frames, 16);

	sum += count > 3 && frames[1] == __builtin_return_address(0) &&
	       labs((char *)frames[1] - (char *)step_look) < STACK_SIZE;
}

static jmp_buf landing;

WHOLE void step_escape(void)
{
	longjmp(landing, 1);
}

/* The call's place on the stack is used again before the program ends. */
static void escape(void)
{
	if (!setjmp(landing))
		step_escape();
	exit(printf("1\n") < 0);
}

static void spawn(void)
{
	if (!fork())
		_exit(execv("/bin/true", (char *[]){ "true", NULL }));
	sum += wait(NULL) > 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
		{ "tails", tails },	    { "oddities", oddities }, { "coroutines", coroutines },
		{ "alternate", alternate }, { "cancel", cancel },     { "look", step_look },
		{ "escape", escape },	    { "spawn", spawn },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(shapes) / sizeof(*shapes); i++)
		if (!strcmp(argv[1], shapes[i].name))
			shapes[i].run();
	printf("%d\n", sum);
	return 0;
}
