// SPDX-License-Identifier: GPL-2.0
/* ktrail-workload: makes an exact number of known kernel calls, for tests and benchmarks. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <string.h>

#include "../module/request.h"
#include "parallel.h"

#define THREAD_STACK_SIZE 65536

static const char usage[] =
	"usage: ktrail-workload [OPTION...] SYSCALLS|SHAPE [ARG]\n"
	"\n"
	"Makes syscalls, or calls a shape of the ktrail_test module with ARG, and prints the sum of the\n"
	"results (for syscalls, the count): one line per process. SYSCALLS is getppid, yield,\n"
	"cpu-list, zero, malloc, ping-pong, udp or timeout.\n"
	"\n"
	"  -n, --count N     calls per thread (default 1)\n"
	"  -t, --threads N   threads besides the main one, in each process\n"
	"  -c, --children N  child processes, which do the same\n"
	"  -p, --path PATH   where the module calls the shape from (default direct)\n"
	"  -N, --name COMM   the task name to take first\n"
	"  -w, --wait        first print \"ready\" and wait for a byte or the end of stdin\n"
	"  -T, --time        print the nanoseconds that the calls took instead\n"
	"      --then NAME   make these SYSCALLS once at the end, neither counted nor timed\n"
	"      --parallel N  make the SYSCALLS on N CPUs at once, and print the nanoseconds; needs root\n";

struct plan {
	struct test_request request;
	unsigned long threads, children, cpus;
	void (*call)(void); /* NULL for the module's shapes */
	void (*then)(void);
	int device;
	int wait, time;
};

static unsigned long number(const char *text)
{
	unsigned long value;
	char *end;

	errno = 0;
	value = strtoul(text, &end, 0);
	if (errno || end == text || *end)
		errx(2, "'%s' is not a number", text);
	return value;
}

static void call_getppid(void)
{
	syscall(SYS_getppid);
}

static void call_yield(void)
{
	syscall(SYS_sched_yield);
}

static void read_cpu_list(void)
{
	int fd = open("/sys/devices/system/cpu/online", O_RDONLY);
	char text[64];

	if (fd < 0 || read(fd, text, sizeof(text)) <= 0)
		err(1, "the list of CPUs");
	close(fd);
}

/* Through a file of the process's own, so that the kernel shares nothing between processes. */
static void read_zero(void)
{
	static int fd = -1;
	char byte;

	if (fd < 0)
		fd = open("/dev/zero", O_RDONLY);
	if (read(fd, &byte, 1) != 1)
		err(1, "/dev/zero");
}

static void call_malloc(void)
{
	void *volatile memory = malloc(64);

	free(memory);
}

/* A byte to a child process and back: two context switches on one CPU. */
static void play_ping_pong(void)
{
	static int there[2], back[2];
	char ball = 0;

	if (!there[1]) {
		/* So that each switch is a wait, and none a preemption by the task just woken. */
		if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }) || pipe(there) ||
		    pipe(back))
			err(1, "ping-pong");
		if (!fork()) {
			close(there[1]);
			while (read(there[0], &ball, 1) == 1 && write(back[1], &ball, 1) == 1)
				continue;
			_exit(0);
		}
	}
	if (write(there[1], &ball, 1) != 1 || read(back[0], &ball, 1) != 1)
		err(1, "ping-pong");
}

/* A datagram through the loopback device, from a socket to itself. */
static void send_datagram(void)
{
	struct sockaddr_in address = { AF_INET, htons(9998), { htonl(INADDR_LOOPBACK) } };
	static int self;
	char byte = 0;

	if (!self) {
		self = socket(AF_INET, SOCK_DGRAM, 0);
		if (bind(self, (struct sockaddr *)&address, sizeof(address)) ||
		    connect(self, (struct sockaddr *)&address, sizeof(address)))
			err(1, "udp");
	}
	if (send(self, &byte, 1, 0) != 1 || recv(self, &byte, 1, 0) != 1)
		err(1, "udp");
}

/* A read that is slow and fails: it takes over a second. */
static void read_until_timeout(void)
{
	struct timeval limit = { .tv_sec = 1, .tv_usec = 200000 };
	int ends[2];
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) ||
	    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) ||
	    read(ends[0], &byte, 1) != -1 || errno != EAGAIN)
		err(1, "timeout");
	close(ends[0]);
	close(ends[1]);
}

/* The shapes that need no module. */
static const struct own_shape {
	const char *name;
	void (*call)(void);
} own_shapes[] = {
	{ "getppid", call_getppid },
	{ "yield", call_yield },
	{ "cpu-list", read_cpu_list },
	{ "zero", read_zero },
	{ "malloc", call_malloc },
	{ "ping-pong", play_ping_pong },
	{ "udp", send_datagram },
	{ "timeout", read_until_timeout },
	{},
};

/* Its call is NULL if there is none of that name. */
static const struct own_shape *find_own_shape(const char *name)
{
	const struct own_shape *shape = own_shapes;

	while (shape->name && strcmp(shape->name, name))
		shape++;
	return shape;
}

static unsigned long make_calls(const struct plan *plan)
{
	struct test_request request = plan->request;

	if (plan->call) {
		for (unsigned long i = 0; i < request.count; i++)
			plan->call();
		return request.count;
	}
	if (ioctl(plan->device, TEST_CALL, &request))
		err(1, "shape '%s' on path '%s'", request.shape, request.path);
	return request.result;
}

struct thread {
	pthread_t id;
	const struct plan *plan;
	unsigned long result;
};

static void *run_thread(void *arg)
{
	struct thread *thread = arg;

	thread->result = make_calls(thread->plan);
	return NULL;
}

static void run_process(const struct plan *plan)
{
	struct thread *threads = calloc(plan->threads + 1, sizeof(*threads));
	unsigned long start, sum;
	pthread_attr_t attr;

	if (!threads)
		err(1, "threads");
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, THREAD_STACK_SIZE);

	start = now_ns();
	for (unsigned long i = 0; i < plan->threads; i++) {
		threads[i].plan = plan;
		errno = pthread_create(&threads[i].id, &attr, run_thread, &threads[i]);
		if (errno)
			err(1, "thread %lu", i);
	}
	sum = make_calls(plan);
	for (unsigned long i = 0; i < plan->threads; i++) {
		pthread_join(threads[i].id, NULL);
		sum += threads[i].result;
	}
	printf("%lu\n", plan->time ? now_ns() - start : sum);
	free(threads);
}

static int run_family(const struct plan *plan)
{
	int status, failed = 0;

	for (unsigned long i = 0; i < plan->children; i++) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			run_process(plan);
			exit(0);
		}
	}
	run_process(plan);
	for (unsigned long i = 0; i < plan->children && wait(&status) > 0; i++)
		failed |= status != 0;
	return failed;
}

static void parse(struct plan *plan, int argc, char **argv)
{
	static const struct option options[] = {
		{ "count", required_argument, NULL, 'n' },
		{ "threads", required_argument, NULL, 't' },
		{ "children", required_argument, NULL, 'c' },
		{ "path", required_argument, NULL, 'p' },
		{ "name", required_argument, NULL, 'N' },
		{ "wait", no_argument, NULL, 'w' },
		{ "time", no_argument, NULL, 'T' },
		{ "then", required_argument, NULL, 'e' },
		{ "parallel", required_argument, NULL, 'P' },
		{},
	};
	struct test_request *request = &plan->request;
	int option;

	while ((option = getopt_long(argc, argv, "n:t:c:p:N:wT", options, NULL)) != -1) {
		if (option == 'n')
			request->count = number(optarg);
		else if (option == 't')
			plan->threads = number(optarg);
		else if (option == 'c')
			plan->children = number(optarg);
		else if (option == 'p')
			snprintf(request->path, sizeof(request->path), "%s", optarg);
		else if (option == 'N')
			prctl(PR_SET_NAME, optarg);
		else if (option == 'w')
			plan->wait = 1;
		else if (option == 'T')
			plan->time = 1;
		else if (option == 'P')
			plan->cpus = number(optarg);
		else if (option == 'e' && find_own_shape(optarg)->call)
			plan->then = find_own_shape(optarg)->call;
		else
			break;
	}
	if (option != -1 || optind == argc || optind + 2 < argc) {
		fputs(usage, stderr);
		exit(2);
	}
	snprintf(request->shape, sizeof(request->shape), "%s", argv[optind]);
	request->arg = argv[optind + 1] ? number(argv[optind + 1]) : 0;
}

int main(int argc, char **argv)
{
	struct plan plan = { .request = { .path = "direct", .count = 1 }, .device = -1 };
	int failed = 0;

	parse(&plan, argc, argv);
	plan.call = find_own_shape(plan.request.shape)->call;
	if (plan.cpus && (!plan.call || plan.threads || plan.children))
		errx(2, "--parallel takes SYSCALLS, and no threads or children");
	if (!plan.call) {
		plan.device = open(TEST_DEVICE, O_RDONLY);
		if (plan.device < 0)
			err(1, "%s (modprobe ktrail_test)", TEST_DEVICE);
	}
	if (plan.wait) {
		puts("ready");
		fflush(stdout);
		getchar();
	}
	if (plan.cpus)
		printf("%lu\n", time_in_parallel(plan.cpus, plan.call, plan.request.count));
	else
		failed = run_family(&plan);
	if (plan.then)
		plan.then();
	return failed;
}
