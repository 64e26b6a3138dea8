// SPDX-License-Identifier: GPL-2.0
/* An inode's times are read through functions (6.7). */
#include <linux/fs.h>

void probe(void);
void probe(void)
{
	inode_get_mtime(NULL);
}
