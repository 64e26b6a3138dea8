// SPDX-License-Identifier: GPL-2.0
/* Allocations that are refused when memory is short. */
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "core/memory.h"

bool kt_can_spare(u64 bytes)
{
	return bytes >> PAGE_SHIFT <= si_mem_available() / 2;
}

void *kt_vzalloc(size_t count, size_t size)
{
	return kt_can_spare(array_size(count, size)) ? vzalloc(array_size(count, size)) : NULL;
}
