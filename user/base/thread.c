// SPDX-License-Identifier: GPL-2.0
/* Starts background threads. */
#include "base/thread.h"

#include <errno.h>
#include <signal.h>

#include "base/message.h"

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(thread, NULL, run, context);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	errno = error;
	return error ? msg_errno("cannot start a thread") : 0;
}
