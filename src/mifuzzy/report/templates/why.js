// The panel that explains one bag. All data goes in through textContent, so it stays text.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const columns = data.columns;
let reasons; // As report/reasons.py describes them, once unpacked.

async function unpackReasons() {
  const bytes = Uint8Array.from(atob(byId("reasons").textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  reasons = await new Response(stream).json();
}

function add(parent, tag, text = "", className = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  if (className) element.className = className;
  return element;
}

function numberText(value, digits = 3, signDisplay = "auto") {
  if (value === null) return "none";
  const precision = { maximumSignificantDigits: digits, maximumFractionDigits: 0 };
  return value.toLocaleString("en", { ...precision, roundingPriority: "morePrecision", signDisplay });
}

const percentText = (share) => `${Math.round(100 * share)}%`;

function cellText(key, bag) {
  const column = columns[key];
  const value = column.values[bag];
  if (value === null) return "none";
  if (column.labels) return column.labels[value];
  if (key === "id") return String(value);
  return column.decimals ? value.toFixed(column.decimals) : numberText(value, 6);
}

function isWrong(key, bag) {
  const judged = columns.label?.labels && (key === "called" || key === "held");
  return Boolean(judged) && columns[key].values[bag] !== columns.label.values[bag];
}

function addBar(parent, share, className = "") {
  add(add(parent, "span", "", `bar ${className}`), "span").style.width = `${100 * share}%`;
}

function explain(bag) {
  const panel = byId("panel");
  panel.replaceChildren();
  panel.scrollTop = 0;
  if (bag === undefined) return add(panel, "p", `No ${data.noun} matches.`);
  const [base, total, own, size, instances, marks] = reasons.bags[bag];
  add(panel, "h3", `${columns.id.title} ${cellText("id", bag)}`);
  add(panel, "p", outcome("called", bag, "This model"), "outcome");
  if (columns.held) add(panel, "p", outcome("held", bag, "A refit that had not seen it"), "outcome soft");
  if (marks) add(panel, "p", `Take care: ${marks}.`, "marks");
  showSum(panel, bag, base, total, own);
  own.forEach((reason, index) => showReason(panel, reason, instances, index < 2));
  if (data.noun === "bag") showInstances(panel, bag, size, instances, own);
}

function outcome(key, bag, who) {
  if (!data.nClasses) {
    if (key === "held") return `${who} gave ${cellText(key, bag)}.`;
    const outputs = Object.keys(columns).filter((name) => name.startsWith("output-"));
    const keys = [...outputs, ...(columns.label ? ["label"] : [])];
    return keys.map((name) => `${columns[name].title}: ${cellText(name, bag)}`).join(", ");
  }
  const verdict = isWrong(key, bag) ? `That is wrong: it is ${cellText("label", bag)}.` : "That is right.";
  const chance = `${columns["called-p"].title}: ${cellText(`${key}-p`, bag)}`;
  return `${who} says ${data.target} is ${cellText(key, bag)} (${chance}). ${columns.label ? verdict : ""}`;
}

function showSum(panel, bag, base, total, own) {
  const label = data.nClasses === 2 ? columns.called.labels[data.shown] : data.nClasses && cellText("called", bag);
  const table = add(panel, "table", "", "sum");
  add(table, "caption", data.nClasses
    ? `This model's evidence that ${data.target} is ${label}: plus is for it, and minus against.`
    : `How this model comes to its ${data.target}:`);
  const largest = Math.max(...own.map((reason) => Math.abs(reason[2])));
  const amounts = own.filter((reason) => Math.abs(reason[2]) > 1e-5 * largest);
  const others = amounts.reduce((rest, reason) => rest - reason[2], total - base);
  const scale = Math.max(...amounts.map((reason) => Math.abs(reason[2])), Math.abs(others));
  const line = (name, amount, isPart) => {
    const row = add(table, "tr");
    add(row, "th", name);
    const cell = add(row, "td");
    if (isPart) addBar(cell, Math.abs(amount) / scale, amount < 0 ? "against" : "");
    add(row, "td", numberText(amount, data.nClasses ? 3 : 5, isPart || data.nClasses ? "exceptZero" : "auto"));
  };
  line(data.trained ? `base: a typical ${data.noun}` : "base", base, false);
  for (const [number, , amount] of amounts) line(columns.reason.labels[number], amount, true);
  if (Math.abs(others) > 0.002 * scale && Math.abs(others) > 2e-5 * Math.abs(total)) line("the other rules", others, true);
  line(`this ${data.noun}`, total, false);
}

function showReason(panel, [number, strength, , witness, conditions], instances, isOpen) {
  const rule = reasons.rules[number];
  const block = add(panel, "details", "", "reason");
  block.open = isOpen;
  const heading = add(block, "summary");
  add(heading, "strong", columns.reason.labels[number]);
  const holds = strength >= rule.threshold ? "holds" : "does not hold";
  heading.append(` ${holds}: it is ${percentText(strength)} true`);
  const usual = rule.usual === null ? "" : ` On average it is ${percentText(rule.usual)} true.`;
  const from = Math.abs(rule.threshold - 0.5) > 0.005 && rule.threshold <= 1 ? ` It holds from ${percentText(rule.threshold)}.` : "";
  add(block, "p", `${rule.text || "If it holds,"} ${rule.then}.${usual}${from}`, "soft");
  const instance = instances.find((entry) => entry[0] === witness);
  const line = add(block, "p", data.noun === "bag" ? `${rule.pooling} instance ${witness}. ` : "", "witness");
  if (instance) describeInstance(line, instance);
  const rest = rule.size - conditions.length;
  // A long rule over sentences or pictures is better known by them than by its numbers.
  const holder = rule.isLong && instance?.length > 2 ? add(block, "details") : block;
  if (holder !== block) add(holder, "summary", "Its conditions");
  const table = add(holder, "table", "", "truths");
  // Partly true conditions can together sink a rule. Then the weakest is the one that failed.
  const sunk = strength < rule.threshold && !rule.text && conditions[0]?.[1] >= 50 && conditions[0][1] < 100;
  conditions.forEach(([position, percent, value], index) => {
    const failed = percent < 50 || (sunk && index === 0);
    const row = add(table, "tr", "", failed ? "failed" : "held");
    add(row, "th", `${failed ? "✗" : "✓"} ${rule.conditions[position]}`);
    add(row, "td", value);
    add(row, "td", `${percent}% true`);
  });
  if (sunk) add(holder, "p", "Each is more true than not, but together they fall short.", "soft");
  const least = conditions.at(-1)?.[1], others = rest > 1 ? `${rest} other conditions are each` : "other condition is";
  if (rest) add(holder, "p", `These cost it most. Its ${others} ${least < 100 ? "at least " : ""}${least}% true.`, "soft");
}

function describeInstance(parent, [position, , caption, picture]) {
  if (Number.isInteger(picture)) {
    Object.assign(add(parent, "img"), { src: reasons.pictures[picture], alt: `instance ${position}` });
  }
  if (caption) parent.append(caption);
}

function showInstances(panel, bag, size, instances, own) {
  const label = data.nClasses && (data.shown === null ? cellText("called", bag) : columns.called.labels[data.shown]);
  const table = add(panel, "table", "", "instances");
  const which = instances.length < size ? `The witnesses and the highest of its ${numberText(size)} instances` : "Its instances";
  add(table, "caption", `${which}, each scored alone: ${data.nClasses ? `the probability of “${label}”` : data.target}.`);
  const ordered = [...instances].sort((a, b) => (instances.length < size ? b[1] - a[1] : a[0] - b[0]));
  for (const instance of ordered) {
    const row = add(table, "tr", "", instance[0] === own[0]?.[3] ? "leading" : "");
    add(row, "th", `instance ${instance[0]}`);
    describeInstance(add(row, "td", "", "text"), instance);
    if (data.nClasses) addBar(add(row, "td"), instance[1]);
    add(row, "td", data.nClasses && instance[1] !== null ? instance[1].toFixed(2) : numberText(instance[1], 4));
  }
}
