# SPDX-License-Identifier: GPL-2.0
"""Stress tests: the module under load, misused and short of memory. docs/testing.md lists them."""
