// SPDX-License-Identifier: GPL-2.0
// Paints a row of the timeline as one line of pixels.
// The cost then follows the width of the window and not the number of calls.
// @ts-check
/// <reference path="data.js" />
/// <reference path="surface.js" />

/** @typedef {{call: number, left: number, width: number}} Stretch */

class Strip {
	/** @param {Model} model */
	constructor(model) {
		this.model = model;
		this.canvas = document.createElement("canvas");
		this.context2d = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
		this.image = new ImageData(1, 1);
		this.from = this.span = 0;
	}

	/**
	 * Makes room for so many lines, of this range of time.
	 * @type {(width: number, lines: number, from: number, span: number) => void}
	 */
	start(width, lines, from, span) {
		if (this.image.width !== width || this.image.height < lines) {
			this.image = new ImageData(width, lines);
			[this.canvas.width, this.canvas.height] = [width, lines];
		}
		this.image.data.fill(0);
		[this.from, this.span] = [from, span];
	}

	finish() {
		this.context2d.putImageData(this.image, 0, 0);
	}

	/**
	 * The first place in place..to whose call ends at this time or later. It is often near.
	 * @type {(ids: Uint32Array, place: number, to: number, time: number) => number}
	 */
	endingAfter(ids, place, to, time) {
		const { start, duration } = this.model.calls;
		for (let step = 1; place < to; step *= 2) {
			const probe = Math.min(place + step - 1, (place + to) >>> 1);
			if (start[ids[probe]] + duration[ids[probe]] >= time)
				to = probe;
			else
				place = probe + 1;
		}
		return place;
	}

	/**
	 * Paints those of the row's calls that are among `ids`, which is sorted, in their own colours
	 * or in `color`. Returns the ones that are wide enough for a name.
	 * @type {(line: number, row: Row, ids: Uint32Array, opacity: number, color: number) => Stretch[]}
	 */
	paint(line, row, ids, opacity, color) {
		const { calls: { start, duration, node }, tree, facts } = this.model;
		const { width, data } = this.image;
		const pixels = new DataView(data.buffer, 4 * line * width);
		const [first, to] = [row.from, row.to].map((id) => bisect(0, ids.length, (at) => ids[at] >= id));
		const scale = width / this.span;
		const least = facts.sampled ? 2 : 1;
		const wide = [];
		let right = 0;
		for (let place = this.endingAfter(ids, first, to, this.from); place < to && right < width;) {
			const call = ids[place];
			const edge = (start[call] - this.from) * scale;
			if (edge > width)
				break;
			const left = clamp(Math.round(edge), right, width - 1);
			const rgba = (color || tree.color[node[call]]) << 8 | 255 * opacity;
			right = Math.min(Math.max(Math.round(edge + duration[call] * scale), left + least), width);
			for (let x = right - (right - left > 3 ? 2 : 1); x >= left; x--)
				pixels.setUint32(4 * x, rgba);
			if (right - left > 2 * LABEL_INSET)
				wide.push({ call, left, width: right - left });
			place = this.endingAfter(ids, place + 1, to, this.from + right / scale);
		}
		return wide;
	}
}
