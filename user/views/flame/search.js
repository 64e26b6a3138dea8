// SPDX-License-Identifier: GPL-2.0
// Matches frames against a search, for both the SVG and the web page.
// @ts-check

/**
 * Which of the names a search finds. A term is plain text if some name has it, or if it is in
 * brackets, as "[unknown]" is, and otherwise a regular expression. Case matters only if it has a capital.
 * @type {(term: string, names: string[]) => boolean[]}
 */
function matchNames(term, names) {
	/** @param {string} source */
	const test = (source) => {
		const pattern = new RegExp(source, term === term.toLowerCase() ? "i" : "");
		return names.map((name) => term !== "" && name !== "" && pattern.test(name));
	};
	const literal = term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
	try {
		const plain = test(literal);
		return literal === term || plain.includes(true) || /^\[[^\]]*\]$/.test(term) ? plain : test(term);
	} catch {
		return names.map(() => false);
	}
}
