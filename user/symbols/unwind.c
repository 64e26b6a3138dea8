// SPDX-License-Identifier: GPL-2.0
/* Unwinds a user stack into its frames. */
#include "symbols/unwind.h"

#include "elf/symtab.h"

#define MAX_STEPS 4096
#define PROLOGUE_SIZE 64
#define SEARCH_SIZE 4096
#define PYTHON_PREFIX "py::"

static struct step look_up(struct unwinder *unwinder, uint64_t address, bool returns)
{
	struct step step = { returns ? arch_code_address(address) : address, returns };
	struct images *images = tracker_lock(unwinder->tracker);
	struct mapped_location location =
		image_locate(unwinder->image, step.address - returns, unwinder->time);

	tracker_unlock(unwinder->tracker);
	step.mapped = location.mapped;
	if (location.binary)
		step.info = address_info_at(unwinder->infos, location.binary, location.offset);
	if (step.info && step.info->loaded)
		return step;
	tracker_lock(unwinder->tracker);
	if (image_find_generated(images, unwinder->image, step.address - returns, &step.generated))
		step.mapped = true;
	else
		step.generated.name = NULL;
	tracker_unlock(unwinder->tracker);
	return step;
}

/* Adds a caller, unless its address is no code at all. */
static bool add_step(struct unwinder *unwinder, uint64_t address, bool returns)
{
	struct step step = look_up(unwinder, address, returns);

	if (step.mapped)
		array_push(&unwinder->steps, step);
	return step.mapped;
}

/* Whether an address follows a call. @callee is where that leads, if the instruction says. */
static bool follows_call(struct unwinder *unwinder, uint64_t address, uint64_t *callee)
{
	struct step step = look_up(unwinder, address, true);
	const struct address_info *info = step.info;
	const uint8_t *code = NULL;
	int64_t distance;

	if (info && info->loaded && binary_load(info->binary))
		code = binary_bytes(info->binary, info->address + 1 - ARCH_CALL_SIZE,
				    ARCH_CALL_SIZE);
	if (!code || !arch_ends_in_call(code, &distance))
		return false;
	*callee = distance ? step.address + distance : 0;
	return true;
}

static void return_through(struct unwinder *unwinder, uint64_t slot)
{
	uint64_t address = 0;

	stack_copy_read(&unwinder->copy, slot, &address);
	registers_return(&unwinder->registers, address);
	registers_set(&unwinder->registers, REG_SP, slot + WORD_SIZE);
}

static bool try_slot(struct unwinder *unwinder, uint64_t slot)
{
	uint64_t address, callee;

	if (!stack_copy_read(&unwinder->copy, slot, &address) ||
	    !follows_call(unwinder, address, &callee))
		return false;
	return_through(unwinder, slot);
	return true;
}

static bool try_frame_pointer(struct unwinder *unwinder)
{
	struct registers *registers = &unwinder->registers;
	uint64_t frame = registers->value[REG_FP], next, address;

	if (!registers_have(registers, REG_FP) || frame < registers->value[REG_SP] ||
	    !stack_copy_read(&unwinder->copy, frame, &next) ||
	    !stack_copy_read(&unwinder->copy, frame + WORD_SIZE, &address) ||
	    !look_up(unwinder, address, true).mapped)
		return false;
	registers->known = 0;
	registers_set(registers, REG_FP, next);
	return_through(unwinder, frame + WORD_SIZE);
	/* There the record can be anywhere in the frame, so this is only a lower bound. */
	if (ARCH_LINKS)
		registers_forget(registers, REG_SP);
	return true;
}

/*
 * CPython's trampoline takes one word of stack, calls the interpreter and returns. The word is
 * padding, or in some builds the frame pointer. At either end it is not there.
 */
static bool leave_python(struct unwinder *unwinder, const struct step *step)
{
	struct registers *registers = &unwinder->registers;
	uint64_t sp = registers->value[REG_SP];
	bool bare = !step->returns && (step->address == step->generated.range.start ||
				       step->address == step->generated.range.end - 1);

	if (registers_have(registers, REG_FP) && registers->value[REG_FP] == sp && !bare)
		return try_frame_pointer(unwinder);
	return (!bare && try_slot(unwinder, sp + WORD_SIZE)) || try_slot(unwinder, sp);
}

static uint64_t function_start(const struct step *step)
{
	return step->address - step->returns - (step->info->address - step->info->function);
}

/* In a function with a frame, the word on top may be the return address of some earlier call. */
static bool may_have_no_frame(struct unwinder *unwinder, const struct step *step)
{
	uint64_t address, callee;

	if (!step->info->function || step->address == function_start(step))
		return true;
	return stack_copy_read(&unwinder->copy, unwinder->registers.value[REG_SP], &address) &&
	       follows_call(unwinder, address, &callee) && callee == function_start(step);
}

/* The link register is stale once the function has made a call, and spare once it has a record. */
static bool try_link_register(struct unwinder *unwinder, const struct step *step)
{
	struct registers *registers = &unwinder->registers;
	const uint64_t link = registers->value[REG_RA];
	const struct address_info *info = step->info, *caller;
	uint64_t recorded, callee;

	if (step->returns || !registers_have(registers, REG_RA) ||
	    !follows_call(unwinder, link, &callee))
		return false;
	caller = look_up(unwinder, link, true).info;
	if (!info || !info->function || step->address != function_start(step)) {
		if (info && info->binary == caller->binary && info->function == caller->function)
			return false;
		if (stack_copy_read(&unwinder->copy, registers->value[REG_FP] + WORD_SIZE,
				    &recorded) &&
		    recorded == link)
			return false;
		registers_forget(registers, REG_SP);
	}
	registers_return(registers, link);
	return true;
}

static bool leave_without_rule(struct unwinder *unwinder, const struct step *step)
{
	const char *name = step->generated.name;
	uint64_t sp = unwinder->registers.value[REG_SP];

	if (ARCH_LINKS)
		return try_link_register(unwinder, step) || try_frame_pointer(unwinder);
	if (name && !strncmp(name, PYTHON_PREFIX, strlen(PYTHON_PREFIX)))
		return leave_python(unwinder, step);
	if (!step->returns && step->info && may_have_no_frame(unwinder, step) &&
	    try_slot(unwinder, sp))
		return true;
	return try_frame_pointer(unwinder) ||
	       try_slot(unwinder, sp + (step->returns ? WORD_SIZE : 0));
}

/*
 * /proc gives no frame pointer. The frame ends where the prologue says, or, if the function has
 * taken more, at the first return address that follows a call of this very function.
 */
static void recover_frame_pointer(struct unwinder *unwinder, const struct step *step)
{
	const struct address_info *info = step->info;
	uint64_t start = function_start(step);
	uint64_t first, address, callee;
	const uint8_t *code;

	if (!info->function || !binary_load(info->binary))
		return;
	code = binary_bytes(info->binary, info->function, PROLOGUE_SIZE);
	if (!code)
		return;
	first = unwinder->registers.value[REG_SP] + arch_frame_size(code, PROLOGUE_SIZE);
	for (uint64_t slot = first; stack_copy_read(&unwinder->copy, slot, &address);
	     slot += WORD_SIZE) {
		if (follows_call(unwinder, address, &callee) &&
		    (slot == first || callee == start)) {
			registers_set(&unwinder->registers, REG_FP,
				      slot - info->rule.saved[0] - info->rule.offset);
			return;
		}
	}
}

/* Whether a call of @callee reaches the step's function, directly or through the PLT. */
static bool leads_to(struct unwinder *unwinder, uint64_t callee, const struct step *step)
{
	const struct address_info *info = look_up(unwinder, callee, false).info;
	const struct symbol *stub, *own;

	if (callee == function_start(step))
		return true;
	if (!info || !info->loaded || !binary_load(info->binary) ||
	    !binary_load(step->info->binary))
		return false;
	stub = symtab_find(info->binary, info->address);
	own = symtab_find(step->info->binary, step->info->address);
	return stub && own && stub->stub && strlen(stub->name) == strcspn(own->name, "@") &&
	       !strncmp(stub->name, own->name, strlen(stub->name));
}

/* Behind a call of @leaf in @function, made with its return address @depth bytes up; or 0. */
static uint64_t find_call(struct unwinder *unwinder, uint64_t function, const struct step *leaf,
			  int64_t depth)
{
	uint64_t callee;

	for (uint64_t at = function + ARCH_CALL_SIZE; at < function + SEARCH_SIZE;
	     at += ARCH_CALL_SIZE) {
		const struct step step = look_up(unwinder, at, true);
		const struct cfi_rule *rule = step.info ? &step.info->rule : NULL;

		if (!rule || function_start(&step) != function)
			break;
		if (rule->kind == CFI_PLAIN && rule->base == REG_SP && rule->saved[0] &&
		    rule->offset + rule->saved[0] == depth && follows_call(unwinder, at, &callee) &&
		    callee && leads_to(unwinder, callee, leaf))
			return at;
	}
	return 0;
}

/*
 * Nor does /proc give the link register, which is all that a leaf has. Its caller's return address
 * is on the stack, though, and follows a call that names that caller.
 */
static void recover_link(struct unwinder *unwinder, const struct step *step)
{
	const uint64_t sp = unwinder->registers.value[REG_SP] + step->info->rule.offset;
	uint64_t address, caller, link = 0;

	for (int64_t depth = 0; !link && depth < SEARCH_SIZE; depth += WORD_SIZE)
		if (stack_copy_read(&unwinder->copy, sp + depth, &address) &&
		    follows_call(unwinder, address, &caller) && caller)
			link = find_call(unwinder, caller, step, depth);
	if (link)
		registers_set(&unwinder->registers, REG_RA, link);
}

static bool uses_frame_pointer(const struct cfi_rule *rule)
{
	return rule->kind == CFI_PLAIN && rule->base == REG_FP;
}

/* With a link register, a frame's record counts although its rule goes by the stack pointer. */
static bool is_in_chain(const struct cfi_rule *rule)
{
	return rule->kind == CFI_NONE || uses_frame_pointer(rule) || (ARCH_LINKS && rule->saved[1]);
}

static bool leave(struct unwinder *unwinder, const struct step *step)
{
	const struct cfi_rule *rule = step->info ? &step->info->rule : NULL;

	if (!rule || rule->kind == CFI_NONE)
		return !(rule && step->info->outermost) && leave_without_rule(unwinder, step);
	if (ARCH_LINKS && rule->kind == CFI_PLAIN && rule->base == REG_SP && !rule->saved[0] &&
	    !step->returns && !registers_have(&unwinder->registers, REG_RA))
		recover_link(unwinder, step);
	if (uses_frame_pointer(rule) && !registers_have(&unwinder->registers, REG_FP))
		recover_frame_pointer(unwinder, step);
	return cfi_step(rule, &unwinder->copy, &unwinder->registers);
}

/* Stripped, the C library has no names for the functions that call main() and start threads. */
static bool seems_whole(const struct unwinder *unwinder, bool by_frame_pointers)
{
	const struct step *last = array_last(&unwinder->steps);

	if (!last->info)
		return false;
	return last->info->outermost ||
	       (by_frame_pointers && last->returns && !last->info->binary->debug.separate.elf &&
		!strncmp(last->info->binary->name, "libc.so", strlen("libc.so")));
}

static bool follow_chain(struct unwinder *unwinder, const struct user_stack *user, uint32_t first)
{
	for (uint32_t i = first; i < user->count; i++)
		if (!add_step(unwinder, user->addresses[i], true))
			return seems_whole(unwinder, true);
	return !user->cut && seems_whole(unwinder, true);
}

/* The copy has run out. If the last frame is a link of the kernel's chain, that goes on from it. */
static bool join_chain(struct unwinder *unwinder, const struct user_stack *user)
{
	const struct address_info *info = array_last(&unwinder->steps)->info;
	uint64_t link = user->registers->value[REG_FP];

	if ((info && !is_in_chain(&info->rule)) || !registers_have(&unwinder->registers, REG_FP))
		return false;
	for (uint32_t i = 1; i < user->count; i++) {
		if (link == unwinder->registers.value[REG_FP])
			return follow_chain(unwinder, user, i);
		if (!stack_copy_read(&unwinder->copy, link, &link))
			break;
	}
	return false;
}

static bool follow_rules(struct unwinder *unwinder, const struct user_stack *user)
{
	unwinder->registers = *user->registers;
	unwinder->copy =
		(struct stack_copy){ user->registers->value[REG_SP], user->bytes, user->size };
	while (unwinder->steps.count < MAX_STEPS) {
		struct step step = *array_last(&unwinder->steps);

		if (!leave(unwinder, &step))
			return seems_whole(unwinder, false) || join_chain(unwinder, user);
		if (!add_step(unwinder, unwinder->registers.value[REG_IP],
			      !step.info || !step.info->rule.signal))
			return seems_whole(unwinder, false);
	}
	return false;
}

static void find_image(struct unwinder *unwinder, uint32_t pid, uint64_t ip)
{
	struct images *images = tracker_lock(unwinder->tracker);
	struct image *image = images_find(images, pid, unwinder->time);

	/* perf tells nothing more of a process once it has run a set-user-id program. */
	if (!image->replaced && image->scan_round <= images->round &&
	    !image_locate(image, ip, unwinder->time).mapped)
		images_scan(images, pid, unwinder->time);
	unwinder->image = image;
	tracker_unlock(unwinder->tracker);
}

/* The way back from a signal handler ends in a syscall, so a task in that is past its rule. */
static struct step first_step(struct unwinder *unwinder, uint64_t ip)
{
	struct step step = look_up(unwinder, ip, false), before;

	if (!step.info || step.info->rule.kind != CFI_NONE)
		return step;
	before = look_up(unwinder, ip, true);
	return before.info && before.info->rule.signal ? before : step;
}

bool unwind(struct unwinder *unwinder, uint32_t pid, uint64_t time, const struct user_stack *user)
{
	uint64_t ip = user->registers ? user->registers->value[REG_IP] : user->addresses[0];

	unwinder->time = time;
	unwinder->steps.count = 0;
	find_image(unwinder, pid, ip);
	array_push(&unwinder->steps, first_step(unwinder, ip));
	return user->registers ? follow_rules(unwinder, user) : follow_chain(unwinder, user, 1);
}
