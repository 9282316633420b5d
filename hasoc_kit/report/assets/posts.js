// Draws posts. Their texts, ids and labels reach the page only as text nodes.
const PAGE = 20;
const HANDLE_OR_LINK = /(@\w+|(?:https?:\/\/|www\.)\S+|\b(?:URL|RT)\b)/;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// By most of its words. A browser goes by the first letter, which is often that of a handle.
function direction(text) {
  const words = text.replace(new RegExp(HANDLE_OR_LINK, "g"), " ").match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= Math.max(words.length, 1) ? "rtl" : "ltr";
}

// Handles and links are set apart, or right-to-left text would show @user as user@.
const isolated = (text) => text.split(HANDLE_OR_LINK).map((part, at) => (at % 2 ? element("bdi", "", part) : part));

function paragraph(className, text, children = isolated(text)) {
  const node = element("p", className, ...children);
  node.dir = direction(text);
  return node;
}

// The text with its heat, and a line that names the heaviest words. Offsets count code points, as in Python.
// A mark's figure is a fall in probability if `falls`, and else a share.
function heated(text, marks, falls) {
  const characters = Array.from(text);
  const cut = (start, end) => characters.slice(start, end).join("");
  const shown = (figure) => (falls ? figure.toFixed(figure < 0.001 ? 4 : 3) : percent(figure));
  const weight = ([, , figure, words]) => figure / words;
  const heaviest = [...marks].sort((a, b) => weight(b) - weight(a)).slice(0, 3);
  const children = [];
  let done = 0;
  for (const mark of marks) {
    const [start, end, figure, words] = mark;
    const heat = weight(mark) / weight(heaviest[0]);
    if (end <= done || heat < 0.1) continue;
    const node = element("span", "heat", ...isolated(cut(Math.max(start, done), end)));
    node.style.setProperty("--heat", heat.toFixed(2));
    const without = words > 1 ? `these ${words} words` : "this word";
    node.title = falls ? `The probability falls by ${shown(figure)} without ${without}` : `${shown(figure)} of the weight`;
    children.push(...isolated(cut(done, start)), node);
    done = end;
  }
  const named = heaviest.map(([start, end, figure, words]) => {
    const name = words > 1 ? `${words} words from “${cut(start, Math.min(end, start + 24))}…”` : cut(start, end);
    return element("span", "", element("bdi", "", name), ` ${shown(figure)}`);
  });
  const lead = !falls ? "Largest shares:" : named.length ? "Largest falls:" : "Nothing that was left out lowers the probability.";
  return [paragraph("text", text, [...children, ...isolated(cut(done))]), element("p", "aside heaviest", lead, ...named)];
}

// `body` draws the text, if there is one.
function card([id, , text, context, votes], gold, predicted, remark, body = (text) => [paragraph("text", text)]) {
  const labels = element("span", "", "gold ", element("bdi", "tag", gold), " → predicted ", element("bdi", "tag wrong", predicted));
  const item = element("li", "card", element("p", "about", labels, element("span", "", remark), element("bdi", "id", id)));
  if (context) item.append(element("blockquote", "context", ...context.split("\n").map((line) => paragraph("", line))));
  if (text !== null) item.append(...body(text));
  if (votes?.length) {
    const shares = votes.map(([label, share]) => element("span", "", element("bdi", "", label), ` ${percent(share)}`));
    item.append(element("p", "aside votes", "Votes:", ...shares));
  }
  return item;
}

// Draws a page at a time, so the cost does not grow with the number of posts. `what` names all the items.
function list(section, items, draw, what) {
  const posts = section.querySelector(".posts");
  const more = section.querySelector("button");
  const extend = () => {
    const added = items.slice(posts.children.length, posts.children.length + PAGE).map(draw);
    posts.append(...added);
    more.hidden = posts.children.length === items.length;
    const shown = more.hidden ? "" : `The first ${posts.children.length.toLocaleString("en")} of `;
    section.querySelector(".count").textContent = `${shown}${what}.`;
    return added;
  };
  more.onclick = () => {
    const [first] = extend();
    first.tabIndex = -1;
    first.focus({ preventScroll: true });
  };
  posts.replaceChildren();
  extend();
}
