"use strict";
// The list of bags. Everything from the data goes in through textContent, so it stays text.
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE_SIZE = 25;
const everyBag = data.fired.map((_, bag) => bag);
const collator = new Intl.Collator(undefined, { numeric: true });
const view = { column: data.sort, descending: true, page: 0, chosen: null, bags: everyBag };
const byId = (id) => document.getElementById(id);

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function cellText(column, bag) {
  const value = column.values[bag];
  if (value === null) return "";
  if (column.labels) return column.labels[value];
  return column.decimals ? value.toFixed(column.decimals) : String(value);
}

function isWrong(column, bag) {
  return column.judged && column.values[bag] !== data.truth[bag];
}

function compare(column, left, right) {
  const [a, b] = [column.values[left], column.values[right]];
  if (a === null || b === null) return (a === null) - (b === null); // Blanks go last both ways.
  const order = typeof a === "string" ? collator.compare(a, b) : a - b;
  return view.descending ? -order : order;
}

function arrange() {
  const wanted = byId("find").value.trim().toLowerCase();
  const judge = byId("mistakes")?.checked && data.columns.findLast((column) => column.judged);
  view.bags = everyBag
    .filter((bag) => cellText(data.columns[0], bag).toLowerCase().includes(wanted))
    .filter((bag) => !judge || isWrong(judge, bag))
    .sort((left, right) => compare(data.columns[view.column], left, right));
  document.querySelectorAll("#bags th").forEach((header, index) => {
    const direction = view.descending ? "descending" : "ascending";
    header.setAttribute("aria-sort", index === view.column ? direction : "none");
  });
  showPage(0);
}

function showPage(page) {
  view.page = page;
  const first = page * PAGE_SIZE;
  const shown = view.bags.slice(first, first + PAGE_SIZE);
  const body = document.querySelector("#bags tbody");
  body.replaceChildren();
  for (const bag of shown) {
    const row = add(body, "tr");
    for (const column of data.columns) {
      add(row, "td", cellText(column, bag), isWrong(column, bag) ? "wrong" : "");
    }
    row.tabIndex = 0;
    row.onclick = () => choose(bag, row);
    row.onkeydown = (event) => event.key === "Enter" && choose(bag, row);
    if (bag === view.chosen) row.setAttribute("aria-current", "true");
  }
  const total = view.bags.length.toLocaleString("en");
  byId("place").textContent = shown.length ? `${first + 1} to ${first + shown.length} of ${total}` : "none";
  byId("previous").disabled = page === 0;
  byId("next").disabled = first + PAGE_SIZE >= view.bags.length;
}

function choose(bag, row) {
  view.chosen = bag;
  document.querySelector("#bags [aria-current]")?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
  const panel = byId("why");
  panel.replaceChildren();
  add(panel, "h3", `${data.columns[0].title} ${cellText(data.columns[0], bag)}`);
  const facts = data.columns.filter((column) => column.headline);
  add(panel, "p", facts.map((column) => `${column.title}: ${cellText(column, bag) || "none"}`).join(", "));
  data.fired[bag].forEach((fired) => showRule(panel, fired));
  const others = data.counts[bag] - data.fired[bag].length;
  if (!data.counts[bag]) add(panel, "p", "No rule fired.", "fired");
  if (others) add(panel, "p", `${others} more fired, and counted for less.`, "fired soft");
}

function showRule(panel, [number, strength, contribution, instance, values, about]) {
  const rule = data.rules[number];
  const block = add(panel, "div", "", contribution < 0 ? "fired against" : "fired");
  const heading = add(block, "p");
  add(heading, "strong", `Rule ${number}`);
  const signed = contribution > 0 ? `+${contribution}` : contribution;
  heading.append(` fired at ${strength}${contribution === null ? "" : `, contributing ${signed}`}`);
  add(add(block, "div", "", "bar"), "div").style.width = `${100 * strength}%`;
  const text = add(block, "code", "", "rule");
  rule.phrases.forEach((half, index) => {
    for (const phrase of half) add(text, "span", phrase, index ? "then" : "").after(" ");
  });
  const readings = values.map((value, index) => `${rule.features[index]} = ${value ?? "empty"}`);
  const name = `Instance ${instance}${about ? ` (${about})` : ""}`;
  const parts = [data.onBags ? name : "", readings.join(", ")];
  add(block, "p", parts.filter(Boolean).join(": "), "witness");
}

data.columns.forEach((column, index) => {
  add(add(document.querySelector("#bags thead tr"), "th"), "button", column.title).onclick = () => {
    view.descending = index === view.column && !view.descending;
    view.column = index;
    arrange();
  };
});
byId("find").oninput = arrange;
byId("mistakes")?.addEventListener("change", arrange);
byId("previous").onclick = () => showPage(view.page - 1);
byId("next").onclick = () => showPage(view.page + 1);
arrange();
document.querySelector("#bags tbody tr").click();
