// SPDX-License-Identifier: GPL-2.0
// Tells the traced task from the interrupts, workers and other tasks that a recording has too.
// @ts-check
/// <reference path="weights.js" />

/** The kernel cuts a task's name to this. */
const COMM_LENGTH = 15;

/**
 * Whether the run's filters, as in "pid 7,9, CPUs 0" or "command /bin/cat a", name a thread.
 * @type {(filters: string, lane: Lane) => boolean}
 */
function isNamedBy(filters, { name, tid }) {
	const [options, ...commands] = filters.split("command ");
	const values = [...options.matchAll(/\b(?:pid|tid|comm) ([^ ;]+)/g)].flatMap(([, list]) => list.split(","));
	const programs = commands.map((words) => words.split(/[ ;]/)[0].replace(/.*\//, "").slice(0, COMM_LENGTH));
	return [...programs, ...values].includes(name) || values.includes(String(tid));
}

/**
 * The lanes of tasks that were traced for their own sake. The first is the one that the command line
 * named, or else the busiest.
 * @param {Model} model
 */
function tracedLanes({ calls, facts }) {
	const works = new Set(calls.links.map(({ work }) => work));
	return calls.lanes
		.map((lane) => ({ lane, named: Number(isNamedBy(facts.filters, lane)),
			size: lane.rows[lane.rows.length - 1].to - lane.rows[0].from }))
		.filter(({ lane, named }) => !lane.rank && (named || !works.has(lane.rows[0].from)))
		.sort((a, b) => b.named - a.named || Number(!a.lane.tid) - Number(!b.lane.tid) || b.size - a.size)
		.map(({ lane }) => lane);
}

/** @type {(calls: Calls, lanes: Lane[]) => Period} */
function periodOf({ start, duration }, lanes) {
	return lanes.flatMap(({ rows }) => rows).reduce(({ from, to }, row) => ({
		from: Math.min(from, start[row.from]),
		to: Math.max(to, start[row.to - 1] + duration[row.to - 1]),
	}), { from: Infinity, to: 0 });
}
