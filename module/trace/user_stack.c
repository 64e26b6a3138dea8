// SPDX-License-Identifier: GPL-2.0
/* User stacks. Nothing here can bring a page in, so what is absent is left out. */
#include <linux/vmalloc.h>

#include "arch.h"
#include "core/nofault.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/session.h"
#include "trace/user_stack.h"

#define BYTES_PER_RECORD 960
#define LARGEST_FRAME 1024 /* that is searched for a return address */

struct position {
	unsigned long ip, sp, fp;
};

static bool peek(void *to, unsigned long from, size_t size)
{
	return from < TASK_SIZE_MAX && kt_read_nofault(to, from, size, true);
}

/* Another tracer's return probe leaves the address of the kernel's trampoline, a page's first. */
unsigned long kt_user_real_return(unsigned long slot, unsigned long word)
{
	const struct return_instance *instance;

	word = kt_arch_user_address(word);
	if (likely(!word || !PAGE_ALIGNED(word)))
		return word;
	kt_for_each_return_probe(instance) {
		if (KT_ARCH_PUSHED ? instance->stack == slot : instance->stack >= slot)
			return instance->orig_ret_vaddr;
	}
	return word;
}

static unsigned long return_at(unsigned long slot)
{
	unsigned long word;

	return peek(&word, slot, sizeof(word)) ? kt_user_real_return(slot, word) : 0;
}

/* The outermost frame record below @sp, or 0. */
static unsigned long last_record_below(unsigned long sp)
{
	unsigned long fp = frame_pointer(task_pt_regs(current)), last = 0;
	unsigned int left = KTRAIL_MAX_USER_FRAMES;

	for (; fp > last && fp < sp; left--) {
		last = fp;
		if (!left || !peek(&fp, fp, sizeof(fp)))
			return 0;
	}
	return last;
}

/*
 * A pushed address is at @sp. One that came in a register is saved before the function calls
 * another: in its frame record or, if it has none, somewhere above its callee's.
 */
bool kt_user_lacks_return(unsigned long sp, u32 ret)
{
	const unsigned long *link = kt_arch_user_link_register(task_pt_regs(current));
	const unsigned long end = sp + KT_ARCH_PUSHED;
	unsigned long slot, word;

	if (!current->mm || (link && (u32)kt_user_real_return(sp, *link) == ret))
		return false;
	slot = KT_ARCH_PUSHED ? sp : last_record_below(sp) + sizeof(long);
	if (end - slot > LARGEST_FRAME)
		return false;
	for (; slot < end; slot += sizeof(long)) {
		if (!peek(&word, slot, sizeof(word)) || (u32)kt_user_real_return(slot, word) == ret)
			return false;
	}
	return true;
}

static bool locate(struct position *at, enum kt_user_moment moment)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (!current->mm || current->flags & (PF_KTHREAD | PF_IO_WORKER) ||
	    !kt_arch_user_is_native(regs))
		return false;
	*at = (struct position){ instruction_pointer(regs), user_stack_pointer(regs),
				 frame_pointer(regs) };
	if (moment == KT_USER_ENTERING) {
		const unsigned long *link = kt_arch_user_link_register(regs);

		at->ip = link ? kt_user_real_return(at->sp, *link) : return_at(at->sp);
		if (!at->ip)
			return false;
		at->sp += KT_ARCH_PUSHED;
	}
	/* Into the call instruction, since what follows it may be another function or line. */
	at->ip -= moment != KT_USER_ANYWHERE;
	return at->sp;
}

/* The pages that a walk has asked about end at @checked. */
static bool is_memory(unsigned long address, unsigned long *checked)
{
	if (address < *checked)
		return true;
	*checked = PAGE_ALIGN(address + 1);
	return kt_arch_is_user_memory(address);
}

/* Much cheaper than a copy. Page faults are off, and each record lies above the last. */
static bool read_record(unsigned long fp, unsigned long *frame, unsigned long *checked)
{
	const unsigned long __user *record = (const unsigned long __user *)fp;

	return fp < TASK_SIZE_MAX - 2 * sizeof(long) && is_memory(fp, checked) &&
	       is_memory(fp + sizeof(long), checked) && !__get_user(frame[0], record) &&
	       !__get_user(frame[1], record + 1);
}

static u32 walk(const struct position *at, struct ktrail_user_stack *out)
{
	unsigned long fp = at->fp, floor = at->sp, checked = 0, frame[2];
	u32 count = 1;

	out->frames[0] = at->ip;
	pagefault_disable();
	for (; fp >= floor && IS_ALIGNED(fp, sizeof(long));
	     floor = fp + sizeof(frame), fp = frame[0]) {
		if (count == KTRAIL_MAX_USER_FRAMES || !read_record(fp, frame, &checked)) {
			out->flags |= KTRAIL_USER_STACK_CUT;
			break;
		}
		if (!frame[1])
			break;
		out->frames[count++] = kt_user_real_return(fp + sizeof(long), frame[1]);
	}
	pagefault_enable();
	return sizeof(*out) + count * sizeof(*out->frames);
}

/* Copies from @sp up to the returned end. Pages that were never touched are zeros. */
static unsigned long take_bytes(u8 *buffer, unsigned long sp, u32 user_bytes)
{
	const unsigned long first_frame = current->mm->start_stack;
	const unsigned long thread = kt_arch_user_thread_pointer();
	unsigned long at, next, end = sp, limit = PAGE_ALIGN(sp + user_bytes);

	if (first_frame >= sp && first_frame < limit)
		limit = ALIGN(first_frame + 1, sizeof(long));
	/* A thread's own data is at the top of its stack, and above that is some other mapping. */
	if (thread > sp && thread < limit)
		limit = ALIGN(thread, sizeof(long));
	for (at = sp; at < limit; at = next) {
		next = min(limit, PAGE_ALIGN(at + 1));
		if (peek(buffer + (at - sp), at, next - at))
			end = next;
		else
			memset(buffer + (at - sp), 0, next - at);
	}
	return end;
}

static unsigned long *word_in(u8 *copy, unsigned long sp, unsigned long end, unsigned long at)
{
	return at >= sp && at < end && end - at >= sizeof(long) ? (void *)copy + (at - sp) : NULL;
}

/* Undoes other tracers' return probes in a copy of the stack from @sp to @end. */
static void repair(u8 *copy, unsigned long sp, unsigned long end, unsigned long fp)
{
	const struct return_instance *instance;
	unsigned long *word;

	kt_for_each_return_probe(instance) {
		if (KT_ARCH_PUSHED) {
			word = word_in(copy, sp, end, instance->stack);
			if (word)
				*word = kt_user_real_return(instance->stack, *word);
			continue;
		}
		/* The address is in one of the frame records below the call's stack pointer. */
		while (fp >= sp && fp < instance->stack &&
		       (word = word_in(copy, sp, end, fp + sizeof(long)))) {
			*word = kt_user_real_return(fp + sizeof(long), *word);
			fp = word[-1] > fp ? word[-1] : 0;
		}
	}
}

/* Outer frames seldom change from one copy to the next. */
static u32 count_fresh(const struct kt_copies *copies, const u8 *buffer, unsigned long sp,
		       unsigned long end)
{
	const unsigned long floor = end == copies->last_end ? max(sp, copies->last_sp) : end;
	const u64 *now = (const void *)buffer + (end - sp);
	const u64 *before = (const void *)copies->last + (end - copies->last_sp);

	while (end > floor && *--now == *--before)
		end -= sizeof(u64);
	return end - sp;
}

static bool write_bytes(struct kt_ring *ring, const u8 *bytes, u32 left)
{
	while (left) {
		const u32 size = min_t(u32, left, BYTES_PER_RECORD);
		struct ktrail_record *record =
			kt_ring_begin(ring, KTRAIL_KIND_BYTES, sizeof(*record) + size);

		if (!record)
			return false;
		unsafe_memcpy(record + 1, bytes, size, "the bytes follow");
		kt_ring_commit(ring, sizeof(*record) + size);
		bytes += size;
		left -= size;
	}
	return true;
}

/* Returns the copy's id, or 0. It leaves a quarter of the ring to what needs it more. */
static u32 copy(struct kt_ring *ring, const struct position *at)
{
	const u32 size = sizeof(struct ktrail_copy_record) + KT_ARCH_USER_REGISTERS * sizeof(u64);
	const unsigned int link = KT_ARCH_USER_REGISTERS - 1;
	const unsigned long sp = ALIGN_DOWN(at->sp, sizeof(u64));
	struct kt_session *session = ring->session;
	struct kt_copies *copies = &ring->copies;
	u8 *buffer = copies->memory +
		     (copies->last == copies->memory) * kt_copy_size(session->user_bytes);
	u64 registers[KT_ARCH_USER_REGISTERS];
	struct ktrail_copy_record *record;
	unsigned long end;
	u32 id, fresh;

	if (!ring->page || sp >= TASK_SIZE_MAX)
		return 0;
	end = take_bytes(buffer, sp, session->user_bytes);
	repair(buffer, sp, end, at->fp);
	fresh = count_fresh(copies, buffer, sp, end);
	if (!kt_ring_has_room(ring, size + fresh + fresh / 2 + session->ring_size / 4))
		return 0;
	record = kt_ring_begin(ring, KTRAIL_KIND_COPY, size);
	if (!record)
		return 0;
	id = atomic_inc_return(&session->copies) ?: atomic_inc_return(&session->copies);
	*record = (struct ktrail_copy_record){
		.record = record->record,
		.id = id,
		.pid = kt_session_id_of(session, current, PIDTYPE_TGID),
		.fresh = fresh,
		.known = kt_arch_user_registers(task_pt_regs(current), registers),
		.ip = at->ip,
		.sp = sp,
		.end = end,
	};
	if (!KT_ARCH_PUSHED)
		registers[link] = kt_user_real_return(sp, registers[link]);
	memcpy(record->registers, registers, sizeof(registers));
	kt_ring_commit(ring, size);
	copies->last = buffer;
	copies->last_sp = sp;
	copies->last_end = write_bytes(ring, buffer, fresh) ? end : 0;
	return copies->last_end ? id : 0;
}

u32 kt_user_stack(struct kt_ring *ring, const struct kt_rule *rule, enum kt_user_moment moment,
		  struct ktrail_user_stack *out)
{
	struct position at;

	if (!rule->user_stacks || !locate(&at, moment))
		return 0;
	out->copy = out->flags = 0;
	if (rule->user_stacks == KTRAIL_USER_STACKS_BYTES) {
		out->copy = copy(ring, &at);
		if (out->copy)
			return sizeof(*out);
		out->flags = KTRAIL_USER_STACK_CUT;
	}
	return walk(&at, out);
}
