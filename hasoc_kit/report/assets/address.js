"use strict";
// The address holds the whole view, as in #run=NAME&gold=HOF&at=errors, so reload, Back and copied links agree.
// `at` is the section to open. An empty value is the default, and is left out.
const VIEW = ["run", "gold", "predicted", "search", "order", "hide", "at"];

function viewInAddress() {
  const hash = location.hash.slice(1);
  const given = new URLSearchParams(hash.includes("=") ? hash : { at: hash });
  return Object.fromEntries(VIEW.map((name) => [name, given.get(name) ?? ""]));
}

function addressOf(view) {
  return `#${new URLSearchParams(VIEW.filter((name) => view[name]).map((name) => [name, view[name]]))}`;
}
