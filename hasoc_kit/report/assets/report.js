"use strict";
// Posts, ids and labels reach the page only as text nodes.
const PAGE = 20;
const byId = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);
const groups = JSON.parse(byId("data").textContent);
const folded = (text) => text.normalize("NFKC").toLowerCase();
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
let group, run;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

// The text with its heat, and a line that names the heaviest words. Offsets count code points, as in Python.
function body(text, words = []) {
  if (text === null) return [];
  const characters = Array.from(text);
  const cut = (start, end) => characters.slice(start, end).join("");
  const heaviest = [...words].sort((a, b) => b[2] - a[2]).slice(0, 3).filter((word) => word[2] > 0);
  const post = element("p", "text");
  post.dir = "auto";
  let done = 0;
  for (const [start, end, weight] of words) {
    if (end <= done || !weight || weight < heaviest[0][2] / 10) continue;
    const word = element("span", "heat", cut(Math.max(start, done), end));
    word.style.setProperty("--heat", (weight / heaviest[0][2]).toFixed(2));
    word.title = `weight ${weight.toFixed(2)}`;
    post.append(cut(done, start), word);
    done = end;
  }
  post.append(cut(done));
  const named = heaviest.map(([start, end, weight]) => element("span", "", element("bdi", "", cut(start, end)), ` ${weight.toFixed(2)}`));
  return named.length ? [post, element("p", "aside heaviest", "Heaviest:", ...named)] : [post];
}

function card(post, predicted, remark, words) {
  const [id, gold, text] = group.posts[post];
  const labels = element("span", "", "gold ", element("bdi", "tag", gold), " → predicted ", element("bdi", "tag wrong", predicted));
  const heading = element("p", "about", labels, element("span", "", remark), element("bdi", "id", id));
  return element("li", "card", heading, ...body(text, words));
}

// Draws a page at a time, so the cost does not grow with the number of posts.
function list(section, items, draw, summary) {
  const posts = section.querySelector(".posts");
  const more = section.querySelector("button");
  more.onclick = () => {
    posts.append(...items.slice(posts.children.length, posts.children.length + PAGE).map(draw));
    more.hidden = posts.children.length === items.length;
  };
  section.querySelector(".count").textContent = summary;
  posts.replaceChildren();
  more.onclick();
}

function showErrors() {
  const terms = folded(byId("search").value).split(/\s+/).filter(Boolean);
  const [gold, predicted] = [byId("gold").value, byId("predicted").value];
  const found = run.errors.filter(([number, label]) => {
    const post = group.posts[number];
    if ((gold && post[1] !== gold) || (predicted && label !== predicted)) return false;
    return terms.every((term) => (post.searched ??= folded(`${post[0]} ${post[2] ?? ""}`)).includes(term));
  });
  if (byId("order").value === "least") found.reverse();
  const draw = ([post, label, probability, fold]) => card(post, label, `p = ${probability.toFixed(2)} · fold ${fold}`, run.heat[post]);
  list(byId("errors"), found, draw, `${found.length.toLocaleString("en")} of ${counted(run.errors.length, "error")}.`);
}

function showSuspects() {
  const draw = ([post, votes]) => {
    const item = card(post, [...new Set(votes.map(([label]) => label))].join(", "), "");
    const each = votes.map(([label, probability], at) => element("span", "", `${group.runs[at].name}: ${label} ${probability.toFixed(2)}`));
    item.append(element("p", "aside", ...each));
    return item;
  };
  list(byId("suspects"), group.suspects, draw, `${counted(group.suspects.length, "post")}.`);
}

function choose(key) {
  const [number, place] = key.split("-");
  if (group !== groups[number]) {
    group = groups[number];
    for (const id of ["gold", "predicted"]) {
      byId(id).replaceChildren(new Option("Any label", ""), ...group.labels.map((label) => new Option(label, label)));
    }
    showSuspects();
  }
  run = group.runs[place];
  byId("run").value = key;
  for (const node of all("[data-run]")) node.hidden = node.dataset.run !== key;
  for (const node of all("[data-group]")) node.hidden = node.dataset.group !== number;
  for (const node of all("[data-row]")) node.ariaCurrent = String(node.dataset.row === key);
  byId("errors-of").textContent = run.name;
  byId("suspects-of").textContent = all("[data-group]")[number].dataset.title;
  byId("heat-note").textContent = run.note;
  byId("heat-key").hidden = !Object.keys(run.heat).length;
  showErrors();
}

// An address that ends in #run-0-1 opens the second run of the first table.
function follow() {
  const key = location.hash.replace("#run-", "");
  if (![...byId("run").options].some((option) => option.value === key)) return;
  choose(key);
  byId("details").scrollIntoView();
}

const hide = () => document.body.classList.toggle("discreet", byId("hide").checked);
byId("hide").onchange = hide;
byId("run").onchange = () => choose(byId("run").value);
for (const id of ["search", "gold", "predicted", "order"]) byId(id).oninput = showErrors;
for (const link of all("[data-row] a")) link.addEventListener("click", () => link.hash === location.hash && follow());
for (const cell of all("[data-gold]")) {
  cell.onclick = () => {
    byId("search").value = "";
    for (const id of ["gold", "predicted"]) byId(id).value = cell.dataset[id];
    showErrors();
  };
}
window.onhashchange = follow;
window.onpageshow = hide;
choose("0-0");
follow();
