// SPDX-License-Identifier: GPL-2.0
/* Gives names to the user stacks that the module takes. */
#include "decode/user_stacks.h"

#include "base/alloc.h"

/* A copy is rounded out to whole pages, of whatever size. */
#define COPY_LIMIT (KTRAIL_MAX_USER_BYTES + (64 << 10))

/* Calls and waits that turn out unwanted never claim their copies, which go after this many more. */
#define GENERATION (1 << 18)

void user_stacks_release(struct user_stacks *stacks)
{
	if (stacks->symbols)
		symbols_close(stacks->symbols);
	map_free(&stacks->copies[0]);
	map_free(&stacks->copies[1]);
	map_free(&stacks->joined);
}

static uint8_t *bytes_of(const struct ring_stack_copy *copy)
{
	return copy->memory + COPY_LIMIT - (copy->record.end - copy->record.sp);
}

static void unwind(struct user_stacks *stacks, const struct ring_stack_copy *copy)
{
	const struct user_stack user = {
		.registers = &copy->registers,
		.bytes = bytes_of(copy),
		.size = copy->record.end - copy->record.sp,
	};
	uint32_t id = !stacks->symbols || stacks->no_unwinding ?
			      0 :
			      symbols_stack(stacks->symbols, copy->record.pid,
					    copy->time + stacks->log_offset, 0, &user, 1);

	if (stacks->copies[0].count == GENERATION) {
		map_free(&stacks->copies[1]);
		stacks->copies[1] = stacks->copies[0];
		stacks->copies[0] = (struct map){ 0 };
	}
	if (id)
		map_set(&stacks->copies[0], copy->record.id, id);
}

bool user_stacks_begin_copy(struct user_stacks *stacks, struct ring_stack_copy *copy,
			    const struct ktrail_copy_record *record, uint64_t time)
{
	const uint64_t size = record->end - record->sp;
	size_t next = 0;

	if (size > COPY_LIMIT || record->fresh > size ||
	    KTRAIL_HEAD_SIZE(record->record.head) !=
		    sizeof(*record) + __builtin_popcount(record->known) * sizeof(uint64_t))
		return false;
	*copy = (struct ring_stack_copy){
		.record = *record,
		.time = time,
		.missing = record->fresh,
		.memory = copy->memory ?: xcalloc(1, COPY_LIMIT),
	};
	for (unsigned int number = 0; number < REGISTERS; number++)
		if ((uint64_t)record->known >> number & 1)
			registers_set(&copy->registers, number, record->registers[next++]);
	registers_set(&copy->registers, REG_IP, record->ip);
	registers_set(&copy->registers, REG_SP, record->sp);
	if (!copy->missing)
		unwind(stacks, copy);
	return true;
}

bool user_stacks_add_bytes(struct user_stacks *stacks, struct ring_stack_copy *copy,
			   const struct ktrail_record *record)
{
	const uint32_t size = KTRAIL_HEAD_SIZE(record->head) - sizeof(*record);

	if (!size || size > copy->missing)
		return false;
	memcpy(bytes_of(copy) + copy->record.fresh - copy->missing, record + 1, size);
	copy->missing -= size;
	if (!copy->missing)
		unwind(stacks, copy);
	return true;
}

static uint32_t claim(struct user_stacks *stacks, uint32_t copy)
{
	for (size_t i = 0; i < ARRAY_SIZE(stacks->copies); i++) {
		uint32_t id = map_get(&stacks->copies[i], copy);

		if (id) {
			map_remove(&stacks->copies[i], copy);
			return id;
		}
	}
	symbols_count(stacks->symbols, true, 1);
	return catalog_add_stack(stacks->catalog, &(struct stack){ .cut = true });
}

uint32_t user_stacks_name(struct user_stacks *stacks, const void *stack, size_t size, uint32_t pid,
			  uint64_t time, uint64_t count)
{
	const struct ktrail_user_stack *taken = stack;
	uint64_t addresses[KTRAIL_MAX_USER_FRAMES];
	struct user_stack user = { .addresses = addresses };

	if (!stacks->symbols || size < sizeof(*taken))
		return 0;
	if (taken->copy)
		return claim(stacks, taken->copy);
	user.count = MIN((size - sizeof(*taken)) / sizeof(*addresses), ARRAY_SIZE(addresses));
	user.cut = taken->flags & KTRAIL_USER_STACK_CUT;
	memcpy(addresses, taken + 1, user.count * sizeof(*addresses));
	return symbols_stack(stacks->symbols, pid, time + stacks->log_offset, 0, &user, count);
}

uint32_t user_stacks_join(struct user_stacks *stacks, uint32_t kernel, uint32_t user)
{
	const uint64_t key = (uint64_t)kernel << 32 | user;
	uint32_t id = kernel && user ? map_get(&stacks->joined, key) : kernel | user;
	const struct stack *inner, *outer;
	struct frame *frames;

	if (id || !user)
		return id;
	inner = catalog_stack(stacks->catalog, kernel);
	outer = catalog_stack(stacks->catalog, user);
	frames = xcalloc(inner->count + outer->count + 1, sizeof(*frames));
	memcpy(frames, inner->frames, inner->count * sizeof(*frames));
	memcpy(frames + inner->count, outer->frames, outer->count * sizeof(*frames));
	id = catalog_add_stack(stacks->catalog,
			       &(struct stack){ frames, inner->count + outer->count,
						inner->cut || outer->cut });
	map_set(&stacks->joined, key, id);
	free(frames);
	return id;
}
