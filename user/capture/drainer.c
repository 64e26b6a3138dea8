// SPDX-License-Identifier: GPL-2.0
/*
 * The thread that moves filling rings to the spool, ahead of decoding and of the traced tasks.
 *
 * It cannot keep a CPU: it sleeps until the module has written more, and once the spool is full it
 * copies only as much as the decoder, an ordinary thread, has read.
 */
#include "capture/drainer.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/temporary.h"
#include "base/thread.h"
#include "base/units.h"

/* A full ring wakes nobody, so the thread looks this often for room in the spool. */
#define RETRY_MS 50
#define HIGHEST_NICE (-20)

struct drainer {
	struct spool spool;
	struct spooled_ring *rings;
	pthread_t thread;
	bool running;
	bool ahead; /* of ordinary tasks */
	int device;
	int waiter; /* an epoll of the device and of `stop` */
	int stop;
};

/* Both calls change this thread alone. The lowest real-time priority delays no real-time task. */
static bool raise_priority(void)
{
	const struct sched_param lowest = { sched_get_priority_min(SCHED_FIFO) };
	const int policy = sched_getscheduler(0);

	return policy == SCHED_FIFO || policy == SCHED_RR ||
	       !pthread_setschedparam(pthread_self(), SCHED_FIFO, &lowest) ||
	       !setpriority(PRIO_PROCESS, 0, HIGHEST_NICE);
}

/*
 * The module wakes its readers at each quarter of a ring. The newest quarter is left to the decoder,
 * so nothing goes to the file while that keeps up.
 */
static bool drain(struct drainer *drainer)
{
	struct spooled_ring *rings = __atomic_load_n(&drainer->rings, __ATOMIC_ACQUIRE);
	bool all = true;

	for (struct spooled_ring *ring = rings; ring; ring = ring->next)
		spool_reclaim(ring);
	for (struct spooled_ring *ring = rings; ring; ring = ring->next)
		all &= spool_save(ring, ring->size / 4 + ring->size / 16);
	return all;
}

static void *run(void *context)
{
	struct drainer *drainer = context;
	struct epoll_event event = { .data.fd = -1 };

	drainer->ahead = raise_priority();
	while (event.data.fd != drainer->stop)
		epoll_wait(drainer->waiter, &event, 1, drain(drainer) ? -1 : RETRY_MS);
	return NULL;
}

/* By edges, since the device stays readable for as long as a ring holds much. */
static int watch(struct drainer *drainer, int operation, int fd)
{
	struct epoll_event event = { EPOLLIN | EPOLLET, { .fd = fd } };

	return epoll_ctl(drainer->waiter, operation, fd, &event);
}

struct drainer *drainer_start(int device)
{
	const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	struct drainer *drainer = xcalloc(1, sizeof(*drainer));

	/* The folder may be in memory all the same. */
	spool_init(&drainer->spool, temporary_large_folder(), memory / 4);
	drainer->device = device;
	drainer->waiter = epoll_create1(EPOLL_CLOEXEC);
	drainer->stop = eventfd(0, EFD_CLOEXEC);
	if (drainer->waiter < 0 || drainer->stop < 0 || watch(drainer, EPOLL_CTL_ADD, device) ||
	    watch(drainer, EPOLL_CTL_ADD, drainer->stop))
		msg_errno("cannot wait for the rings");
	else
		drainer->running = !thread_start(&drainer->thread, run, drainer);
	if (drainer->running)
		return drainer;
	drainer_free(drainer);
	return NULL;
}

/* The ring may have passed its wake-ups already. Changing a watch looks at the device again. */
void drainer_add(struct drainer *drainer, struct spooled_ring *ring)
{
	spool_add(&drainer->spool, ring);
	ring->next = drainer->rings;
	__atomic_store_n(&drainer->rings, ring, __ATOMIC_RELEASE);
	watch(drainer, EPOLL_CTL_MOD, drainer->device);
}

static void stop(struct drainer *drainer)
{
	if (!drainer->running)
		return;
	eventfd_write(drainer->stop, 1);
	pthread_join(drainer->thread, NULL);
	drainer->running = false;
}

void drainer_explain_losses(struct drainer *drainer)
{
	const struct spool *spool = &drainer->spool;

	stop(drainer);
	if (spool->error) {
		msg_warning("events could not wait in a file in %s: %s", spool->folder,
			    strerror(spool->error));
		msg_hint("set TMPDIR to a folder that has room");
	} else if (spool->filled) {
		msg_warning("reading fell behind by more than the %s that may wait in %s",
			    format_size(spool->limit).text, spool->folder);
	} else if (!drainer->ahead) {
		msg_warning("ktrail may not raise its priority, so other tasks could keep it from "
			    "emptying the rings");
		msg_hint("give it CAP_SYS_NICE");
	}
}

void drainer_free(struct drainer *drainer)
{
	if (!drainer)
		return;
	stop(drainer);
	if (drainer->waiter >= 0)
		close(drainer->waiter);
	if (drainer->stop >= 0)
		close(drainer->stop);
	spool_release(&drainer->spool);
	free(drainer);
}
