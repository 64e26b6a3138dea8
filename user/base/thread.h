/* SPDX-License-Identifier: GPL-2.0 */
/* Starts background threads. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>

/* The thread takes no signals: those must interrupt the main one. Returns 0, or -1 after reporting. */
int thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

#endif
