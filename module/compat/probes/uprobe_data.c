// SPDX-License-Identifier: GPL-2.0
/* A uprobe's handlers get a word to share (6.13). */
#include <linux/uprobes.h>

int probe(struct uprobe_consumer *consumer);
int probe(struct uprobe_consumer *consumer)
{
	return consumer->handler(consumer, NULL, NULL);
}
