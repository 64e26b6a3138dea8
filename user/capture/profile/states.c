// SPDX-License-Identifier: GPL-2.0
/* The states of threads, as --state names them. */
#include "capture/profile/states.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/message.h"
#include "ktrail.h"

#define TASK_NOLOAD 0x400

static const struct thread_state all[] = {
	{ "running", "R", "0", STATE_RUNNING },
	{ "sleeping", "S", "1", STATE_SLEEPING },
	{ "interruptible", "S", "1", STATE_SLEEPING },
	{ "uninterruptible", "D", "2", STATE_UNINTERRUPTIBLE },
	{ "stopped", "T", "4", STATE_STOPPED },
	{ "traced", "t", "8", STATE_TRACED },
	{ "parked", "P", "64", STATE_PARKED },
	{ "idle", "I", "1026", STATE_IDLE },
	{ "zombie", "Z", "32", STATE_ZOMBIE },
};

const struct thread_state *state_of_letter(char letter)
{
	size_t i = 0;

	/* What is left is X, for a thread that is dead. */
	while (i + 1 < ARRAY_SIZE(all) && *all[i].letter != letter)
		i++;
	return &all[i];
}

uint32_t states_for_module(uint32_t states)
{
	return (states & ~(uint32_t)(STATE_IDLE | STATE_RUNNING)) |
	       (states & STATE_IDLE ? TASK_NOLOAD : 0) |
	       (states & STATE_RUNNING ? KTRAIL_STATE_RUNNABLE : 0);
}

void states_describe(uint32_t states, struct buffer *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (!(states & all[i].bit))
			continue;
		states &= ~all[i].bit;
		buffer_printf(text, "%s%s", all[i].name, states ? " or " : "");
	}
}

static uint32_t find_state(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		if (!strcmp(word, all[i].name) || !strcmp(word, all[i].letter) ||
		    !strcmp(word, all[i].number))
			return all[i].bit;
	return 0;
}

int states_parse(void *states, const char *option, const char *value)
{
	char *copy = xstrdup(value), *rest = copy, *word;

	while ((word = strsep(&rest, ",")) && find_state(word))
		*(uint32_t *)states |= find_state(word);
	if (word) {
		msg_error("%s: '%s' is not a state", option, word);
		msg_hint(
			"give running (R, 0), sleeping (S, 1), uninterruptible (D, 2), stopped (T, 4), traced, parked, idle or zombie");
	}
	free(copy);
	return word ? -1 : 0;
}
