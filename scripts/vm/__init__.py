# SPDX-License-Identifier: GPL-2.0
"""Throwaway QEMU guests with ktrail ready: the parts behind scripts/guest."""
