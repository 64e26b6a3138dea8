// SPDX-License-Identifier: GPL-2.0
// The timeline's arrows, from each hand-off to its work.
// @ts-check
/// <reference path="data.js" />
/// <reference path="surface.js" />

/** More would hide the calls, so then only those of the picked call are drawn. */
const MOST_ARROWS = 300;
const ARROW_HEAD = 6;

/** @typedef {{x: number, y: number}} Point */

/** @type {(context2d: CanvasRenderingContext2D, from: Point, to: Point) => void} */
function drawArrow(context2d, from, to) {
	// It leaves its row at once, to keep clear of the names there.
	const bow = from.y === to.y ? { x: (from.x + to.x) / 2, y: to.y + 4 * ARROW_HEAD } : { x: from.x, y: to.y };
	const angle = Math.atan2(to.y - bow.y, to.x - bow.x);
	context2d.beginPath();
	context2d.moveTo(from.x, from.y);
	context2d.quadraticCurveTo(bow.x, bow.y, to.x, to.y);
	context2d.stroke();
	context2d.beginPath();
	context2d.arc(from.x, from.y, 2, 0, 2 * Math.PI);
	context2d.moveTo(to.x, to.y);
	for (const side of [-0.45, 0.45])
		context2d.lineTo(to.x - ARROW_HEAD * Math.cos(angle + side), to.y - ARROW_HEAD * Math.sin(angle + side));
	context2d.fill();
}

/**
 * The links that lead to this call, and those that lead on from it or from its callees.
 * @type {(calls: Calls, picked: number) => (link: Link) => boolean}
 */
function linksOf(calls, picked) {
	return ({ cause, work }) => {
		let caller = cause;
		while (caller >= 0 && caller !== picked)
			caller = calls.parent[caller];
		return work === picked || caller >= 0;
	};
}

/**
 * Draws the links that cross a range of time. `place` says where a moment of a call is.
 * @type {(surface: Surface, calls: Calls, range: {from: number, span: number}, picked: number,
 *	place: (call: number, time: number) => Point) => void}
 */
function drawLinks(surface, calls, { from, span }, picked, place) {
	const { context2d } = surface;
	const inSight = calls.links.filter(({ time, work }) => time <= from + span && calls.start[work] >= from);
	const own = picked < 0 ? [] : inSight.filter(linksOf(calls, picked));
	/** @type {(links: Link[], color: string, width: number) => void} */
	const draw = (links, color, width) => {
		context2d.fillStyle = context2d.strokeStyle = surface.themed(color);
		context2d.lineWidth = width;
		for (const { cause, time, work } of links.length > MOST_ARROWS ? [] : links)
			drawArrow(context2d, place(cause, time), place(work, calls.start[work]));
	};
	draw(inSight, "shrunk", 1);
	draw(own, "accent", 2);
}
