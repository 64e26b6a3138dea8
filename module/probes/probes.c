// SPDX-License-Identifier: GPL-2.0
/* A rule's probes, from its draft to its end, and as their modules come and go. */
#include <linux/slab.h>
#include <net/netlink.h>

#include "core/error.h"
#include "core/lock.h"
#include "core/session.h"
#include "probes/probe.h"
#include "symbols/label.h"
#include "symbols/target.h"

struct kt_probes {
	struct list_head all;
	unsigned int count;
	struct kt_session *session; /* while the rule runs */
};

#define for_each_probe(probe, rule) \
	if ((rule)->probes)         \
		list_for_each_entry(probe, &(rule)->probes->all, list)

static const char *text_of(const struct nlattr *attr)
{
	return attr ? nla_data(attr) : "";
}

static const char *append(char **end, const struct nlattr *attr)
{
	const size_t size = strlen(text_of(attr)) + 1;

	*end += size;
	return memcpy(*end - size, text_of(attr), size);
}

static struct kt_probe *new_probe(struct kt_rule *rule, struct nlattr **attrs)
{
	static const int texts[] = { KTRAIL_A_TARGET, KTRAIL_A_MODULE, KTRAIL_A_SYMBOL,
				     KTRAIL_A_NAME };
	struct kt_probe *probe;
	size_t i, size = 0;
	char *end;

	for (i = 0; i < ARRAY_SIZE(texts); i++)
		size += strlen(text_of(attrs[texts[i]])) + 1;
	probe = kzalloc(struct_size(probe, strings, size), GFP_KERNEL);
	if (!probe)
		return NULL;
	probe->rule = rule;
	nla_memcpy(&probe->given, attrs[KTRAIL_A_PROBE], sizeof(probe->given));
	end = probe->strings;
	probe->target = append(&end, attrs[KTRAIL_A_TARGET]);
	probe->module = append(&end, attrs[KTRAIL_A_MODULE]);
	probe->symbol = append(&end, attrs[KTRAIL_A_SYMBOL]);
	probe->name = append(&end, attrs[KTRAIL_A_NAME]);
	return probe;
}

int kt_probes_add(struct kt_rule *draft, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	struct kt_probe *probe;
	int err = 0;

	if (!attrs[KTRAIL_A_PROBE] || !attrs[KTRAIL_A_TARGET] || !attrs[KTRAIL_A_NAME])
		return kt_fail(ack, -EINVAL, "a probe needs a target and a name");
	if (!draft->kind->on_entry || draft->profile || draft->follow > KTRAIL_FOLLOW_WORK)
		return kt_fail(ack, -EINVAL, "profiles, objects and spans take no probes");
	if (!draft->probes) {
		draft->probes = kzalloc(sizeof(*draft->probes), GFP_KERNEL);
		if (!draft->probes)
			return -ENOMEM;
		INIT_LIST_HEAD(&draft->probes->all);
	}
	if (draft->probes->count == KTRAIL_MAX_PROBES)
		return kt_fail(ack, -E2BIG,
			       "a rule has over " __stringify(KTRAIL_MAX_PROBES) " probes");
	probe = new_probe(draft, attrs);
	if (!probe)
		return -ENOMEM;
	if (probe->given.type >= KTRAIL_PROBE_TYPES) {
		err = kt_fail(ack, -EINVAL, "a probe has an unknown type");
	} else if (!kt_target_is_listed(&draft->targets, probe->target)) {
		err = kt_target_add_name(&draft->targets, probe->target);
		draft->target_count += !err;
	}
	if (err) {
		kfree(probe);
		return err;
	}
	list_add_tail(&probe->list, &draft->probes->all);
	draft->probes->count++;
	return 0;
}

/* An instruction that cannot be probed is passed over and counted. A watchpoint fails. */
static int arm(struct kt_probe *probe, struct kt_object *object, struct netlink_ext_ack *ack)
{
	struct kt_rule *rule = probe->rule;
	int label;

	if (probe->address || strcmp(probe->module, kt_object_module(object)))
		return 0;
	label = kt_label_intern(probe->name, kt_probe_watches(probe) ? "" : probe->module);
	if (label < 0)
		return label;
	probe->hook = (struct kt_hook){ .rules = rule->bit, .callees = rule->bit, .label = label };
	if (probe->given.type == KTRAIL_PROBE_LINE)
		probe->hook.role = KT_ROLE_LINE;
	if (kt_probe_watches(probe))
		return kt_watchpoint_arm(probe, ack);
	if (kt_kprobe_arm(probe, object))
		rule->probes->session->page->unprobed++;
	cond_resched();
	return 0;
}

static void disarm(struct kt_probe *probe)
{
	if (probe->address && kt_probe_watches(probe))
		kt_watchpoint_disarm(probe);
	else if (probe->address)
		kt_kprobe_disarm(probe);
	probe->address = 0;
}

static bool hooks_only_probes(const struct kt_rule *rule)
{
	const struct kt_target *target;

	list_for_each_entry(target, &rule->targets, list) {
		if (target->pattern)
			return false;
	}
	return !rule->uprobes;
}

int kt_probes_start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	struct kt_object *object;
	struct kt_probe *probe;
	u32 unprobed;
	int err = 0;

	lockdep_assert_held(&kt_lock);
	if (!rule->probes)
		return 0;
	rule->probes->session = session;
	unprobed = session->page->unprobed;
	kt_for_each_object(object) {
		for_each_probe(probe, rule) err = err ?: arm(probe, object, ack);
	}
	if (!err && session->page->unprobed - unprobed == rule->probes->count &&
	    hooks_only_probes(rule))
		return kt_fail(ack, -EINVAL,
			       "the kernel allows no probe there, or no instruction starts there");
	return err;
}

void kt_probes_stop(struct kt_rule *rule)
{
	struct kt_probe *probe;

	for_each_probe(probe, rule) disarm(probe);
	kt_kprobe_flush();
}

static void free_all(struct list_head *probes)
{
	struct kt_probe *probe, *next;

	list_for_each_entry_safe(probe, next, probes, list)
		kfree(probe);
}

void kt_probes_free(struct kt_rule *rule)
{
	if (rule->probes)
		free_all(&rule->probes->all);
	kfree(rule->probes);
}

void kt_probes_retarget(struct kt_rule *rule)
{
	struct kt_probe *probe, *next;
	LIST_HEAD(removed);

	if (!rule->probes)
		return;
	list_for_each_entry_safe(probe, next, &rule->probes->all, list) {
		if (kt_target_is_listed(&rule->targets, probe->target))
			continue;
		disarm(probe);
		list_move(&probe->list, &removed);
		rule->probes->count--;
	}
	kt_kprobe_flush();
	free_all(&removed);
}

/* Those that are armed and are no function's lines; with a @target, only those that stand for it. */
unsigned int kt_probes_count(const struct kt_rule *rule, const char *target)
{
	const struct kt_probe *probe;
	unsigned int count = 0;

	for_each_probe(probe, rule) count += probe->address &&
					     probe->given.type != KTRAIL_PROBE_LINE &&
					     (!target || !strcmp(probe->target, target));
	return count;
}

void kt_probes_mark_labels(const struct kt_rule *rule)
{
	const struct kt_probe *probe;

	for_each_probe(probe, rule) kt_label_mark(probe->hook.label);
}

/* A watchpoint gets a second try @after_init, which may have set a pointer on its way. */
void kt_probes_arm_in(struct kt_object *object, bool after_init)
{
	struct kt_probe *probe;
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, kt_rules_known, left) {
		for_each_probe(probe, rule)
		{
			const bool watches = kt_probe_watches(probe);

			if ((watches || !after_init) && arm(probe, object, NULL) &&
			    !(watches && object->initialising))
				rule->probes->session->page->unprobed++;
		}
	}
}

/* A watchpoint goes with the module that its expression names, wherever that led. */
void kt_probes_drop(const struct module *module, bool init_only)
{
	struct kt_probe *probe;
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, kt_rules_known, left) {
		for_each_probe(probe, rule)
		{
			if (kt_module_covers(module, probe->address, init_only) ||
			    (!init_only && !strcmp(probe->module, module->name)))
				disarm(probe);
		}
	}
	kt_kprobe_flush();
}
