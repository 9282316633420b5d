// Shows the view that the address holds. Every control changes the address first.
const byId = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);
const folded = (text) => text.normalize("NFKC").toLowerCase();
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const groups = JSON.parse(byId("data").textContent);
const runs = new Map(groups.flatMap((group) => group.runs.map((run) => [run.name, { ...run, group }])));
const FILTERS = ["gold", "predicted", "search", "order"];
let view = {};

// With a run that the report has, and only labels that this run has.
function possible(wanted) {
  const run = runs.get(wanted.run) ?? runs.values().next().value;
  const label = (name) => (run.group.labels.includes(name) ? name : "");
  const order = wanted.order === "least" ? "least" : "";
  return { ...wanted, run: run.name, gold: label(wanted.gold), predicted: label(wanted.predicted), order };
}

// A word may be part of the text. An id must be whole, since ids often share most of their letters.
function matches(post, search) {
  const id = folded(post[0]);
  post.searched ??= folded(post[2] ?? "");
  return search === id || search.split(/\s+/).every((term) => term === id || post.searched.includes(term));
}

function showErrors({ group, errors, heat, falls }) {
  const { gold, predicted, order } = view;
  const search = folded(view.search).trim();
  const found = errors.filter(([number, label]) => {
    const post = group.posts[number];
    return (!gold || post[1] === gold) && (!predicted || label === predicted) && (!search || matches(post, search));
  });
  if (order) found.reverse();
  const draw = ([number, label, probability, fold]) => {
    const [post, marks] = [group.posts[number], heat[number]];
    const remark = `probability ${probability.toFixed(2)} · fold ${fold}`;
    return card(post, post[1], label, remark, marks && ((text) => heated(text, marks, falls)));
  };
  const filters = [gold && `gold ${gold}`, predicted && `predicted ${predicted}`, search && `“${search}”`].filter(Boolean);
  const among = filters.length ? ` with ${filters.join(", ")} (${errors.length.toLocaleString("en")} in all)` : "";
  list(byId("errors"), found, draw, `${counted(found.length, "error")}${among}, the ${order || "most"} confident first`);
}

function showSuspects(group) {
  const draw = ({ post, given, preferred, runs: verdicts }) => {
    const remark = `probability ${preferred[1].toFixed(2)}, against ${given[1].toFixed(2)} for the gold label`;
    const item = card(group.posts[post], given[0], preferred[0], remark);
    const each = verdicts.map(([label, probability], at) =>
      element("span", "", `${group.runs[at].name}: `, element("bdi", "", label), ` ${probability.toFixed(2)}`),
    );
    if (each.length > 1) item.append(element("p", "aside", ...each));
    return item;
  };
  list(byId("suspects"), group.suspects, draw, counted(group.suspects.length, "post"));
}

function showGroup(group) {
  for (const id of ["gold", "predicted"]) {
    byId(id).replaceChildren(new Option("Any label", ""), ...group.labels.map((label) => new Option(label, label)));
  }
  for (const node of all("[data-group]")) node.hidden = groups[node.dataset.group] !== group;
  byId("suspects-of").textContent = group.title;
  showSuspects(group);
}

function showRun(run) {
  for (const node of all("[data-details]")) node.hidden = node.dataset.details !== run.name;
  for (const node of all("[data-row]")) node.ariaCurrent = String(node.dataset.row === run.name);
  byId("errors-of").textContent = run.name;
  byId("heat-note").textContent = run.note;
  byId("heat-key").hidden = !Object.keys(run.heat).length;
}

// Draws only what changed, so that a list keeps its length when a link merely leads to another section.
function show(wanted) {
  const before = view;
  view = possible(wanted);
  const run = runs.get(view.run);
  if (run.group !== runs.get(before.run)?.group) showGroup(run.group);
  if (view.run !== before.run) showRun(run);
  if (["run", ...FILTERS].some((name) => view[name] !== before[name])) showErrors(run);
  for (const name of ["run", ...FILTERS]) if (byId(name).value !== view[name]) byId(name).value = view[name];
  byId("hide").checked = document.body.classList.toggle("discreet", Boolean(view.hide));
  byId("missing").hidden = !wanted.run || runs.has(wanted.run);
  byId("missing").textContent = `This report has no run named ${wanted.run}. It shows ${view.run}.`;
  for (const link of all("nav a, .results a, article:not([hidden]) a")) link.href = addressOf(after(link.dataset));
}

const after = (change) => possible({ ...view, ...change });

// `how` is "pushState" for a step that Back undoes, or "replaceState".
function go(change, how = "pushState") {
  const next = after(change);
  history[addressOf(next) === location.hash ? "replaceState" : how]({ visited: true }, "", addressOf(next));
  show(next);
}

function openSection() {
  const heading = [...all("section h2")].find((each) => each.closest("section").id === view.at && each.offsetParent);
  heading?.scrollIntoView();
  heading?.focus({ preventScroll: true });
}

// After a load, Back or a pasted link. The browser itself returns to the place in a view that was visited.
// Posts that the reader has hidden stay hidden.
function followAddress() {
  const wanted = viewInAddress();
  const visited = history.state?.visited;
  wanted.hide ||= view.hide;
  show(wanted);
  if (!byId("missing").hidden) return scrollTo(0, 0);
  history.replaceState({ visited: true }, "", addressOf(view));
  if (!visited) openSection();
}

document.onclick = (event) => {
  const link = event.target.closest("a[data-at]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.dataset);
  openSection();
};
byId("run").onchange = ({ target }) => go({ run: target.value });
byId("hide").onchange = ({ target }) => go({ hide: target.checked ? "1" : "" }, "replaceState");
for (const name of ["gold", "predicted", "order"]) byId(name).onchange = ({ target }) => go({ [name]: target.value, at: "errors" });
byId("search").oninput = ({ target }) => go({ search: target.value, at: "errors" }, view.search ? "replaceState" : "pushState");
window.onpopstate = followAddress;
window.onbeforeprint = () => {
  const closed = all("details:not([open])");
  for (const each of closed) each.open = true;
  window.onafterprint = () => closed.forEach((each) => (each.open = false));
};
followAddress();
