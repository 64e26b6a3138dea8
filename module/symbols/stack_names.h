/* SPDX-License-Identifier: GPL-2.0 */
/* The functions that the return addresses of stacks lie in. Under kt_lock. */
#ifndef KT_SYMBOLS_STACK_NAMES_H
#define KT_SYMBOLS_STACK_NAMES_H

#include "core/stack.h"

int kt_stack_describe(struct kt_stack_node *node, struct ktrail_stack_node *out);
void kt_stack_retire(const struct module *module, bool init_only);

#endif
