// SPDX-License-Identifier: GPL-2.0
/* The catalog: stacks made to have one hash, and tasks that are swept. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/macros.h"
#include "base/map.h"
#include "model/catalog.h"

#define STACKS 20

/* The hash multiplies by these eight bytes less its constant, which here is by zero. */
static struct frame colliding(uint32_t line)
{
	return (struct frame){ .func = 0x7f4a7c15, .offset = 0x9e3779b9, .line = line };
}

static void stacks_with_the_same_hash_are_both_kept(void **state UNUSED)
{
	const struct frame first = colliding(0);
	struct catalog *catalog = catalog_new();

	for (uint32_t turn = 0; turn < 2 * STACKS; turn++) {
		const struct frame frame = colliding(turn % STACKS);
		const uint32_t id = catalog_add_stack(catalog, &(struct stack){ &frame, 1 });

		assert_int_equal(hash_bytes(0, &frame, sizeof(frame)),
				 hash_bytes(0, &first, sizeof(first)));
		assert_int_equal(id, turn % STACKS + 1);
		assert_int_equal(catalog_stack(catalog, id)->frames->line, turn % STACKS);
	}
	catalog_free(catalog);
}

static void swept_tasks_give_their_ids_to_new_ones(void **state UNUSED)
{
	struct catalog *catalog = catalog_new();
	uint32_t kept = 0;

	for (uint32_t pid = 1; pid <= 10000; pid++) {
		const uint32_t id =
			catalog_add_task(catalog, &(struct task){ pid, pid, pid, "sh" });

		assert_int_equal(catalog_task(catalog, id)->pid, pid);
		assert_in_range(id, 1, 101);
		kept = pid == 50 ? id : kept;
		if (pid % 100)
			continue;
		catalog_keep_task(catalog, kept);
		catalog_sweep_tasks(catalog);
		assert_int_equal(catalog_add_task(catalog, &(struct task){ 50, 50, 50, "sh" }),
				 kept);
	}
	catalog_free(catalog);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stacks_with_the_same_hash_are_both_kept),
		cmocka_unit_test(swept_tasks_give_their_ids_to_new_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
