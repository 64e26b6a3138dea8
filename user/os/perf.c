// SPDX-License-Identifier: GPL-2.0
/* Opens a perf event for the filtered tasks, and polls its rings from a thread. */
#include "os/perf.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/thread.h"
#include "base/units.h"
#include "os/perf_rings.h"
#include "os/process.h"
#include "os/procfs.h"
#include "os/tasks.h"

#define IDLE_MS 50
#define HOTPLUG_CHECK_NS (100 * NS_PER_MS)

struct perf {
	struct perf_event_attr attr;
	bool whole_cpus;
	int cgroup;
	struct perf_rings rings;
	ARRAY(int) task_events;
	uint64_t lost_by_events;

	pthread_t thread;
	int stop_fd;
	void (*wake)(void *context);
	void *context;
};

long perf_setting(const char *name, long fallback)
{
	char path[96], text[32];

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	return procfs_read(path, text, sizeof(text)) ? strtol(text, NULL, 10) : fallback;
}

static int attach(struct perf *perf, const struct perf_ring *ring, pid_t pid, unsigned long flags)
{
	int fd = perf_open_event(&perf->attr, pid, ring->cpu, flags);

	if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->owner)) {
		close(fd);
		return -1;
	}
	return fd;
}

static uint64_t stop_event(int fd)
{
	uint64_t count_and_lost[2] = { 0 };

	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	return read(fd, count_and_lost, sizeof(count_and_lost)) > 0 ? count_and_lost[1] : 0;
}

static void detach(struct perf *perf, int *fd)
{
	if (*fd < 0)
		return;
	perf->lost_by_events += stop_event(*fd);
	close(*fd);
	*fd = -1;
}

/* Changes whenever the CPU comes up, however briefly it was down: sysfs makes this folder anew. */
static ino_t plug_number(uint32_t cpu)
{
	struct stat folder;
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/topology", cpu);
	return stat(path, &folder) ? 0 : folder.st_ino;
}

/*
 * Waits for a CPU that is on its way up. perf would accept an event for it, and never run that
 * event. A CPU that cannot go down has no such file.
 */
static bool is_online(uint32_t cpu)
{
	char path[64], state[4];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online", cpu);
	return !procfs_read(path, state, sizeof(state)) || state[0] == '1';
}

/* The kernel drops a CPU's own events when it goes down, and does not bring them back. */
static int attach_cpus(struct perf *perf)
{
	for (size_t i = 0; i < perf->rings.all.count; i++) {
		struct perf_ring *ring = &perf->rings.all.items[i];
		ino_t plugged = plug_number(ring->cpu);

		if (ring->event >= 0 && plugged == ring->plugged)
			continue;
		detach(perf, &ring->event);
		ring->plugged = plugged;
		if (!is_online(ring->cpu))
			continue;
		ring->event = attach(perf, ring, perf->cgroup,
				     perf->cgroup < 0 ? 0 : PERF_FLAG_PID_CGROUP);
		if (ring->event < 0 && errno != ENODEV)
			return -1;
	}
	return 0;
}

static int attach_task(struct perf *perf, pid_t tid, bool inherit)
{
	perf->attr.inherit = inherit;
	for (size_t i = 0; i < perf->rings.all.count; i++) {
		int fd = attach(perf, &perf->rings.all.items[i], tid, 0);

		if (fd < 0)
			return errno == ESRCH ? 0 : -1;
		array_push(&perf->task_events, fd);
	}
	return 0;
}

static int attach_tasks(struct perf *perf, const struct task_filter *task_filter)
{
	u32_array pids = { 0 }, threads = { 0 };
	int status = 0;

	proc_family(task_filter, &pids);
	for (size_t i = 0; i < pids.count; i++)
		proc_threads(pids.items[i], &threads);
	for (size_t i = 0; i < threads.count && !status; i++)
		status = attach_task(perf, threads.items[i], true);
	for (size_t i = 0; i < task_filter->tids.count && !status; i++)
		if (!u32_array_has(&threads, task_filter->tids.items[i]))
			status = attach_task(perf, task_filter->tids.items[i],
					     task_filter->children);
	array_free(&pids);
	array_free(&threads);
	return status;
}

static int attach_scope(struct perf *perf, const struct perf_scope *scope)
{
	if (scope->command) {
		perf->attr.disabled = perf->attr.enable_on_exec = 1;
		return attach_task(perf, scope->command, true);
	}
	if (scope->task_filter->cgroup) {
		perf->cgroup = task_filter_open_cgroup(scope->task_filter);
		if (perf->cgroup < 0) {
			errno = ECANCELED;
			return -1;
		}
	} else if (task_filter_has_ids(scope->task_filter)) {
		return attach_tasks(perf, scope->task_filter);
	}
	perf->whole_cpus = true;
	return attach_cpus(perf);
}

struct perf *perf_open(const struct perf_event_attr *attr, const struct perf_scope *scope,
		       size_t ring_size, bool prompt)
{
	struct perf *perf = xmalloc(sizeof(*perf));
	struct rlimit files;
	int error;

	/* Each thread takes a descriptor for each CPU. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	*perf = (struct perf){
		.attr = *attr, .cgroup = -1, .rings.size = ring_size, .stop_fd = -1
	};
	perf->attr.size = sizeof(*attr);
	perf->attr.read_format = PERF_FORMAT_LOST;
	perf->attr.use_clockid = scope->monotonic;
	perf->attr.clockid = scope->monotonic ? CLOCK_MONOTONIC : 0;
	if (!perf_rings_open(&perf->rings, &perf->attr, scope->task_filter, prompt) &&
	    !attach_scope(perf, scope))
		return perf;
	error = errno;
	perf_close(perf);
	errno = error;
	return NULL;
}

static void explain_refusal(const struct perf_scope *scope)
{
	bool everyone = !scope->command &&
			(scope->task_filter->cgroup || !task_filter_has_ids(scope->task_filter));
	long paranoid = perf_setting("perf_event_paranoid", 2);

	if (!geteuid())
		msg_hint(
			"root was refused: a container needs CAP_PERFMON, and a seccomp profile that allows perf_event_open");
	else if (paranoid > 2)
		msg_hint(
			"kernel.perf_event_paranoid is %ld: use sudo, or set it to 2 for your own programs",
			paranoid);
	else if (everyone && paranoid > 0)
		msg_hint(
			"kernel.perf_event_paranoid is %ld: use sudo, or name your own program with -p or '-- CMD'",
			paranoid);
	else
		msg_hint(
			"use sudo: another user's process needs it, as do the kernel's stacks while kernel.perf_event_paranoid is above 1");
}

int perf_report(const struct perf_scope *scope)
{
	if (errno == ECANCELED)
		return -1;
	msg_errno("cannot open perf events");
	if (errno == EACCES || errno == EPERM)
		explain_refusal(scope);
	else if (errno == ENOMEM)
		msg_hint(
			"their rings are locked memory: raise 'ulimit -l' or kernel.perf_event_mlock_kb");
	else if (errno == EMFILE)
		msg_hint(
			"each thread takes a descriptor for each CPU: raise 'ulimit -Hn', or use --comm or --cgroup");
	else if (errno == ENOSYS)
		msg_hint("this kernel was built without CONFIG_PERF_EVENTS");
	return -1;
}

static void *watch(void *argument)
{
	struct perf *perf = argument;
	size_t count = perf->rings.all.count;
	struct pollfd *fds = xcalloc(count + 1, sizeof(*fds));
	uint64_t checked = monotonic_ns();

	for (size_t i = 0; i < count; i++)
		fds[i] = (struct pollfd){ perf->rings.all.items[i].owner, POLLIN };
	fds[count] = (struct pollfd){ perf->stop_fd, POLLIN };
	while (poll(fds, count + 1, IDLE_MS) <= 0 || !fds[count].revents) {
		perf->wake(perf->context);
		if (perf->whole_cpus && monotonic_ns() - checked >= HOTPLUG_CHECK_NS) {
			attach_cpus(perf);
			checked = monotonic_ns();
		}
	}
	free(fds);
	return NULL;
}

int perf_watch(struct perf *perf, void (*wake)(void *context), void *context)
{
	perf->wake = wake;
	perf->context = context;
	perf->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (perf->stop_fd < 0)
		return msg_errno("cannot start a thread");
	if (!thread_start(&perf->thread, watch, perf))
		return 0;
	close(perf->stop_fd);
	perf->stop_fd = -1;
	return -1;
}

void perf_read(struct perf *perf, perf_handler *take, void *context)
{
	perf_rings_read(&perf->rings, take, context);
}

void perf_stop(struct perf *perf)
{
	if (perf->stop_fd >= 0) {
		eventfd_write(perf->stop_fd, 1);
		pthread_join(perf->thread, NULL);
		close(perf->stop_fd);
		perf->stop_fd = -1;
	}
	for (size_t i = 0; i < perf->rings.all.count; i++)
		detach(perf, &perf->rings.all.items[i].event);
	for (size_t i = 0; i < perf->task_events.count; i++)
		detach(perf, &perf->task_events.items[i]);
}

/* A record of losses is written only with the next one that fits, so the last may never be. */
uint64_t perf_lost(const struct perf *perf)
{
	uint64_t lost = __atomic_load_n(&perf->rings.lost, __ATOMIC_RELAXED);

	return perf->stop_fd >= 0 ? lost : MAX(lost, perf->lost_by_events);
}

void perf_close(struct perf *perf)
{
	if (!perf)
		return;
	perf_stop(perf);
	perf_rings_close(&perf->rings);
	if (perf->cgroup >= 0)
		close(perf->cgroup);
	array_free(&perf->task_events);
	free(perf);
}
