// SPDX-License-Identifier: GPL-2.0
/* Writes a command's result to a file or stdout, with buffering and every write checked. */
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/color.h"
#include "base/message.h"
#include "base/pager.h"
#include "base/sudo.h"

#define DRAIN_SIZE (64 << 10)
#define HURRIED_WAIT_MS 200
/* What a pipe or socket that polls as writable takes without blocking. */
#define HURRIED_WRITE_SIZE 256

static volatile sig_atomic_t hurried;

void output_hurry(void)
{
	hurried = true;
}

static bool is_regular(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

static bool becomes_writable(int fd)
{
	struct pollfd waiting = { .fd = fd, .events = POLLOUT };

	return poll(&waiting, 1, HURRIED_WAIT_MS) > 0;
}

/*
 * A terminal polls as writable with room for one byte. O_NONBLOCK goes on a descriptor of its own,
 * since the shell shares the first. Fails with EINTR if the reader takes nothing.
 */
static ssize_t write_briefly(int fd, const char *data, size_t length)
{
	ssize_t written = -1;
	char path[32];
	int own, error = EAGAIN;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	own = isatty(fd) ? open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;
	for (int ms = 0; error == EAGAIN && ms < HURRIED_WAIT_MS && becomes_writable(fd); ms++) {
		written = write(own < 0 ? fd : own, data, MIN(length, HURRIED_WRITE_SIZE));
		error = written < 0 ? errno : 0;
		if (error == EAGAIN)
			usleep(1000);
	}
	if (own >= 0)
		close(own);
	errno = error == EAGAIN ? EINTR : error;
	return written;
}

int write_fully(int fd, const void *data, size_t length)
{
	const char *rest = data;

	while (length) {
		bool careful = hurried && !is_regular(fd);
		ssize_t written = careful ? write_briefly(fd, rest, length) :
					    write(fd, rest, length);

		if (written >= 0) {
			rest += written;
			length -= written;
		} else if (errno == EPIPE || (errno == EINTR && careful)) {
			return OUTPUT_CLOSED;
		} else if (errno == EAGAIN) {
			becomes_writable(fd);
		} else if (errno != EINTR) {
			return -1;
		}
	}
	return 0;
}

static int open_file(struct output *output, const char *path)
{
	const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;

	output->fd = open(path, flags | O_EXCL, 0666);
	output->created = output->fd >= 0;
	if (output->created)
		sudo_hand_over(output->fd);
	else if (errno == EEXIST)
		output->fd = open(path, flags, 0666);
	if (output->fd < 0)
		return msg_errno("cannot write '%s'", path);
	output->name = path;
	output->owned = true;
	return 0;
}

int output_open(struct output *output, const char *path)
{
	*output = (struct output){ .fd = STDOUT_FILENO, .name = "standard output" };
	if (path && strcmp(path, "-") && open_file(output, path))
		return output->status = -1;
	output->terminal = isatty(output->fd);
	output->color = color_wanted(output->fd);
	return 0;
}

static int fail(struct output *output)
{
	if (output->owned)
		return output->status = msg_errno("cannot write '%s'", output->name);
	return output->status = msg_errno("cannot write to %s", output->name);
}

/* Another writer can come between the parts of a longer write to a pipe. */
static int write_lines(int fd, const char *data, size_t length)
{
	int status = 0;

	while (length && !status) {
		const char *end = length > PIPE_BUF ? memrchr(data, '\n', PIPE_BUF) : NULL;
		size_t part;

		if (length > PIPE_BUF && !end)
			end = memchr(data, '\n', length);
		part = end ? (size_t)(end + 1 - data) : length;
		status = write_fully(fd, data, part);
		data += part;
		length -= part;
	}
	return status;
}

/*
 * A terminal's width in spaces wraps only if the cursor is not at the start of a line. So these end
 * a line that the command has left unfinished, and are otherwise written over.
 */
static void prepend_line_start(struct output *output)
{
	struct buffer *text = &output->text;
	const size_t length = text->length;
	struct winsize size = { 0 };

	if (ioctl(output->fd, TIOCGWINSZ, &size) || !size.ws_col)
		return;
	buffer_fill(text, ' ', size.ws_col + 1);
	memmove(text->data + size.ws_col + 1, text->data, length);
	memset(text->data, ' ', size.ws_col);
	text->data[size.ws_col] = '\r';
}

int output_flush(struct output *output)
{
	size_t length;

	if (output->shared && output->terminal && output->text.length)
		prepend_line_start(output);
	length = output->text.length;
	output->text.length = 0;
	if (output->status)
		return output->status;
	if (!output->started && output->owned && is_regular(output->fd) && ftruncate(output->fd, 0))
		return fail(output);
	if (output->paged && length)
		pager_start(output);
	output->started = true;
	if (output->shared && !output->terminal && !is_regular(output->fd))
		output->status = write_lines(output->fd, output->text.data, length);
	else
		output->status = write_fully(output->fd, output->text.data, length);
	return output->status < 0 ? fail(output) : output->status;
}

int output_drain(struct output *output)
{
	return output->text.length >= DRAIN_SIZE ? output_flush(output) : output->status;
}

static int release(struct output *output)
{
	buffer_free(&output->text);
	if (output->paged)
		pager_finish(output);
	return output->owned ? close(output->fd) : 0;
}

int output_close(struct output *output)
{
	output_flush(output);
	if (release(output) && !output->status)
		fail(output);
	output->owned = false;
	return output->status;
}

void output_abandon(struct output *output)
{
	if (output->created && !output->started)
		unlink(output->name);
	release(output);
	output->owned = output->created = false;
}

bool is_stdout(const struct stat *file)
{
	struct stat out;

	return !fstat(STDOUT_FILENO, &out) && out.st_dev == file->st_dev &&
	       out.st_ino == file->st_ino;
}
