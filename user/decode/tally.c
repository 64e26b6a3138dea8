// SPDX-License-Identifier: GPL-2.0
/* Turns what a table of durations has gained into events. */
#include "decode/tally.h"

static void read_part(struct names *names, const struct ktrail_key_part *part, uint32_t func,
		      char comm[KTRAIL_COMM_LEN])
{
	if (part->kind == KTRAIL_KEY_COMM)
		memcpy(comm, part->bytes, MIN(part->size, KTRAIL_COMM_LEN - 1));
	else if (part->kind == KTRAIL_KEY_ENTRY_VALUES || part->kind == KTRAIL_KEY_RETURN_VALUES)
		names_interpret(names, func, part->kind == KTRAIL_KEY_RETURN_VALUES, part->bytes,
				part->size);
}

int tally_event(struct names *names, const struct gain *gain, struct event *event)
{
	const struct ktrail_cell *cell = gain->cell;
	const struct ktrail_key *key = &cell->key;
	const struct ktrail_key_part *part = NULL;
	struct tally *tally = names_scratch(names, sizeof(*tally));
	char comm[KTRAIL_COMM_LEN] = "";

	*tally = (struct tally){ gain->count, gain->total, cell->min, cell->max };
	*event = (struct event){ .cpu = gain->cpu, .kind = EVENT_TALLY, .tally = tally };
	if (key->flags & KTRAIL_KEY_OVERFLOW)
		return 0;
	event->func = names_func(names, key->label);
	if (!event->func || (key->stack && !(event->stack = names_stack(names, key->stack))))
		return -1;
	while ((part = key_next_part(key, cell_key_size(cell), part)))
		read_part(names, part, event->func, comm);
	tally->values = *names_take_values(names);
	event->task = catalog_add_task(
		names->catalog, &(struct task){ .key = key->pid, .pid = key->pid, .comm = comm });
	return 0;
}
