// SPDX-License-Identifier: GPL-2.0
/* Sends long text on a terminal through $PAGER, or less. */
#include "base/pager.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/array.h"
#include "base/message.h"

#define SHELL_SYNTAX "|&;<>()$`\\\"'*?[#~="

/* There is one stdout, so there is one pager. */
static pid_t pager;
static int pager_input = -1;
static int terminal_stderr = -1;

static const char *pager_command(void)
{
	return getenv("PAGER") ?: "less -FRX";
}

void pager_use(struct output *output)
{
	const char *command = pager_command();

	output->paged = output->terminal && !output->owned && command[strspn(command, " \t")] &&
			strcmp(command, "cat");
}

/* A plain command is started without the shell, so that its absence is known. Returns an errno. */
static int spawn(const char *command, int input)
{
	char *copy = xstrdup(command), *rest = copy, *word;
	posix_spawn_file_actions_t actions;
	ARRAY(char *) argv = { 0 };
	int error;

	if (strpbrk(command, SHELL_SYNTAX)) {
		array_push(&argv, "/bin/sh");
		array_push(&argv, "-c");
		array_push(&argv, copy);
	} else {
		while ((word = strsep(&rest, " \t")))
			if (*word)
				array_push(&argv, word);
	}
	array_push(&argv, NULL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	error = posix_spawnp(&pager, argv.items[0] ?: "", &actions, NULL, argv.items, environ);
	posix_spawn_file_actions_destroy(&actions);
	array_free(&argv);
	free(copy);
	return error;
}

/* The shell's prompt must not come back while the pager has the terminal. */
static void wait_for_pager(void)
{
	if (!pager)
		return;
	close(pager_input);
	if (terminal_stderr >= 0) {
		dup2(terminal_stderr, STDERR_FILENO);
		close(terminal_stderr);
		terminal_stderr = -1;
	}
	waitpid(pager, NULL, 0);
	pager = 0;
}

static void on_signal(int number)
{
	wait_for_pager();
	signal(number, SIG_DFL);
	raise(number);
}

void pager_start(struct output *output)
{
	int ends[2], error;

	if (pager)
		return;
	output->paged = false;
	if (pipe2(ends, O_CLOEXEC))
		return;
	setenv("LESS", "FRX", 0);
	error = spawn(pager_command(), ends[0]);
	close(ends[0]);
	if (error) {
		if (getenv("PAGER"))
			msg_warning("cannot start the pager '%s': %s", pager_command(),
				    strerror(error));
		close(ends[1]);
		pager = 0;
		return;
	}
	output->paged = true;
	output->fd = pager_input = ends[1];
	if (isatty(STDERR_FILENO)) {
		terminal_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		dup2(pager_input, STDERR_FILENO);
	}
	atexit(wait_for_pager);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGINT, on_signal);
}

void pager_finish(struct output *output)
{
	wait_for_pager();
	output->fd = STDOUT_FILENO;
	output->paged = false;
}
