// SPDX-License-Identifier: GPL-2.0
/* The notifiers of a panic have a header of their own (5.14). */
#include <linux/panic_notifier.h>
