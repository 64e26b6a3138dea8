// SPDX-License-Identifier: GPL-2.0
// Warns if the page's file is cut short.
// It comes first in the file, so that it runs even if the other scripts are cut off.
// @ts-check

document.addEventListener("DOMContentLoaded", () => {
	if (document.getElementById("end"))
		return;
	const notice = Object.assign(document.createElement("p"), {
		className: "failure",
		textContent: "This file is cut short. Copy it again, or make it again with ktrail.",
	});
	document.body.replaceChildren(notice);
});
