// SPDX-License-Identifier: GPL-2.0
/* Reads perf.data and trace.dat as the text that their own tools make of them. */
#include "import/converter.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/temporary.h"

#define MOST_WORDS 10
#define MESSAGES_SHOWN 12
#define COPY_FD 3
#define COPY_PATH "/dev/fd/3"

static const struct tool {
	const char *magics[2];
	const char *packages;
	const char *words[MOST_WORDS]; /* the file's name follows them */
} tools[] = {
	{ { PERF_MAGIC, "2ELIFREP" },
	  "linux-perf on Debian, linux-tools-generic on Ubuntu, or perf on Fedora",
	  { "perf", "script", "--header", "--show-lost-events", "--ns", "-F", "+pid", "-i" } },
	{ { "\x17\x08\x44tracing" },
	  "trace-cmd",
	  { "trace-cmd", "report", "-t", "-O", "fgraph:tailprint", "-O", "ftrace:parent", "-i" } },
};

struct converter {
	struct filter filter;
	const struct tool *tool;
	struct stream text;
	FILE *messages; /* the tool's stderr */
	pid_t pid; /* 0 once it has been waited for */
};

/* They may quote the file, so they do not go straight to the terminal. */
static void relay_messages(struct converter *converter)
{
	const char *name = converter->tool->words[0];
	unsigned int count = 0;
	char *line = NULL;
	size_t size = 0;

	rewind(converter->messages);
	while (getline(&line, &size, converter->messages) > 0) {
		line[strcspn(line, "\n")] = 0;
		if (*line && count++ < MESSAGES_SHOWN)
			msg_status("%s says: %s", name, line);
	}
	if (count > MESSAGES_SHOWN)
		msg_status("%s says %u lines more", name, count - MESSAGES_SHOWN);
	free(line);
}

static int reap(struct converter *converter)
{
	int status = 0;

	while (waitpid(converter->pid, &status, 0) < 0 && errno == EINTR)
		continue;
	converter->pid = 0;
	return status;
}

static ssize_t converter_read(struct filter *filter, char *to, size_t room)
{
	struct converter *converter = container_of(filter, struct converter, filter);
	size_t length = stream_read(&converter->text, to, room);
	const char *const *words = converter->tool->words;
	int status;

	if (length || converter->text.failed)
		return converter->text.failed ? -1 : (ssize_t)length;
	status = reap(converter);
	relay_messages(converter);
	if (!status)
		return 0;
	msg_error("'%s %s' could not read %s: %s %d", words[0], words[1], converter->text.name,
		  WIFEXITED(status) ? "exit status" : "signal",
		  WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
	msg_hint("if it needs other options, run it yourself and pipe its text to ktrail");
	return -1;
}

static void converter_destroy(struct filter *filter)
{
	struct converter *converter = container_of(filter, struct converter, filter);

	if (converter->text.fd >= 0)
		close(converter->text.fd);
	if (converter->pid) {
		kill(converter->pid, SIGKILL);
		reap(converter);
	}
	if (converter->messages)
		fclose(converter->messages);
	stream_free(&converter->text);
	free(converter);
}

/* The tools seek, which neither a pipe nor an archive allows. Returns a descriptor, or -1. */
static int copy_to_file(struct stream *stream)
{
	const char *folder = getenv("TMPDIR") ?: "/tmp";
	int fd = temporary_open(folder);
	ssize_t written = fd;

	for (size_t length; written >= 0 && (length = stream_peek(stream, 1));) {
		written = write(fd, stream_data(stream), length);
		stream_skip(stream, MAX(written, 0));
	}
	if (written >= 0 && !stream->failed)
		return fd;
	if (written < 0) {
		msg_errno("cannot copy %s to %s", stream->name, folder);
		msg_hint("set TMPDIR to a folder that has room for it");
	}
	if (fd >= 0)
		close(fd);
	return -1;
}

/* Returns 0 or an error number. `copy` is a descriptor to read in place of the path, or -1. */
static int spawn(struct converter *converter, const char *path, int copy)
{
	const char *words[MOST_WORDS + 2] = { 0 };
	posix_spawn_file_actions_t actions;
	int ends[2], error, count = 0;

	converter->messages = fdopen(memfd_create("messages", MFD_CLOEXEC), "r");
	if (!converter->messages || pipe2(ends, O_CLOEXEC))
		return errno;
	for (; converter->tool->words[count]; count++)
		words[count] = converter->tool->words[count];
	words[count] = copy < 0 ? path : COPY_PATH;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(converter->messages), STDERR_FILENO);
	if (copy >= 0)
		posix_spawn_file_actions_adddup2(&actions, copy, COPY_FD);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	error = posix_spawnp(&converter->pid, words[0], &actions, NULL, (char **)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	converter->text.fd = ends[0];
	if (error)
		converter->pid = 0;
	return error;
}

/* A name such as /dev/stdin would mean something else to the tool. */
static bool can_reopen(const struct stream *stream, const char *path)
{
	struct stat file;

	return path && !stream->filter && !fstat(stream->fd, &file) && S_ISREG(file.st_mode) &&
	       strncmp(path, "/dev/", 5) && strncmp(path, "/proc/", 6);
}

static int convert(struct stream *stream, const struct tool *tool, const char *path)
{
	struct converter *converter;
	int copy = -1, error;

	if (!can_reopen(stream, path) && (copy = copy_to_file(stream)) < 0)
		return -1;
	converter = xmalloc(sizeof(*converter));
	*converter = (struct converter){
		.filter = { converter_read, converter_destroy },
		.tool = tool,
		.text = { .fd = -1, .name = stream->name, .progress = stream->progress },
	};
	if (stream->progress)
		progress_start(stream->progress, 0);
	error = spawn(converter, path, copy);
	if (copy >= 0)
		close(copy);
	stream_filter(stream, &converter->filter);
	if (!error)
		return 0;
	msg_error("%s is %s's own data, and %s cannot be run: %s", stream->name, tool->words[0],
		  tool->words[0], error == ENOENT ? "it is not installed" : strerror(error));
	if (error == ENOENT)
		msg_hint("install the package %s", tool->packages);
	return -1;
}

int unpack_tool_data(struct stream *stream, const char *path)
{
	for (const struct tool *tool = tools; tool < tools + ARRAY_SIZE(tools); tool++)
		for (size_t i = 0; i < ARRAY_SIZE(tool->magics) && tool->magics[i]; i++)
			if (stream_starts(stream, tool->magics[i], strlen(tool->magics[i])))
				return convert(stream, tool, path);
	return 0;
}
