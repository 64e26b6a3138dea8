// SPDX-License-Identifier: GPL-2.0
// Hover, zoom, search and reset for the flame graph. The picture is whole without them.
// @ts-check
/// <reference path="search.js" />
(() => {
	"use strict";

	const SVG = "http://www.w3.org/2000/svg";
	const HTML = "http://www.w3.org/1999/xhtml";
	const CONTROLS_WIDTH = 400;
	const SCROLL_BAR = 17;
	const FEWEST_COLUMNS = 3;
	const FIRST_WIDE_CHARACTER = "\u3000";

	/**
	 * Frames are listed depth first. Places are kept relative to the parent, so that they stay
	 * precise however far one zooms.
	 * @typedef {object} Frame
	 * @property {Element} element
	 * @property {string} name
	 * @property {number} index
	 * @property {number} end the index after its last descendant
	 * @property {Frame | undefined} parent
	 * @property {number} offset the weight between its parent's left edge and its own
	 * @property {number} weight
	 * @property {number} filled how far its children reach
	 * @property {number} x in pixels, as last placed
	 */

	/** @type {(root: ParentNode, selector: string) => Element} */
	const find = (root, selector) => /** @type {Element} */ (root.querySelector(selector));

	/** @type {(element: Element, name: string) => number} */
	const datum = (element, name) => Number(element.getAttribute(`data-${name}`));

	/** @type {(element: Element, attributes: Record<string, string | number>) => Element} */
	const set = (element, attributes) => {
		for (const [name, value] of Object.entries(attributes))
			element.setAttribute(name, String(value));
		return element;
	};

	/** @type {(space: string, tag: string, attributes?: Record<string, string | number>) => Element} */
	const create = (space, tag, attributes = {}) =>
		set(document.createElementNS(space, tag), attributes);

	// Inside a web page, too, the picture is the element that holds this script.
	const svg = /** @type {SVGSVGElement} */ (document.currentScript?.closest("svg"));
	const alone = svg.parentNode === document;
	const plot = find(svg, "#frames");
	const [left, leastWidth, inset, character] =
		["left", "width", "inset", "character"].map((name) => datum(plot, name));
	const height = svg.viewBox.baseVal.height;
	let width = leastWidth;

	/** @type {(element: Element, index: number, parent?: Frame) => Frame} */
	const newFrame = (element, index, parent) => ({
		element, index, parent, end: index + 1, filled: 0, x: 0,
		name: element.getAttribute("data-name") ?? "",
		offset: (parent?.filled ?? 0) + datum(element, "gap"),
		weight: datum(element, "weight"),
	});

	// A differential has two roots, so they stand on one that is not drawn.
	const whole = newFrame(plot, -1);

	function readFrames() {
		const path = [whole];
		const list = Array.from(plot.children, (element, index) => {
			path.length = datum(element, "depth") + 1;
			const parent = path[path.length - 1];
			const frame = newFrame(element, index, parent);
			parent.filled = frame.offset + frame.weight;
			path.push(frame);
			return frame;
		});
		for (const { parent, end } of [...list].reverse())
			if (parent)
				parent.end = Math.max(parent.end, end);
		whole.weight = whole.filled;
		return list;
	}

	const frames = readFrames();
	const byElement = new Map(frames.map((frame) => [frame.element, frame]));
	let focus = whole;

	const toolbar = find(svg, "#toolbar");
	const holder = create(SVG, "foreignObject", { id: "holder", height: datum(toolbar, "height") });
	const details = /** @type {HTMLElement} */ (create(HTML, "div", { id: "details" }));
	const matched = create(HTML, "span", { id: "matched", role: "status" });
	const input = /** @type {HTMLInputElement} */ (create(HTML, "input", {
		id: "search", type: "search", placeholder: "Search  /", "aria-label": "Search",
	}));
	const button = /** @type {HTMLButtonElement} */ (create(HTML, "button", { id: "reset" }));

	/** @type {(name: string, columns: number) => string} */
	function prefix(name, columns) {
		let length = 0;
		for (const letter of name) {
			columns -= letter >= FIRST_WIDE_CHARACTER ? 2 : 1;
			if (columns < 0)
				break;
			length += letter.length;
		}
		return name.slice(0, length);
	}

	/**
	 * Where the function's own name starts. The rule is that of views/label.c.
	 * @type {(name: string) => number}
	 */
	function ownName(name) {
		let own = 0;
		let depth = 0;
		for (let i = 0; i < name.length; i++) {
			if ("<([{".includes(name[i]))
				depth++;
			else if (">)]}".includes(name[i]))
				depth -= Number(depth > 0);
			else if (!depth && /^[ :]\//.test(name.slice(i, i + 2)))
				break;
			else if (!depth && /^[:./](?!(isra|part|cold|constprop|llvm|lto_priv|so)(\.|$)|func\d)[A-Za-z_~]/
				.test(name.slice(i, i + 12)))
				own = i + 1;
		}
		return own;
	}

	/** @type {(name: string, pixels: number) => string} */
	function fit(name, pixels) {
		const columns = Math.floor((pixels - 2 * inset) / character);
		if (columns < FEWEST_COLUMNS)
			return "";
		if (prefix(name, columns) === name)
			return name;
		const own = ownName(name);
		let rest = name.slice(own);
		for (const letter of Array.from(name.slice(0, own)).reverse()) {
			if (prefix(letter + rest, columns - 1) !== letter + rest)
				break;
			rest = letter + rest;
		}
		const lead = own ? "…" : "";
		const room = columns - lead.length;
		return lead + (prefix(rest, room) === rest ? rest : `${prefix(rest, room - 1)}…`);
	}

	/** @type {(frame: Frame, x: number, pixels: number) => void} */
	function place(frame, x, pixels) {
		const rect = find(frame.element, "rect");
		const label = fit(frame.name, pixels);
		let text = rect.nextElementSibling;
		set(rect, { x: x.toFixed(2), width: pixels.toFixed(2), rx: pixels > 3 ? 2 : 0 });
		rect.classList.toggle("wide", pixels > 3);
		if (label && !text) {
			const y = Number(rect.getAttribute("y")) + datum(plot, "baseline");
			rect.after(text = create(SVG, "text", { y }));
		}
		if (text)
			set(text, { x: (x + inset).toFixed(2) }).textContent = label;
	}

	function updateButton() {
		button.disabled = focus === whole && !input.value;
	}

	/** @param {Frame} target */
	function zoom(target) {
		focus = target.weight === whole.weight && target.parent === whole ? whole : target;
		const scale = width / focus.weight;
		focus.x = left;
		for (const frame of frames) {
			const inside = focus.index < frame.index && frame.index < focus.end;
			const under = frame.index <= focus.index && focus.index < frame.end;
			frame.element.classList.toggle("hidden", !inside && !under);
			frame.element.classList.toggle("below", under && frame !== focus);
			if (inside) {
				frame.x = (frame.parent?.x ?? 0) + frame.offset * scale;
				place(frame, frame.x, frame.weight * scale);
			} else if (under) {
				place(frame, left, width);
			}
		}
		updateButton();
	}

	function search() {
		const hits = matchNames(input.value, frames.map(({ parent, name }) => (parent === whole ? "" : name)));
		const [root] = frames;
		let weight = 0;
		let counted = 0;
		for (const frame of frames) {
			const hit = hits[frame.index];
			frame.element.classList.toggle("match", hit);
			// A match that stands on another adds nothing to the share.
			if (hit && frame.index >= counted && frame.index < root.end) {
				weight += frame.weight;
				counted = frame.end;
			}
		}
		const share = `${datum(plot, "pruned") ? "≥ " : ""}${(100 * weight / root.weight).toFixed(1)}%`;
		matched.textContent = input.value ? `Matched: ${share}` : "";
		plot.classList.toggle("searching", input.value !== "");
		updateButton();
	}

	function reset() {
		input.value = "";
		search();
		zoom(whole);
	}

	/** @type {(event: Event) => Frame | undefined} */
	function frameAt(event) {
		const element = event.target instanceof Element && event.target.closest("g");
		return element ? byElement.get(element) : undefined;
	}

	/** Puts back the title that was taken so that the browser would show no tip of its own. */
	let restoreTitle = () => {};

	/** @param {Frame} [frame] */
	function describe(frame) {
		restoreTitle();
		restoreTitle = () => {};
		details.replaceChildren();
		if (!frame)
			return;
		const title = find(frame.element, "title");
		const [name, amount, more] = ["b", "div", "div"].map((tag) => create(HTML, tag));
		name.textContent = frame.name;
		amount.textContent =
			(title.textContent ?? "").slice(frame.name.length).replace(/^ \((.*)\)$/, "$1");
		more.textContent = frame.element.getAttribute("data-more");
		details.append(name, amount, more);
		title.remove();
		restoreTitle = () => frame.element.prepend(title);
	}

	/** @param {MouseEvent} event */
	function follow({ clientX, clientY }) {
		const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM()?.inverse());
		const room = Math.min(height - y, window.innerHeight - clientY);
		const top = room > details.offsetHeight + 24 ? y + 20 : y - details.offsetHeight - 10;
		details.style.left = `${Math.max(0, Math.min(x + 12, left + width - details.offsetWidth))}px`;
		details.style.top = `${Math.max(0, top)}px`;
	}

	/** @param {KeyboardEvent} event */
	function onKey(event) {
		const wantsSearch = event.key === "/" ||
			(event.key === "f" && (event.ctrlKey || event.metaKey));
		if (event.key === "Escape") {
			reset();
			input.blur();
		} else if (wantsSearch && event.target !== input) {
			event.preventDefault();
			input.focus();
		}
	}

	function fitWindow() {
		// Asking for the width inside the scroll bar would lay out all frames one more time.
		const room = window.innerWidth - (height > window.innerHeight ? SCROLL_BAR : 0) - 2 * left;
		const wanted = alone && datum(plot, "fluid") ? Math.max(leastWidth, room) : leastWidth;
		const controls = Math.min(CONTROLS_WIDTH, wanted);
		set(holder, { x: left + wanted - controls + 2, width: controls });
		if (wanted === width)
			return;
		width = wanted;
		set(svg, { width: width + 2 * left, viewBox: `0 0 ${width + 2 * left} ${height}` });
		zoom(focus);
	}

	function keepControlsInSight() {
		set(holder, { y: Math.max(datum(toolbar, "top"), alone ? window.scrollY + 6 : 0) });
	}

	/** The top of a tall flame is mostly air. But a warning up there must not be missed. */
	function showRoot() {
		const y = Number(find(frames[0].element, "rect").getAttribute("y"));
		if (y > window.innerHeight && !svg.querySelector(".warning"))
			window.scrollTo(0, height);
	}

	function addControls() {
		const controls = create(HTML, "div", { id: "controls" });
		const overlay = create(SVG, "foreignObject", { id: "overlay", width: "100%", height });
		button.textContent = "Reset";
		controls.append(matched, input, button);
		holder.append(controls);
		overlay.append(details);
		svg.append(holder, overlay);
		plot.classList.add("live");
		updateButton();
	}

	addControls();
	keepControlsInSight();
	fitWindow();
	plot.addEventListener("click", (event) => zoom(frameAt(event) ?? focus));
	plot.addEventListener("mouseover", (event) => describe(frameAt(event)));
	plot.addEventListener("mouseout", () => describe());
	svg.addEventListener("mousemove", follow);
	input.addEventListener("input", search);
	button.addEventListener("click", reset);
	if (alone) {
		window.addEventListener("resize", fitWindow);
		window.addEventListener("scroll", keepControlsInSight);
		window.addEventListener("load", showRoot);
		document.addEventListener("keydown", onKey);
		input.value = new URLSearchParams(location.search).get("s") ?? "";
		if (input.value)
			search();
	}
})();
