/* SPDX-License-Identifier: GPL-2.0 */
/* One JSON object for each call or sample. */
#ifndef VIEWS_EXPORT_JSONL_H
#define VIEWS_EXPORT_JSONL_H

#include "base/output.h"
#include "model/event.h"

struct sink *jsonl_sink_new(struct output *output);

#endif
