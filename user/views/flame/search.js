// SPDX-License-Identifier: GPL-2.0
// Matches frames against a search, for both the SVG and the web page.
// @ts-check

/**
 * Which of the names a search finds. A term is plain text if some name has it, or if it is in
 * brackets, as "[unknown]" is, and otherwise a regular expression. Case matters only if it has a capital.
 * @type {(term: string, names: string[]) => boolean[]}
 */
function matchNames(term, names) {
	const anyCase = term === term.toLowerCase();
	const plain = names.map((name) => term !== "" && (anyCase ? name.toLowerCase() : name).includes(term));
	if (!term || plain.includes(true) || /^\[[^\]]*\]$/.test(term))
		return plain;
	try {
		const pattern = new RegExp(term, anyCase ? "i" : "");
		return names.map((name) => name !== "" && pattern.test(name));
	} catch {
		return plain;
	}
}
