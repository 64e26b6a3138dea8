# SPDX-License-Identifier: GPL-2.0
"""ktrail's tests and benchmarks. docs/testing.md says how to run them and how to add one."""
