/* SPDX-License-Identifier: GPL-2.0 */
/* Latency sums: durations added up in the session's table, with no record of any call. */
#ifndef KT_TRACE_SUMS_H
#define KT_TRACE_SUMS_H

#include "core/rule.h"

extern const struct kt_rule_kind kt_sums_kind;

#endif
