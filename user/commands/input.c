// SPDX-License-Identifier: GPL-2.0
/* What the commands that read files share. */
#include "commands/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "codec/decompress.h"
#include "commands/input_watch.h"
#include "import/converter.h"
#include "import/text/unpack.h"
#include "model/losses.h"
#include "recording/writer.h"

const struct option_spec output_options[] = {
	{ "output", 'o', "FILE", "write to FILE, not to standard output", option_string, 0 },
	{ 0 },
};

static int set_format(void *field, const char *option, const char *value)
{
	*(const char **)field = value;
	return option_choose(option, value, import_format_names) < 0 ? -1 : 0;
}

const struct option_spec input_options[] = {
	{ "input-format", 0, "NAME",
	  "read text as perf, folded, differential, function_graph, ftrace, bpftrace, bcc, dtrace "
	  "or dmesg (default: by its content)",
	  set_format, offsetof(struct input_settings, import.format) },
	{ "event", 0, "NAME",
	  "of several events of perf or ftrace, or maps of bpftrace, read this one", option_string,
	  offsetof(struct input_settings, import.event) },
	{ "addrs", 0, NULL,
	  "in other tools' stacks, show the address of a frame that has no symbol", option_flag,
	  offsetof(struct input_settings, import.addresses) },
	{ "unit", 0, "UNIT",
	  "what the numbers of folded stacks, bpftrace, bcc or DTrace count, such as ns or bytes",
	  option_string, offsetof(struct input_settings, import.unit) },
	{ 0 },
};

static void use_stdin(struct stream *stream)
{
	*stream = (struct stream){ .fd = STDIN_FILENO, .name = xstrdup("standard input") };
}

static int use_file(struct stream *stream, const char *path)
{
	char *inside = xasprintf("%s/data", path), magic[sizeof(PERF_MAGIC)] = "";

	*stream = (struct stream){ .name = xasprintf("'%s'", path) };
	/* With --threads or --kcore, perf.data is a folder. */
	stream->fd = open(inside, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	free(inside);
	if (stream->fd >= 0) {
		if (pread(stream->fd, magic, sizeof(magic) - 1, 0) > 0 &&
		    !strcmp(magic, PERF_MAGIC))
			return 0;
		close(stream->fd);
	}
	stream->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	return stream->fd < 0 ? msg_errno("cannot open %s", stream->name) : 0;
}

static void close_input(struct stream *stream)
{
	if (stream->fd > STDIN_FILENO)
		close(stream->fd);
	free((char *)stream->name);
	stream_free(stream);
	*stream = (struct stream){ .fd = -1 };
}

static bool stdin_is_pipe_or_file(void)
{
	struct stat file;

	return !fstat(STDIN_FILENO, &file) && (S_ISFIFO(file.st_mode) || S_ISREG(file.st_mode));
}

static int use_default(struct stream *stream)
{
	use_stdin(stream);
	if (!stdin_is_pipe_or_file() || !stream_peek(stream, 1)) {
		close_input(stream);
		if (use_file(stream, RECORDING_DEFAULT_PATH)) {
			if (errno == ENOENT)
				msg_hint("make it with 'ktrail record', or name another file");
			return -1;
		}
	}
	msg_status("reading %s", stream->name);
	return 0;
}

static int use_path(struct stream *stream, const char *path)
{
	if (!path)
		return use_default(stream);
	if (strcmp(path, "-"))
		return use_file(stream, path);
	use_stdin(stream);
	return isatty(STDIN_FILENO) ? msg_error("standard input is a terminal, not a recording") :
				      0;
}

static void watch_progress(struct viewing *viewing)
{
	struct stat file;
	bool sized = !fstat(viewing->stream.fd, &file) && S_ISREG(file.st_mode);

	progress_start(&viewing->progress, sized ? file.st_size : 0);
	progress_add(&viewing->progress, viewing->stream.window.length);
	viewing->stream.progress = &viewing->progress;
}

static int open_next(struct viewing *viewing)
{
	const char *path = viewing->paths ? viewing->paths[viewing->replayed] : NULL;
	struct stream *stream = &viewing->stream;
	int status = 0;

	viewing->import = (struct import){ 0 };
	if (use_path(stream, path))
		return -1;
	array_push(&viewing->names, xstrdup(stream->name));
	watch_progress(viewing);
	unpack_compression(stream);
	if (!recording_recognize(stream))
		status = import_recognize(&viewing->import, stream,
					  stream->fd == STDIN_FILENO ? NULL : path);
	progress_clear();
	return status;
}

static void close_latest(struct viewing *viewing)
{
	recording_free(&viewing->recording);
	viewing->recording = (struct recording){ 0 };
	close_input(&viewing->stream);
}

static void release(struct viewing *viewing)
{
	close_latest(viewing);
	for (size_t i = 0; i < viewing->names.count; i++)
		free(viewing->names.items[i]);
	array_free(&viewing->names);
	free(viewing->unit);
	filter_options_free(&viewing->settings.filter);
}

/* Inputs are opened one at a time, but a mistake in the last should not wait for the others. */
static int check_paths(const struct viewing *viewing)
{
	struct stat in, out;
	bool to_file = !fstat(viewing->output.fd, &out) && S_ISREG(out.st_mode);
	int piped = 0;

	for (int i = 0; i < viewing->count; i++) {
		const char *path = viewing->paths ? viewing->paths[i] : NULL;
		bool is_stdin = path && !strcmp(path, "-");
		int fd = is_stdin ? STDIN_FILENO : viewing->stream.fd;

		if (is_stdin && piped++)
			return msg_error(
				"standard input can be read only once, but '-' is given twice");
		if (path && !is_stdin ? stat(path, &in) : fstat(fd, &in))
			return msg_errno("cannot open '%s'", path ?: "-");
		if (to_file && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			return msg_error(
				"the output would overwrite the input, %s%s%s; give -o another name",
				i ? "'" : "", i ? path : viewing->stream.name, i ? "'" : "");
	}
	return 0;
}

int viewing_open_all(struct viewing *viewing, char *const *paths, int count,
		     const char *output_path)
{
	*viewing = (struct viewing){ .paths = count ? paths : NULL, .count = MAX(count, 1) };
	if (!open_next(viewing) && !output_open(&viewing->output, output_path)) {
		if (!check_paths(viewing))
			return 0;
		output_abandon(&viewing->output);
	}
	release(viewing);
	return -1;
}

int viewing_open(struct viewing *viewing, const struct command *command,
		 const struct arguments *arguments, const char *output_path)
{
	if (arguments->count > 1)
		command_misuse(command, "%s reads one file, and '%s' is a second", command->name,
			       arguments->operands[1]);
	return viewing_open_all(viewing, arguments->operands, arguments->count, output_path);
}

static int replay(struct viewing *viewing, struct sink *sink)
{
	struct import *import = &viewing->import;
	int status;

	if (import->importer)
		status = import_replay(import, &viewing->recording, &viewing->stream, sink);
	else
		status = recording_replay(&viewing->recording, &viewing->stream, sink);
	viewing->annotated |= import->annotated;
	progress_clear();
	return status;
}

int viewing_replay(struct viewing *viewing, struct sink *sink)
{
	int status = 0;

	if (viewing->replayed) {
		viewing_remark(viewing);
		close_latest(viewing);
		status = open_next(viewing);
	}
	sink = filter_sink_new(sink, &viewing->settings.filter);
	import_configure(&viewing->import, &viewing->settings.import);
	if (import_is_folded(&viewing->import))
		viewing->import.lending = profile_sink_borrow(sink, &viewing->import.loan);
	sink = input_watch(viewing, sink);
	status = status ?: replay(viewing, sink);
	viewing->replayed++;
	sink->destroy(sink);
	return status;
}

int viewing_merge(struct viewing *viewing, struct profile *profile)
{
	int status = 0;

	viewing->settings.filter.clip = true;
	while (!status && viewing_more(viewing))
		status = viewing_replay(viewing, profile_sink_new(profile));
	profile_finish(profile);
	return status;
}

void viewing_remark(const struct viewing *viewing)
{
	const struct run *run = &viewing->recording.run;

	if (viewing->count > 1 && losses_total(run))
		msg_status("in %s:", viewing->stream.name);
	losses_report(run);
	if (viewing->recording.calls || viewing->recording.samples)
		return;
	msg_status("%s holds no %s", viewing->stream.name, run->unit ? "samples" : "calls");
	if (!viewing->import.importer && !run->unit && !run->incomplete && !losses_total(run))
		msg_hint(
			"no traced task called a hooked function; 'ktrail record -a' traces everyone");
}

int viewing_close(struct viewing *viewing, int status)
{
	if (status < 0)
		output_abandon(&viewing->output);
	else
		status = output_close(&viewing->output);
	release(viewing);
	return status < 0 ? -1 : 0;
}
