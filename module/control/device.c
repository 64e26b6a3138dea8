// SPDX-License-Identifier: GPL-2.0
/* /dev/ktrail: an open file is a client, and maps its session's rings. */
#include <linux/capability.h>
#include <linux/file.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/vmalloc.h>

#include "compat/compat.h"
#include "control/client.h"
#include "control/device.h"
#include "control/session.h"
#include "control/tracing.h"
#include "core/lock.h"
#include "core/session.h"

static int device_open(struct inode *inode, struct file *file)
{
	struct kt_client *client;

	if (!capable(CAP_SYS_ADMIN) || kt_locked_down())
		return -EPERM;
	if (mutex_lock_killable(&kt_lock))
		return -EINTR;
	client = kt_client_new();
	mutex_unlock(&kt_lock);
	file->private_data = client;
	return PTR_ERR_OR_ZERO(client);
}

static int device_release(struct inode *inode, struct file *file)
{
	mutex_lock(&kt_lock);
	kt_client_free(file->private_data);
	mutex_unlock(&kt_lock);
	return 0;
}

static struct kt_session *session_of(const struct file *file)
{
	const struct kt_client *client = file->private_data;

	return READ_ONCE(client->session);
}

static void *ring_at(const struct kt_session *session, unsigned long page)
{
	const unsigned long stride = 1 + (session->ring_size >> PAGE_SHIFT);
	const unsigned long cpu = (page - 1) / stride;

	if ((page - 1) % stride || cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return NULL;
	return READ_ONCE(per_cpu_ptr(session->rings, cpu)->page);
}

static void *table_at(const struct kt_session *session, unsigned long page)
{
	const unsigned long stride = session->table_size >> PAGE_SHIFT;
	const unsigned long cpu = stride && !(page % stride) ? page / stride : ULONG_MAX;

	if (cpu >= nr_cpu_ids || !cpu_possible(cpu))
		return NULL;
	return READ_ONCE(per_cpu_ptr(session->rings, cpu)->table.cells);
}

/* A mapping holds the file open, and so the session and its memory stay. */
static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	const struct kt_session *session = session_of(file);
	const unsigned long tables = KTRAIL_TABLE_OFFSET >> PAGE_SHIFT;
	void *memory;

	if (kt_locked_down())
		return -EPERM;
	if (!session)
		return -ENXIO;
	if (vma->vm_pgoff >= tables)
		memory = table_at(session, vma->vm_pgoff - tables);
	else
		memory = vma->vm_pgoff ? ring_at(session, vma->vm_pgoff) : session->page;
	if (!memory)
		return -ENXIO;
	if (session->standing || !vma->vm_pgoff || vma->vm_pgoff >= tables) {
		if (vma->vm_flags & VM_WRITE)
			return -EACCES;
		vm_flags_clear(vma, VM_MAYWRITE);
	}
	return remap_vmalloc_range(vma, memory, 0);
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct kt_session *session = session_of(file);

	if (!session)
		return EPOLLERR;
	poll_wait(file, &session->readers, table);
	return kt_session_filling(session) ? EPOLLIN | EPOLLRDNORM : 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KTRAIL_DEVICE,
	.fops = &operations,
	.mode = 0600,
};

struct file *kt_device_fget(unsigned int fd)
{
	struct file *file = fget(fd);

	if (file && file->f_op != &operations) {
		fput(file);
		return NULL;
	}
	return file;
}

int __init kt_device_init(void)
{
	return misc_register(&device);
}

void kt_device_exit(void)
{
	misc_deregister(&device);
}
