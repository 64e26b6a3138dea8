// SPDX-License-Identifier: GPL-2.0
/* What the commands that read a file share. */
#include "commands/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "recording/writer.h"
#include "views/losses.h"

static int set_weight(void *field, const char *option, const char *value)
{
	static const char *const names[WEIGHTS + 1] = {
		[WEIGHT_WALL] = "wall",
		[WEIGHT_CALLS] = "calls",
	};
	int choice = option_choose(option, value, names);

	if (choice < 0)
		return -1;
	*(enum weight *)field = choice;
	return 0;
}

const struct option_spec output_options[] = {
	{ "output", 'o', "FILE", "write to FILE, not to standard output", option_string, 0 },
	{ 0 },
};

const struct option_spec weight_options[] = {
	{ "weight", 0, "KIND",
	  "what a stack weighs: wall, the time inside hooked calls (the default), or calls",
	  set_weight, 0 },
	{ 0 },
};

static void use_stdin(struct stream *stream)
{
	*stream = (struct stream){ .fd = STDIN_FILENO, .name = xstrdup("standard input") };
}

static int use_file(struct stream *stream, const char *path)
{
	*stream = (struct stream){ .name = xasprintf("'%s'", path) };
	stream->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	return stream->fd < 0 ? msg_errno("cannot open %s", stream->name) : 0;
}

static void close_input(struct stream *stream)
{
	if (stream->fd > STDIN_FILENO)
		close(stream->fd);
	free((char *)stream->name);
	stream_free(stream);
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

static int open_input(struct stream *stream, const char *path)
{
	if (!path)
		return use_default(stream);
	if (strcmp(path, "-"))
		return use_file(stream, path);
	use_stdin(stream);
	return isatty(STDIN_FILENO) ? msg_error("standard input is a terminal, not a recording") :
				      0;
}

static int check_content(struct stream *stream)
{
	if (recording_recognize(stream))
		return 0;
	if (stream->failed)
		return -1;
	msg_error(stream_peek(stream, 1) ? "%s is not a ktrail recording" : "%s is empty",
		  stream->name);
	msg_hint("'ktrail record' makes a recording");
	return -1;
}

static int open_output(struct viewing *viewing, const char *path)
{
	struct stat in, out;

	if (output_open(&viewing->output, path))
		return -1;
	if (fstat(viewing->stream.fd, &in) || fstat(viewing->output.fd, &out) ||
	    !S_ISREG(in.st_mode) || in.st_dev != out.st_dev || in.st_ino != out.st_ino)
		return 0;
	output_abandon(&viewing->output);
	return msg_error("the output would overwrite the input, %s; give -o another name",
			 viewing->stream.name);
}

int viewing_open(struct viewing *viewing, const struct command *command,
		 const struct arguments *arguments, const char *output_path)
{
	*viewing = (struct viewing){ 0 };
	if (arguments->count > 1)
		command_misuse(command, "%s reads one file, and '%s' is a second", command->name,
			       arguments->operands[1]);
	if (!open_input(&viewing->stream, arguments->count ? arguments->operands[0] : NULL) &&
	    !check_content(&viewing->stream) && !open_output(viewing, output_path))
		return 0;
	close_input(&viewing->stream);
	return -1;
}

int viewing_replay(struct viewing *viewing, struct sink *sink)
{
	int status = recording_replay(&viewing->recording, &viewing->stream, sink);

	sink->destroy(sink);
	return status;
}

int viewing_merge(struct viewing *viewing, struct profile *profile)
{
	int status = viewing_replay(viewing, profile_sink_new(profile));

	profile_finish(profile);
	return status;
}

void viewing_remark(const struct viewing *viewing)
{
	const struct run *run = &viewing->recording.run;

	losses_report(run);
	if (viewing->recording.calls)
		return;
	msg_status("%s holds no calls", viewing->stream.name);
	if (!run->incomplete && !losses_total(run))
		msg_hint(
			"no traced task called a hooked function; 'ktrail record -a' traces everyone");
}

int viewing_close(struct viewing *viewing, int status)
{
	if (status < 0)
		output_abandon(&viewing->output);
	else
		status = output_close(&viewing->output);
	recording_free(&viewing->recording);
	close_input(&viewing->stream);
	return status < 0 ? -1 : 0;
}
