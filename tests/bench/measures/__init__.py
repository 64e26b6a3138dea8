# SPDX-License-Identifier: GPL-2.0
"""The measures that run.py takes in a guest, in a module for each subject.

A measure returns nanoseconds per call, or bytes. It fails unless its tracer caught what it should.
"""
