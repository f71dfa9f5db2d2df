// The list of bags. The address holds all of its state, so reloading, Back and links keep it.
const PAGE_SIZE = 20;
const keys = data.keys;
const everyBag = columns.id.values.map((_, bag) => bag);
const collator = new Intl.Collator(undefined, { numeric: true });
const folded = (text) => String(text).normalize("NFKD").replace(/\p{M}/gu, "").trim().toLowerCase();
const foldedIds = columns.id.values.map(folded);
const FILTERS = ["find", "show", "rule", "label", "called"];

function readState() {
  const hash = location.hash.slice(1);
  const state = hash.includes("=") ? Object.fromEntries(new URLSearchParams(hash)) : { at: hash };
  if (!keys.includes(state.sort)) delete state.sort;
  if (!["called", "held"].includes(state.show) || !columns[state.show] || !byId("show")) delete state.show;
  if (!/^\d+$/.test(state.rule) || !reasons.holds[state.rule]) delete state.rule;
  return state;
}

function address(changes) {
  const entries = Object.entries({ ...readState(), at: "why", ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value))}`;
}

function go(changes, replace = false) {
  if (address(changes) !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address(changes));
  render();
}

function matching(state) {
  const wanted = folded(state.find ?? "");
  const holds = (bag) => (parseInt(reasons.holds[state.rule][bag >> 2], 16) >> (3 - (bag & 3))) & 1;
  const inCell = (bag) => !state.label
    || (String(columns.label.values[bag]) === state.label && String(columns[state.show].values[bag]) === state.called);
  const exactness = (bag) => wanted && (cellText("id", bag) === state.find.trim()) + (foldedIds[bag] === wanted);
  const column = columns[sortKey(state)];
  return everyBag
    .filter((bag) => foldedIds[bag].includes(wanted))
    .filter((bag) => !state.show || (isWrong(state.show, bag) && inCell(bag)))
    .filter((bag) => !state.rule || holds(bag))
    .sort((a, b) => exactness(b) - exactness(a) || compare(column, a, b, state.order === "rising"));
}

function sortKey(state) {
  return state.sort ?? (data.nClasses ? "called-p" : "output-0");
}

function compare(column, left, right, rising) {
  const [a, b] = [column.values[left], column.values[right]];
  if (a === null || b === null) return (a === null) - (b === null); // Blanks go last both ways.
  const order = typeof a === "string" ? collator.compare(a, b) : column.by_size ? Math.abs(a) - Math.abs(b) : a - b;
  return rising ? order : -order;
}

function render() {
  const state = readState();
  const bags = matching(state);
  const named = state.bag === undefined ? -1 : bags.findIndex((bag) => cellText("id", bag) === state.bag);
  const last = Math.max(0, Math.ceil(bags.length / PAGE_SIZE) - 1);
  const page = named >= 0 ? Math.floor(named / PAGE_SIZE) : Math.min(Math.max(parseInt(state.page) - 1 || 0, 0), last);
  const shown = bags.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
  const chosen = named >= 0 ? bags[named] : shown[0];
  for (const name of ["find", "show", "rule"]) {
    if (byId(name) && byId(name).value !== (state[name] ?? "")) byId(name).value = state[name] ?? "";
  }
  document.querySelectorAll("#bags th").forEach((header, index) => {
    const direction = state.order === "rising" ? "ascending" : "descending";
    header.setAttribute("aria-sort", keys[index] === sortKey(state) ? direction : "none");
  });
  for (const [id, to] of [["previous", page - 1], ["next", page + 1]]) {
    const open = to >= 0 && to <= last;
    byId(id).setAttribute("aria-disabled", !open); // A disabled button would lose the focus.
    byId(id).onclick = () => open && go({ page: to + 1, bag: "" });
  }
  byId("place").textContent = placeText(state, page * PAGE_SIZE, shown.length, bags.length);
  byId("clear").hidden = !FILTERS.some((name) => state[name]);
  showRows(shown, chosen);
  explain(chosen);
}

function placeText(state, first, count, total) {
  const parts = [count ? `${first + 1} to ${first + count} of ${numberText(total)}` : "No", `${data.noun}s`];
  if (state.show) parts.push(state.show === "held" ? "that were wrong when held out" : "that this model gets wrong");
  const labels = columns.label?.labels;
  if (state.show && state.label) parts.push(`(${labels[state.label]}, called ${labels[state.called] ?? "nothing"})`);
  if (state.rule) parts.push(`for which ${columns.reason.labels[state.rule]} holds`);
  if (state.find) parts.push(`with “${state.find}” in the id`);
  return `${parts.join(" ")}.`;
}

function showRows(shown, chosen) {
  const body = document.querySelector("#bags tbody");
  const hadFocus = body.contains(document.activeElement);
  body.replaceChildren();
  for (const bag of shown) {
    const row = add(body, "tr");
    const link = add(add(row, "td"), "a", cellText("id", bag));
    link.href = address({ bag: cellText("id", bag), page: "" });
    for (const key of keys.slice(1)) add(row, "td", cellText(key, bag), isWrong(key, bag) ? "wrong" : "");
    row.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      go({ bag: cellText("id", bag), page: "" });
      if (event.detail && byId("panel").offsetTop > row.offsetTop + body.offsetHeight) byId("panel").scrollIntoView();
    };
    row.onkeydown = (event) => {
      const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
      if (!next) return;
      event.preventDefault();
      go({ bag: next.querySelector("a").textContent, page: "" }, true);
    };
    if (bag === chosen) row.setAttribute("aria-current", "true");
    if (bag === chosen && hadFocus) link.focus();
  }
}

function arrive() {
  render();
  const heading = document.querySelector(`h2[id="${CSS.escape(readState().at ?? "")}"]`);
  heading?.scrollIntoView();
  heading?.focus({ preventScroll: true });
}

function listen() {
  const fresh = { page: "", bag: "" };
  for (const key of keys) {
    add(add(document.querySelector("#bags thead tr"), "th"), "button", columns[key].title).onclick = () => {
      const state = readState();
      const rising = key === sortKey(state) ? state.order !== "rising" : key === "id";
      go({ sort: key, order: rising ? "rising" : "", ...fresh });
    };
  }
  byId("find").oninput = (event) => go({ find: event.target.value, ...fresh }, Boolean(readState().find));
  byId("rule").onchange = (event) => go({ rule: event.target.value, ...fresh });
  byId("show")?.addEventListener("change", (event) => go({ show: event.target.value, label: "", called: "", ...fresh }));
  document.querySelector(".controls").onsubmit = (event) => event.preventDefault();
  for (const link of document.querySelectorAll("nav a")) {
    link.onclick = (event) => {
      event.preventDefault();
      go({ at: link.hash.slice(1) });
      arrive();
    };
  }
  addEventListener("hashchange", arrive);
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("details:not([open], .optional)")];
    for (const details of opened) details.open = true;
  });
  addEventListener("afterprint", () => opened.forEach((details) => (details.open = false)));
}

unpackReasons().then(() => {
  listen();
  arrive();
});
