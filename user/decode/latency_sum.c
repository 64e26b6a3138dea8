// SPDX-License-Identifier: GPL-2.0
/* Turns the growth of a cell in the module's latency table into an event. */
#include "decode/latency_sum.h"

#include "base/alloc.h"

static void read_part(struct id_resolver *ids, const struct ktrail_key_part *part, uint32_t func,
		      char comm[KTRAIL_COMM_LEN])
{
	if (part->kind == KTRAIL_KEY_COMM)
		memcpy(comm, part->bytes, MIN(part->size, KTRAIL_COMM_LEN - 1));
	else if (part->kind == KTRAIL_KEY_ENTRY_VALUES || part->kind == KTRAIL_KEY_RETURN_VALUES)
		id_resolver_interpret(ids, func, part->kind == KTRAIL_KEY_RETURN_VALUES,
				      part->bytes, part->size);
}

static uint32_t name_span(struct id_resolver *ids, uint32_t from)
{
	char *name = xasprintf("%s..%s", catalog_label(ids->catalog, from), ids->span_end);
	uint32_t func = catalog_add_func(ids->catalog, &(struct func){ name, "" });

	free(name);
	return func;
}

int latency_sum_event(struct id_resolver *ids, const struct cell_delta *delta, struct event *event)
{
	const struct ktrail_cell *cell = delta->cell;
	const struct ktrail_key *key = &cell->key;
	const struct ktrail_key_part *part = NULL;
	struct latency_sum *latency_sum = id_resolver_scratch(ids, sizeof(*latency_sum));
	char comm[KTRAIL_COMM_LEN] = "";

	*latency_sum = (struct latency_sum){ delta->count, delta->total, cell->min, cell->max };
	*event = (struct event){ .cpu = delta->cpu,
				 .kind = EVENT_LATENCY_SUM,
				 .latency_sum = latency_sum };
	if (key->flags & KTRAIL_KEY_OVERFLOW)
		return 0;
	event->func = id_resolver_func(ids, key->label);
	if (!event->func || (key->stack && !(event->stack = id_resolver_stack(ids, key->stack))))
		return -1;
	while ((part = key_next_part(key, cell_key_size(cell), part)))
		read_part(ids, part, event->func, comm);
	if (ids->span_end)
		event->func = name_span(ids, event->func);
	latency_sum->values = *id_resolver_take_values(ids);
	event->task = catalog_add_task(
		ids->catalog, &(struct task){ .key = key->pid, .pid = key->pid, .comm = comm });
	return 0;
}
