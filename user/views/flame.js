// SPDX-License-Identifier: GPL-2.0
// Hover, zoom, search and reset for the flame graph. The picture is whole without them.
// @ts-check
(() => {
	"use strict";

	const SVG = "http://www.w3.org/2000/svg";
	const HTML = "http://www.w3.org/1999/xhtml";
	const CONTROLS_WIDTH = 380;

	/**
	 * @typedef {object} Frame
	 * @property {Element} element
	 * @property {string} name
	 * @property {number} depth
	 * @property {number} start the weight to its left
	 * @property {number} weight
	 */

	/** @type {(root: ParentNode, selector: string) => Element} */
	const find = (root, selector) => /** @type {Element} */ (root.querySelector(selector));

	/** @type {(element: Element, name: string) => number} */
	const datum = (element, name) => Number(element.getAttribute(`data-${name}`));

	/** @type {(space: string, tag: string, attributes: Record<string, string | number>) => Element} */
	const create = (space, tag, attributes) => {
		const element = document.createElementNS(space, tag);
		for (const [name, value] of Object.entries(attributes))
			element.setAttribute(name, String(value));
		return element;
	};

	const plot = find(document, "#frames");
	const details = find(document, "#details");
	const [left, width, inset, character] =
		["left", "width", "inset", "character"].map((name) => datum(plot, name));

	/** @type {Frame[]} Each comes before its callees, and after all that is to its left. */
	const frames = Array.from(plot.children, (element) => ({
		element,
		name: element.getAttribute("data-name") ?? "",
		depth: datum(element, "depth"),
		start: datum(element, "start"),
		weight: datum(element, "weight"),
	}));
	const byElement = new Map(frames.map((frame) => [frame.element, frame]));
	const root = frames[0];
	let focus = root;

	const matched = create(HTML, "span", { id: "matched" });
	const input = /** @type {HTMLInputElement} */ (create(HTML, "input", {
		id: "search", type: "search", placeholder: "Search ( / )", "aria-label": "Search",
	}));
	const button = /** @type {HTMLButtonElement} */ (create(HTML, "button", { id: "reset" }));

	/** @type {(name: string, pixels: number) => string} */
	function fit(name, pixels) {
		const room = Math.floor((pixels - 2 * inset) / character);
		if (room < 3)
			return "";
		const characters = Array.from(name);
		return characters.length <= room ? name : `${characters.slice(0, room - 1).join("")}…`;
	}

	/** @type {(frame: Frame, x: number, pixels: number) => void} */
	function place(frame, x, pixels) {
		const rect = find(frame.element, "rect");
		const text = find(frame.element, "text");
		rect.setAttribute("x", x.toFixed(2));
		rect.setAttribute("width", (pixels > 2 ? pixels - 1 : pixels).toFixed(2));
		text.setAttribute("x", (x + inset).toFixed(2));
		text.textContent = fit(frame.name, pixels);
	}

	/** @type {(outer: Frame, inner: Frame) => boolean} */
	const holds = (outer, inner) => outer.depth <= inner.depth &&
		outer.start <= inner.start && inner.start < outer.start + outer.weight;

	function updateButton() {
		button.disabled = focus === root && !input.value;
	}

	/** @param {Frame} target */
	function zoom(target) {
		const scale = width / target.weight;
		focus = target;
		for (const frame of frames) {
			const inside = holds(target, frame);
			const below = !inside && holds(frame, target);
			frame.element.classList.toggle("hidden", !inside && !below);
			frame.element.classList.toggle("below", below);
			if (inside)
				place(frame, left + (frame.start - target.start) * scale, frame.weight * scale);
			else if (below)
				place(frame, left, width);
		}
		updateButton();
	}

	/** @type {(term: string) => (name: string) => boolean} */
	function matcher(term) {
		try {
			const pattern = new RegExp(term, "i");
			return (name) => pattern.test(name) || name.includes(term);
		} catch {
			return (name) => name.includes(term);
		}
	}

	function search() {
		const matches = matcher(input.value);
		let weight = 0;
		let edge = 0;
		for (const frame of frames) {
			const hit = input.value !== "" && frame !== root && matches(frame.name);
			frame.element.classList.toggle("match", hit);
			// A match inside another adds nothing to the share.
			if (hit && frame.start >= edge) {
				weight += frame.weight;
				edge = frame.start + frame.weight;
			}
		}
		matched.textContent =
			input.value ? `${(100 * weight / root.weight).toFixed(1)}% matched` : "";
		updateButton();
	}

	function reset() {
		input.value = "";
		search();
		zoom(root);
	}

	/** @type {(event: Event) => Frame | undefined} */
	function frameAt(event) {
		const element = event.target instanceof Element && event.target.closest("g");
		return element ? byElement.get(element) : undefined;
	}

	/** @param {Frame} [frame] */
	function describe(frame) {
		details.textContent = frame ? find(frame.element, "title").textContent : "";
	}

	/** @param {KeyboardEvent} event */
	function onKey(event) {
		const wantsSearch = event.key === "/" ||
			(event.key === "f" && (event.ctrlKey || event.metaKey));
		if (event.key === "Escape") {
			reset();
		} else if (wantsSearch && event.target !== input) {
			event.preventDefault();
			input.focus();
		}
	}

	function addControls() {
		const holder = create(SVG, "foreignObject", {
			x: left + width - CONTROLS_WIDTH + 2, y: 13, width: CONTROLS_WIDTH, height: 32,
		});
		const controls = create(HTML, "div", { id: "controls" });
		button.textContent = "Reset";
		controls.append(matched, input, button);
		holder.append(controls);
		document.documentElement.append(holder);
		updateButton();
	}

	addControls();
	plot.classList.add("live");
	plot.addEventListener("click", (event) => zoom(frameAt(event) ?? focus));
	plot.addEventListener("mouseover", (event) => describe(frameAt(event)));
	plot.addEventListener("mouseout", () => describe());
	input.addEventListener("input", search);
	button.addEventListener("click", reset);
	document.addEventListener("keydown", onKey);
})();
