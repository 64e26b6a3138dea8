// SPDX-License-Identifier: GPL-2.0
/* What --track knows of types: which argument is the object, and where objects begin and end. */
#include "values/track.h"

#include <string.h>

#include "base/macros.h"
#include "types/typeset.h"

#define MAKES KTRAIL_EFFECT_MAKES
#define FREES KTRAIL_EFFECT_FREES

/*
 * The module sees the slab and page allocators itself. These types have caches of their own. A
 * function that a kernel lacks does no harm.
 */
static const struct track_role roles[] = {
	{ "bio", "bio_init", MAKES },
	{ "bio", "bio_reset", MAKES },
	{ "bio", "bio_put", FREES },
	{ "bio", "bio_free", FREES },
	{ "request", "blk_rq_init", MAKES },
	{ "request", "__blk_mq_free_request", FREES },
	{ "inode", "__destroy_inode", FREES },

	{ "sk_buff", "__copy_skb_header", KTRAIL_EFFECT_COPIES },
	{ "sk_buff", "t:kfree_skb", FREES, true },
	{ "sk_buff", "t:consume_skb", FREES },
	{ "sk_buff", "__kfree_skb", FREES },
	{ "sk_buff", "kfree_skbmem", FREES },
	{ "sk_buff", "kfree_skb_partial", FREES },
	{ "sk_buff", "__kfree_skb_defer", FREES },
	{ "sk_buff", "__napi_kfree_skb", FREES },
	{ "sk_buff", "napi_skb_cache_put", FREES },
	{ "sk_buff", "napi_skb_free_stolen_head", FREES },
	{ "sk_buff", "napi_reuse_skb", FREES },
	{ "sk_buff", "skb_morph", FREES },

	/* Where a packet comes in or goes out, and after each place where NAT may change it. */
	{ "sk_buff", "t:netif_receive_skb", KTRAIL_EFFECT_RECEIVES, true },
	{ "sk_buff", "ip_local_deliver", .filters = true },
	{ "sk_buff", "ip_forward", .filters = true },
	{ "sk_buff", "ip6_input", .filters = true },
	{ "sk_buff", "ip6_forward", .filters = true },
	{ "sk_buff", "nf_hook_slow", .filters = true },
	{ "sk_buff", "ip_output", .filters = true },
	{ "sk_buff", "ip6_output", .filters = true },
	{ "sk_buff", "t:net_dev_queue", .filters = true },
};

/* A member that tells an object from the next one at its address, where some are freed unseen. */
static const char *stamp_of(const char *type)
{
	return strcmp(type, "request") ? NULL : "start_time_ns";
}

/* In a queue, a packet uses the room of its device for other things. A real device's queue names it. */
#define DEVICE \
	"((struct net_device *)((long)sk_buff->dev * (sk_buff->dev->_tx->dev == sk_buff->dev)))"

const char *const *track_shown(const char *type)
{
	static const char *const packet[] = {
		"packet=sk_buff->head + sk_buff->network_header:packet(64)",
		"dev=" DEVICE "->name",
		"netns=" DEVICE "->nd_net.net->ns.inum",
		"len=sk_buff->len",
		"t:kfree_skb@reason",
		"t:kfree_skb@location",
		NULL,
	};

	return type && !strcmp(type, "sk_buff") ? packet : &packet[ARRAY_SIZE(packet) - 1];
}

const struct track_role *track_role(const char *type, const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (!strcmp(roles[i].function, function) && !strcmp(roles[i].type, type))
			return &roles[i];
	return NULL;
}

bool track_is_pointer_to(struct type pointer, const char *type)
{
	struct type target;

	if (type_class(pointer) != TYPE_POINTER)
		return false;
	target = type_target(pointer);
	return (type_class(target) == TYPE_RECORD || type_class(target) == TYPE_OPAQUE) &&
	       !strcmp(typeset_string(target.set, type_resolved(target)->name_off), type);
}

/* The first parameter from @index on that is such an object, or the count. */
static unsigned int next_object(const struct prototype *prototype, const char *type,
				unsigned int index)
{
	while (index < prototype->count &&
	       !track_is_pointer_to(prototype->parameters[index].type, type))
		index++;
	return index;
}

static bool emit_key(const struct scope *scope, struct operand operand)
{
	if (operand_compute(scope, 0, &operand))
		return false;
	code_emit(scope->code, KTRAIL_PART_ENTRY_KEY, operand.node);
	return true;
}

static void show(const struct scope *scope, struct value_layout *layout, const char *name,
		 struct operand operand)
{
	field_add(scope, layout, &operand, &(struct wanted){ .name = name });
}

bool track_compile(struct scope *scope, struct value_layout *layout, const char *type,
		   const char *function)
{
	const struct prototype *prototype = scope->prototype;
	const struct track_role *role = track_role(type, function);
	const unsigned int first = next_object(prototype, type, 0);
	struct term stamp = { .text = (char *)stamp_of(type) };
	struct code *code = scope->code;
	struct operand object, other;

	/* A copy comes first among the parameters, and its original after it. */
	code->effect = role ? role->effect : KTRAIL_EFFECT_NONE;
	scope->alias = type;
	scope->aliased = code->effect == KTRAIL_EFFECT_COPIES ?
				 next_object(prototype, type, first + 1) :
				 first;
	if (scope->aliased >= prototype->count)
		return false;
	other = object = operand_of(scope, &prototype->parameters[scope->aliased]);
	if (!emit_key(scope, object))
		return false;
	if (code->effect == KTRAIL_EFFECT_COPIES)
		emit_key(scope, operand_of(scope, &prototype->parameters[first]));
	else if (stamp.text && !operand_select(scope, &stamp, &other))
		emit_key(scope, other);
	show(scope, layout, "object",
	     operand_computed(type_builtin("unsigned int"), code_leaf(code, KTRAIL_OP_OBJECT, 0)));
	show(scope, layout, type, object);
	if (code->effect == FREES)
		show(scope, layout, "freed",
		     operand_computed(type_builtin("bool"), code_constant(code, true)));
	return true;
}
