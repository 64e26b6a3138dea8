// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that lists the cache lines to which the guest's kernel stores from several CPUs.
 *
 * It watches a CPU between the two marks of `ktrail-workload --parallel`. When the last CPU has
 * passed the second, it adds a line of JSON to the file that its argument out=FILE names: a list of
 * [line's physical address, CPU, instruction's address, stores]. Entries whose line is -1 have each
 * instruction's stores to all lines, shared or not. CPUs are numbered as they pass the first mark.
 *
 * It takes no locks, so the CPUs must take turns on one thread, as they do with -icount.
 */
#include <dlfcn.h>
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../workload/parallel.h"

/* The part of QEMU's interface that is used here. Distributions do not ship its header. */
struct qemu_plugin_tb;
struct qemu_plugin_insn;
struct qemu_plugin_hwaddr;

#define QEMU_PLUGIN_CB_NO_REGS 0
#define QEMU_PLUGIN_MEM_W 2

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*translated)(uint64_t, struct qemu_plugin_tb *));
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn,
				      void (*accessed)(unsigned int, uint32_t, uint64_t, void *),
				      int flags, int kinds, void *data);
unsigned int qemu_plugin_mem_size_shift(uint32_t access);
struct qemu_plugin_hwaddr *qemu_plugin_get_hwaddr(uint32_t access, uint64_t address);
bool qemu_plugin_hwaddr_is_io(const struct qemu_plugin_hwaddr *place);
uint64_t qemu_plugin_hwaddr_phys_addr(const struct qemu_plugin_hwaddr *place);

int qemu_plugin_version = PLUGIN_VERSION;

#define LINE_SIZE 64
#define ALL_LINES (-1)
#define BUCKET_BITS 20
#define MAX_CPUS 64

struct entry {
	int64_t line;
	uint64_t ip;
	uint32_t cpu, stores;
	uint32_t next; /* in its bucket: an index plus 1, or 0 */
};

static uint32_t buckets[1 << BUCKET_BITS];
static struct entry *entries;
static uint32_t used, room;
static uintptr_t cpus[MAX_CPUS]; /* from running_cpu(), or 0 once it has passed the second mark */
static unsigned int begun, ended;
static FILE *out;

/*
 * Where CPUs take turns, QEMU 10.0 gives a callback the index of the CPU that translated the code,
 * whichever runs it. Its own pointer to the current CPU is right, and is exported in Debian's build.
 */
static uintptr_t running_cpu(unsigned int index)
{
	static const uintptr_t *current;
	static bool sought;

	if (!sought) {
		current = dlsym(RTLD_DEFAULT, "current_cpu"); /* this thread's */
		sought = true;
	}
	return current ? *current : index + 1;
}

/* The running CPU's number, or -1 unless it is between the marks. */
static int watched_cpu(unsigned int index)
{
	for (unsigned int cpu = 0; cpu < begun; cpu++)
		if (cpus[cpu] == running_cpu(index))
			return cpu;
	return -1;
}

static void count(int64_t line, uint32_t cpu, uint64_t ip, uint32_t stores)
{
	const uint64_t hash = (line * 1000003 + ip * 64 + cpu) * 0x9e3779b97f4a7c15;
	uint32_t *bucket = &buckets[hash >> (64 - BUCKET_BITS)];

	for (uint32_t i = *bucket; i; i = entries[i - 1].next) {
		struct entry *entry = &entries[i - 1];

		if (entry->line == line && entry->ip == ip && entry->cpu == cpu) {
			entry->stores += stores;
			return;
		}
	}
	if (used == room) {
		room = 2 * room + 1024;
		entries = reallocarray(entries, room, sizeof(*entries));
		if (!entries)
			err(1, "stores");
	}
	entries[used++] = (struct entry){ line, ip, cpu, stores, *bucket };
	*bucket = used;
}

static int by_line_and_cpu(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->line != b->line ? (a->line > b->line) - (a->line < b->line) :
				    (int)a->cpu - (int)b->cpu;
}

static void report(void)
{
	const char *comma = "";

	for (uint32_t i = 0, end = used; i < end; i++)
		count(ALL_LINES, entries[i].cpu, entries[i].ip, entries[i].stores);
	qsort(entries, used, sizeof(*entries), by_line_and_cpu);

	fputc('[', out);
	for (uint32_t first = 0, end = 0; first < used; first = end) {
		while (end < used && entries[end].line == entries[first].line)
			end++;
		if (entries[first].line != ALL_LINES && entries[first].cpu == entries[end - 1].cpu)
			continue;
		for (const struct entry *entry = entries + first; entry < entries + end; entry++) {
			fprintf(out, "%s[%" PRId64 ",%u,%" PRIu64 ",%u]", comma, entry->line,
				entry->cpu, entry->ip, entry->stores);
			comma = ",";
		}
	}
	if (fputs("]\n", out) == EOF || fflush(out))
		err(1, "stores");
	memset(buckets, 0, sizeof(buckets));
	used = begun = ended = 0;
}

static void user_stored(unsigned int index, uint32_t access, uint64_t address, void *ip)
{
	(void)access;
	(void)ip;
	if (address == PARALLEL_BEGIN && begun < MAX_CPUS) {
		cpus[begun++] = running_cpu(index);
	} else if (address == PARALLEL_END && watched_cpu(index) >= 0) {
		cpus[watched_cpu(index)] = 0;
		if (++ended == begun)
			report();
	}
}

/* By physical address, since a line may be mapped more than once. */
static void count_line(unsigned int cpu, uint32_t access, uint64_t address, void *ip)
{
	const struct qemu_plugin_hwaddr *place = qemu_plugin_get_hwaddr(access, address);

	if (place && !qemu_plugin_hwaddr_is_io(place))
		count(qemu_plugin_hwaddr_phys_addr(place) & -LINE_SIZE, cpu, (uintptr_t)ip, 1);
}

static void kernel_stored(unsigned int index, uint32_t access, uint64_t address, void *ip)
{
	const int cpu = watched_cpu(index);
	uint64_t last;

	if (cpu < 0)
		return;
	last = address + (1U << qemu_plugin_mem_size_shift(access)) - 1;
	count_line(cpu, access, address, ip);
	if (last / LINE_SIZE != address / LINE_SIZE)
		count_line(cpu, access, last, ip);
}

static void translated(uint64_t id, struct qemu_plugin_tb *block)
{
	(void)id;
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(block, i);
		const uint64_t ip = qemu_plugin_insn_vaddr(insn);

		qemu_plugin_register_vcpu_mem_cb(insn, ip >> 63 ? kernel_stored : user_stored,
						 QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_MEM_W,
						 (void *)(uintptr_t)ip);
	}
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	(void)info;
	if (argc != 1 || strncmp(argv[0], "out=", strlen("out="))) {
		warnx("stores: the one argument is out=FILE");
		return 1;
	}
	out = fopen(argv[0] + strlen("out="), "w");
	if (!out) {
		warn("stores: %s", argv[0]);
		return 1;
	}
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	return 0;
}
