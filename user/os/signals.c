// SPDX-License-Identifier: GPL-2.0
/* Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, and failed writes into errors. */
#include "os/signals.h"

#include <signal.h>

#include "base/macros.h"
#include "base/output.h"

static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGCHLD };
static struct sigaction inherited[ARRAY_SIZE(numbers)];
static volatile sig_atomic_t caught, from_keyboard, keystrokes;

static void on_stop(int number, siginfo_t *info, void *context UNUSED)
{
	const bool typed = number == SIGINT && info->si_code == SI_KERNEL;

	keystrokes += typed;
	if (!caught) {
		from_keyboard = typed;
		caught = number;
	}
	output_hurry();
}

void signals_catch(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction action = { .sa_sigaction = on_stop, .sa_flags = SA_SIGINFO };
		int number = numbers[i];

		sigaction(number, NULL, &inherited[i]);
		/* An ignored SIGHUP is nohup's doing. An ignored SIGCHLD would hide exit statuses. */
		if (number == SIGPIPE || number == SIGXFSZ ||
		    (number == SIGHUP && inherited[i].sa_handler == SIG_IGN))
			action = (struct sigaction){ .sa_handler = SIG_IGN };
		else if (number == SIGCHLD)
			action = (struct sigaction){ .sa_handler = SIG_DFL };
		sigaction(number, &action, NULL);
	}
}

void signals_restore(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaction(numbers[i], &inherited[i], NULL);
}

int signals_caught(void)
{
	return caught;
}

int signals_typed(void)
{
	return keystrokes;
}

bool signals_from_keyboard(void)
{
	return from_keyboard;
}
