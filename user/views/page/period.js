// SPDX-License-Identifier: GPL-2.0
// A range of time as the timeline shows it: in words, and as a band across the lanes.
// @ts-check
/// <reference path="surface.js" />
/// <reference path="weights.js" />

/** @type {(period: Period) => string} */
const describePeriod = ({ from, to }) =>
	`${formatTime(Math.round(to - from))} from ${formatInstant(from, Math.max(1, (to - from) / 1000))}`;

/**
 * Veils the area between `left` and `right`, except from `from` to `to`. All are in pixels.
 * @type {(surface: Surface, area: {left: number, right: number, top: number}, from: number, to: number) => void}
 */
function drawPeriod(surface, { left, right, top }, from, to) {
	const { context2d, height } = surface;
	const [start, end] = [from, to].map((x) => clamp(x, left, right));
	context2d.globalAlpha = 1 - FADED;
	context2d.fillStyle = surface.themed("panel");
	context2d.fillRect(left, top, start - left, height);
	context2d.fillRect(end, top, right - end, height);
	context2d.globalAlpha = 1;
	context2d.fillStyle = surface.themed("accent");
	context2d.fillRect(start, top - 3, end - start, 3);
	for (const x of [from, to].filter((edge) => left <= edge && edge <= right))
		context2d.fillRect(Math.round(x), 0, 1, height);
}
