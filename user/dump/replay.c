// SPDX-License-Identifier: GPL-2.0
/*
 * Replays a crash dump. libkdumpfile trusts what it reads, and some damage makes it corrupt its heap.
 * So a child process turns the dump into a recording, and this one replays that.
 */
#include "dump/replay.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "dump/run.h"
#include "dump/seekable.h"
#include "recording/writer.h"

static int convert(const char *name, int from, int to)
{
	struct sink *sink;
	struct dump *dump;
	int status;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_DUMPABLE, 0);
	if (dup2(to, STDOUT_FILENO) < 0)
		return msg_errno("cannot read the crash dump %s", name);
	dump = dump_open(name, from);
	if (!dump)
		return -1;
	sink = recording_sink_new("-", 0);
	status = sink ? dump_run_push(dump, sink) : -1;
	if (sink)
		sink->destroy(sink);
	dump_close(dump);
	return status;
}

static int convert_in_child(const char *name, int from, int to)
{
	const sighandler_t before = signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	int status = 0;

	if (!child)
		_exit(!!convert(name, from, to));
	if (child > 0)
		child = TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	signal(SIGCHLD, before);
	if (child < 0)
		return msg_errno("cannot read the crash dump %s", name);
	if (WIFSIGNALED(status)) {
		msg_error("cannot read the crash dump %s: its reader died (%s)", name,
			  strsignal(WTERMSIG(status)));
		msg_hint(DUMP_COPY_AGAIN);
	}
	return status ? -1 : 0;
}

int dump_replay(struct recording *recording, struct stream *stream, struct sink *sink)
{
	struct stream converted = { .name = stream->name };
	const int fd = seekable_open(stream);
	int status = -1;

	*recording = (struct recording){ 0 };
	if (fd < 0)
		return -1;
	converted.fd = seekable_new(stream);
	if (converted.fd >= 0 && !convert_in_child(stream->name, fd, converted.fd)) {
		lseek(converted.fd, 0, SEEK_SET);
		status = recording_replay(recording, &converted, sink);
	}
	if (converted.fd >= 0)
		close(converted.fd);
	stream_free(&converted);
	close(fd);
	return status;
}
