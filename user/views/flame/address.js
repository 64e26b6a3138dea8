// SPDX-License-Identifier: GPL-2.0
// Keeps the view in the address's fragment, for both the SVG and the web page.
// @ts-check

/**
 * One thing that the address holds. `set` must make what it can of any text. A run of changes to a
 * `gradual` one, such as the letters of a search, is one step in the history.
 * @typedef {{get: () => string, set: (text: string) => void, gradual?: boolean}} AddressPart
 */

/**
 * Sets the parts from the address, in their order, now and whenever it changes; and writes them to it
 * after each action of the user's. A part is left out while it has the value that it has now.
 * @param {Record<string, AddressPart>} parts
 */
function keepInAddress(parts) {
	// In ms. Browsers refuse to change the history much more often.
	const INTERVAL = 150;
	const names = Object.keys(parts);
	const view = () => Object.fromEntries(names.map((name) => [name, parts[name].get()]));
	const initial = view();
	let written = initial;
	let writtenAt = -INTERVAL;
	let run = "";
	let timer = 0;

	function read() {
		const fragment = new URLSearchParams(location.hash.slice(1));
		const query = new URLSearchParams(location.search);
		for (const name of names) {
			// flamegraph.pl's links have the search in the query.
			const text = fragment.get(name) ?? (name === "s" ? query.get(name) : null) ?? initial[name];
			if (text !== parts[name].get())
				parts[name].set(text);
		}
		[written, run] = [view(), ""];
	}

	function write() {
		const now = view();
		const changed = names.filter((name) => now[name] !== written[name]);
		if (!changed.length)
			return;
		const url = new URL(location.href);
		const cause = changed.every((name) => parts[name].gradual) ? changed[0] : "";
		const goesOn = cause && cause === run;
		if (url.searchParams.has("s"))
			url.searchParams.delete("s");
		url.hash = String(new URLSearchParams(Object.entries(now).filter(([name, text]) => text !== initial[name])))
			.replace(/%7E/g, "~");
		[written, writtenAt, run] = [now, performance.now(), cause];
		history[goesOn ? "replaceState" : "pushState"](null, "", url.href);
	}

	function writeSoon() {
		timer ||= window.setTimeout(() => {
			timer = 0;
			write();
		}, writtenAt + INTERVAL - performance.now());
	}

	read();
	window.addEventListener("popstate", read);
	for (const type of ["click", "dblclick", "input", "keydown", "pointerup", "wheel"])
		document.addEventListener(type, writeSoon, { capture: true, passive: true });
	document.addEventListener("change", () => {
		write();
		run = "";
	});
}

/**
 * Names an item, as `read` or, for the third of that name, `read~2`. Unlike a number, this still means
 * something once the picture is drawn from another recording. Item 0, the root, is "".
 * @type {(item: number, nameOf: (item: number) => string) => string}
 */
function toReference(item, nameOf) {
	if (item <= 0)
		return "";
	const name = nameOf(item);
	let namesakes = 0;
	for (let other = 1; other < item; other++)
		namesakes += Number(nameOf(other) === name);
	return namesakes || /^$|~\d+$/.test(name) ? `${name}~${namesakes}` : name;
}

/**
 * With too few of that name it is the last of them, and with none the root.
 * @type {(reference: string, count: number, nameOf: (item: number) => string) => number}
 */
function fromReference(reference, count, nameOf) {
	const [, name = reference, namesakes = 0] = /^(.*)~(\d+)$/s.exec(reference) ?? [];
	let found = 0;
	for (let item = 1, left = Number(namesakes); reference && item < count && left >= 0; item++)
		if (nameOf(item) === name)
			[found, left] = [item, left - 1];
	return found;
}
