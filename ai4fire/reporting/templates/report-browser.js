// The item browser. Data reaches the page only as text nodes, never as markup. report/browser.py writes the blocks.
const PAGE = 25, LONGEST_VALUE = 120;
const ROLES = { system: "System prompt", user: "Prompt", assistant: "Raw reply", reasoning: "Reasoning", "tool call": "Tool call", tool: "Tool result", error: "Error" };
const byId = (id) => document.getElementById(id);
const filters = byId("filters").elements, dialog = byId("item");
let task, matches = [], page = 0, opened = 0;

function make(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

function unpack(id) {
  const text = atob(byId(id).textContent), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function offer(select, choices, wanted) {
  select.replaceChildren(...choices.map(([value, label]) => new Option(label ?? value, value)));
  if (choices.some(([value]) => value === wanted)) select.value = wanted;
}

// A line is one system's attempt at one item, with its answer in each arm. A simple rule's arm is null.
async function load(system = "", arm = "") {
  const number = filters.task.value, index = await unpack(`index-${number}`), lines = new Map(), seen = [];
  if (number !== filters.task.value) return;
  for (const [row, entry, repeat, status, value, right, error] of index.answers) {
    const [system, arm] = index.entries[entry], key = `${row} ${repeat} ${system}`;
    if (!lines.has(key)) lines.set(key, { row, system, repeat, arms: new Map() });
    seen[row] = (seen[row] ?? -1) + 1;
    lines.get(key).arms.set(arm, { status, value, right, error, place: seen[row] });
  }
  task = { ...index, number, lines: [...lines.values()] };
  const arms = [...new Set(index.entries.map(([, arm]) => arm).filter(Boolean))];
  const systems = new Map(index.entries.map(([name, arm]) => [name, arm ? name : `${name} (simple rule)`]));
  offer(filters.system, [["", arms.length ? "all models" : "all simple rules"], ...systems], system);
  offer(filters.left, arms.map((arm) => [arm]), "bare");
  const beside = arm && arm !== filters.left.value ? arm : arms.find((each) => each !== filters.left.value);
  offer(filters.right, [["", "nothing"], ...arms.map((arm) => [arm])], beside);
  const judges = [index.rightBy && `Right and wrong are judged by “${index.rightBy}”.`, index.errorBy && `Closeness is judged by “${index.errorBy}”.`];
  byId("judged").textContent = judges.filter(Boolean).join(" ").replaceAll("_", " ");
  filter();
}

function shownArms() {
  const rule = !filters.left.value || task.entries.some(([name, arm]) => name === filters.system.value && !arm);
  filters.left.disabled = filters.right.disabled = rule;
  return rule ? [null] : [...new Set([filters.left.value, filters.right.value])].filter(Boolean);
}

function outcomes([left, right]) {
  const is = (answer, right) => answer?.right === right, known = (answer) => typeof answer?.error === "number";
  const tests = [["", "any", () => true]];
  if (task.rightBy && right) {
    tests.push(
      ["right-wrong", `right ${left}, wrong ${right}`, (a, b) => is(a, 1) && is(b, 0)],
      ["wrong-right", `wrong ${left}, right ${right}`, (a, b) => is(a, 0) && is(b, 1)],
      ["right", "both right", (a, b) => is(a, 1) && is(b, 1)],
      ["wrong", "both wrong", (a, b) => is(a, 0) && is(b, 0)],
    );
  } else if (task.rightBy) {
    tests.push(["right", "right", (a) => is(a, 1)], ["wrong", "wrong", (a) => is(a, 0)]);
  }
  if (task.errorBy && right) {
    tests.push(
      ["closer", `${right} closer than ${left}`, (a, b) => known(a) && known(b) && b.error < a.error],
      ["further", `${right} further off than ${left}`, (a, b) => known(a) && known(b) && b.error > a.error],
    );
  }
  const said = ({ status, value }) => JSON.stringify([status, value]);
  if (right) tests.push(["differ", "answers differ", (a, b) => a && b && said(a) !== said(b)]);
  if (task.items.some(([, , doubtful]) => doubtful)) tests.push(["doubtful", "doubtful items", (a, b, item) => item[2]]);
  return tests;
}

function filter() {
  const arms = shownArms(), tests = outcomes(arms);
  offer(filters.outcome, tests, filters.outcome.value);
  const [, , wanted] = tests[filters.outcome.selectedIndex];
  const system = filters.system.value, status = filters.status.value, search = filters.search.value.trim().toLowerCase();
  const named = task.items.map(([id, , , question]) => `${id}\n${question}`.toLowerCase().includes(search));
  matches = task.lines.filter((line) => {
    if (!named[line.row] || (system && line.system !== system)) return false;
    const answers = arms.map((arm) => line.arms.get(arm));
    return answers.some((each) => each && (!status || each.status === status)) && wanted(answers[0], answers[1], task.items[line.row]);
  });
  const header = ["item", "system", "reference", ...arms.map((arm) => arm ?? "answer")];
  byId("listing").tHead.replaceChildren(make("tr", "", ...header.map((name) => make("th", "", name))));
  list(0);
}

function written(value, longest = LONGEST_VALUE) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  const round = (_, part) => (typeof part === "number" && !Number.isInteger(part) && longest < Infinity ? +part.toFixed(4) || part : part);
  const text = typeof value === "string" ? value : JSON.stringify(value, round);
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}

function described(answer, longest) {
  if (!answer) return [make("span", "soft", "not asked")];
  const { status, value, right } = answer, word = ["wrong", "right"][right];
  const said = status === "answered" ? written(value, longest) : make("i", "", status, value !== null && `, scored as ${written(value, longest)}`);
  return [said, word && " ", word && make("span", word, `(${word})`)];
}

const systemOf = (line) => line.system + (line.repeat ? `, repeat ${line.repeat + 1}` : "");

function list(number) {
  page = number;
  const first = page * PAGE, shown = matches.slice(first, first + PAGE), arms = shownArms();
  const rows = shown.map((line, offset) => {
    const [id, reference, doubtful, question] = task.items[line.row];
    const name = make("td", "", make("button", "", id), doubtful && " (doubtful)", make("small", "", question));
    const answers = arms.map((arm) => make("td", "", ...described(line.arms.get(arm))));
    const row = make("tr", "", name, make("td", "", systemOf(line)), make("td", "", written(reference)), ...answers);
    row.onclick = () => open(first + offset);
    return row;
  });
  byId("listing").tBodies[0].replaceChildren(...rows);
  const [from, to, all] = [first + 1, first + shown.length, matches.length].map((count) => count.toLocaleString("en"));
  byId("found").textContent = matches.length ? `${from} to ${to} of ${all}` : "Nothing matches.";
  byId("earlier").disabled = !page;
  byId("later").disabled = first + PAGE >= matches.length;
}

// From the cache if it is on this machine, else the small copy if the page holds one.
function frame(reference) {
  const small = byId(reference), absent = make("p", "soft", "[The image is not in this machine's cache.]");
  const sources = [task.frames[reference], small && `data:image/jpeg;base64,${small.textContent}`].filter(Boolean);
  if (!sources.length) return absent;
  const image = Object.assign(new Image(), { alt: "An image of the item", src: sources.shift() });
  image.onerror = () => (sources.length ? (image.src = sources.shift()) : image.replaceWith(absent));
  return image;
}

function turn([role, text]) {
  const pieces = role === "user" ? text.split(/\n?\[(image:[0-9a-f]{64}\.\w+)\]\n?/) : [text || "(empty)"];
  const shown = pieces.map((piece, at) => (at % 2 ? frame(piece) : piece && make("pre", role === "assistant" ? role : "", piece)));
  return make("div", "", make("small", "", ROLES[role] ?? role), ...shown);
}

function facts(title, values) {
  const rows = Object.entries(values).filter(([, value]) => value !== null && value.length !== 0).map(([name, value]) =>
    make("tr", "", make("th", "", name), make("td", "", Object.hasOwn(task.frames, value) ? frame(value) : written(value, Infinity))));
  return make("details", "", make("summary", "", title), make("table", "facts", ...rows));
}

async function open(position) {
  opened = position;
  const line = matches[position], [id, reference, doubtful] = task.items[line.row];
  const chunk = await unpack(`chunk-${task.number}-${Math.floor(line.row / task.perChunk)}`);
  if (line !== matches[opened]) return;
  const item = chunk.items[line.row % task.perChunk];
  const sides = shownArms().map((arm) => {
    const answer = line.arms.get(arm), turns = answer ? item.transcripts[answer.place].map((at) => chunk.turns[at]) : [];
    const unprompted = arm && turns.length && !turns.some(([role]) => role === "user" || role === "error");
    return make("article", "", make("h4", "", `${arm ?? line.system}: `, ...described(answer, Infinity)),
      unprompted ? make("p", "soft", "This reply was imported, without its prompt.") : "", ...turns.map(turn));
  });
  const rules = task.lines.filter((each) => each.row === line.row && each.arms.has(null) && each !== line);
  byId("item-name").textContent = `${id} · ${systemOf(line)}`;
  byId("item-body").replaceChildren(
    make("p", "", "Reference answer: ", make("b", "", written(reference, Infinity)), doubtful && " (flagged as doubtful)",
      make("small", "", ...rules.flatMap((rule) => [`${rule.system}: `, ...described(rule.arms.get(null)), ". "]))),
    make("div", "sides", ...sides), facts("About the item", item.about), item.inputs ? facts("Its inputs", item.inputs) : "");
  byId("previous").disabled = !position;
  byId("next").disabled = position + 1 === matches.length;
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

byId("filters").oninput = ({ target }) => (target === filters.task ? load(filters.system.value) : filter());
byId("filters").onsubmit = (event) => event.preventDefault();
byId("earlier").onclick = () => list(page - 1);
byId("later").onclick = () => list(page + 1);
byId("previous").onclick = () => open(Math.max(opened - 1, 0));
byId("next").onclick = () => open(Math.min(opened + 1, matches.length - 1));
byId("close").onclick = () => dialog.close();
document.addEventListener("click", ({ target }) => {
  if (!target.matches("a[data-system]")) return;
  byId("filters").reset();
  filters.task.value = target.dataset.task;
  load(target.dataset.system, target.dataset.arm);
});
load();
