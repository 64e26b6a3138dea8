/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the processes that consume ktrail's output.
 *
 * They are the readers of its pipe, the owners of its terminal (sshd, script, tmux), the peers of
 * its socket, and the consumers of their output in turn. Tracing them would turn each line of
 * output into more lines.
 */
#ifndef CAPTURE_OUTPUT_CONSUMERS_H
#define CAPTURE_OUTPUT_CONSUMERS_H

#include "os/process.h"

/* Whether any process can be at the other end of a descriptor. */
bool output_consumers_possible(int fd);

/*
 * Appends the consumers of the descriptors, nearest first, but not @spared or its descendants.
 * Returns false if the output also goes to someone whom /proc does not show.
 */
bool output_consumers_find(const int *fds, size_t count, pid_t spared, process_array *consumers);

#endif
