// SPDX-License-Identifier: GPL-2.0
/* Reads memory that may not be there, with interrupts off. */
#include "core/nofault.h"

#include <linux/hugetlb.h>
#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "arch.h"

/* Reading a device's registers can change them. */
bool kt_read_nofault(void *to, unsigned long from, size_t size, bool user)
{
	const unsigned long last = from + size - 1;
	const bool one_page = !((from ^ last) & PAGE_MASK);

	if (from < TASK_SIZE_MAX)
		return user && from >= PAGE_SIZE && current->mm && kt_arch_is_user_memory(from) &&
		       (one_page || kt_arch_is_user_memory(last)) &&
		       !copy_from_user_nofault(to, (const void __user *)from, size);
	return kt_is_kernel_memory(from, size) &&
	       !copy_from_kernel_nofault(to, (const void *)from, size);
}

/* With no anon_vma, no page of the mapping has been copied, so the file has what the task sees. */
static struct page *get_file_page(struct mm_struct *mm, unsigned long address)
{
	struct vm_area_struct *vma = find_vma(mm, address);

	if (!vma || address < vma->vm_start || !vma->vm_file || vma->anon_vma ||
	    !(vma->vm_flags & VM_READ) || vma->vm_flags & VM_SPECIAL || is_vm_hugetlb_page(vma) ||
	    vma_is_dax(vma))
		return NULL;
	return find_get_page(vma->vm_file->f_mapping,
			     vma->vm_pgoff + ((address - vma->vm_start) >> PAGE_SHIFT));
}

bool kt_read_nofault_unmapped(void *to, unsigned long from, size_t size)
{
	struct mm_struct *mm = current->mm;
	struct page *page;
	bool read;

	/* A real-time kernel's locks cannot be released with interrupts off. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || !mm || from >= TASK_SIZE_MAX ||
	    offset_in_page(from) + size > PAGE_SIZE || !mmap_read_trylock(mm))
		return false;
	page = get_file_page(mm, from);
	mmap_read_unlock(mm);
	if (!page)
		return false;
	read = PageUptodate(page) &&
	       kt_read_nofault(to, (unsigned long)page_address(page) + offset_in_page(from), size,
			       false);
	put_page(page);
	return read;
}
