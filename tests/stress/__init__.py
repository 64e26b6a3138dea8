# SPDX-License-Identifier: GPL-2.0
"""Trials of the module under load, misuse and want of memory. docs/safety.md lists them."""
