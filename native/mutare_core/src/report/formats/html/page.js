// The page around the code: filters, the file tree, the overview and stepping. All that a reader
// chooses is kept in the address, so any view can be shared.

const byId = (id) => document.getElementById(id);
const DEFAULT_STATUSES = "survived,no_coverage";

const mutants = files.flatMap((file) => file.mutants.map((mutant) => Object.assign(mutant, { file })));
mutants.forEach((mutant, index) => (mutant.index = index));
const mutantById = new Map(mutants.map((mutant) => [mutant.id, mutant]));
const fileByPath = new Map(files.map((file) => [file.path, file]));

let state = {};
let code = null;

const isInFamily = (mutant) => !state.family || mutant.family === state.family;
const isShown = (mutant) => isInFamily(mutant) && state.statuses.includes(statusNames[mutant.status]);
const isSurvivor = (mutant) => isInFamily(mutant) && statusNames[mutant.status] === "survived";

function fromAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  const mutant = mutantById.get(query.get("mutant")) ?? null;
  return {
    mutant,
    file: mutant?.file ?? fileByPath.get(query.get("file")) ?? null,
    statuses: (query.get("status") ?? DEFAULT_STATUSES).split(",").filter(Boolean),
    family: query.get("family") ?? "",
  };
}

function address(changes) {
  const { file, mutant, statuses, family } = { ...state, mutant: null, ...changes };
  const query = new URLSearchParams();
  // The file is named too, so that a link to a mutant that is gone still opens the right place.
  if (mutant ?? file) query.set("file", (mutant?.file ?? file).path);
  if (mutant) query.set("mutant", mutant.id);
  if (statuses.join() !== DEFAULT_STATUSES) query.set("status", statuses.join());
  if (family) query.set("family", family);
  return `#${query}`;
}

// Only a move to another file adds to the history, so that Back does not undo each step.
function change(changes) {
  const next = { ...state, ...changes };
  next.file = next.mutant?.file ?? next.file;
  history[next.file === state.file ? "replaceState" : "pushState"](null, "", address(next));
  show(next);
}

function show(next) {
  const isRefiltered = next.family !== state.family || `${next.statuses}` !== `${state.statuses}`;
  const hasMoved = next.file !== state.file;
  state = next;
  if (isRefiltered) drawFilters();
  if (isRefiltered || hasMoved) {
    const main = byId("main");
    const scrolled = hasMoved ? 0 : main.scrollTop;
    code = state.file && new CodeView(state.file, isShown, (mutant) => change({ mutant }));
    main.replaceChildren(...(code ? [fileHeading(state.file), code.node] : [overview()]));
    main.scrollTop = scrolled;
    updateTree();
  }
  code?.select(state.mutant);
  const survivors = mutants.filter(isSurvivor);
  const place = survivors.indexOf(state.mutant);
  byId("place").textContent = place < 0 ? "" : `${place + 1} of ${survivors.length}`;
  byId("next").disabled = byId("previous").disabled = survivors.length === 0;
}

// To the nearest mutant that `wanted` accepts, from the selected one or from the top of the file.
function step(direction, wanted) {
  const top = state.file?.mutants[0].index ?? 0;
  const from = state.mutant?.index ?? (direction > 0 ? top - 1 : top);
  for (let distance = 1; distance <= mutants.length; distance++) {
    const mutant = mutants.at((from + direction * distance) % mutants.length);
    if (wanted(mutant)) return change({ mutant });
  }
}

const statusBoxes = [...new Set(mutants.map((mutant) => mutant.status))].sort().map((status) => {
  const name = statusNames[status];
  const onchange = ({ target }) => {
    const others = state.statuses.filter((other) => other !== name);
    change({ statuses: target.checked ? [...others, name] : others });
  };
  const [box, count] = [element("input", { type: "checkbox", name, onchange }), element("b")];
  byId("statuses").append(element("label", { className: name }, box, run.statuses[status], count));
  return { status, box, count };
});

function drawFilters() {
  const byStatus = Map.groupBy(mutants.filter(isInFamily), (mutant) => mutant.status);
  for (const { status, box, count } of statusBoxes) {
    box.checked = state.statuses.includes(box.name);
    count.textContent = byStatus.get(status)?.length ?? 0;
  }
  byId("family").value = state.family;
  byId("home").href = address({ file: null });
}

const scoreText = (score) => span(`score ${score.grade}`, score.text);

function bar(score) {
  const parts = { killed: score.detected, survived: score.survived, no_coverage: score.uncovered };
  const part = ([className, count]) => element("i", { className, style: `flex-grow: ${count}` });
  return span("bar", Object.entries(parts).map(part));
}

function drawTree() {
  const folders = new Map([["", byId("tree")]]);
  const split = (path) => [path.slice(0, Math.max(path.lastIndexOf("/"), 0)), path.split("/").pop()];
  const folder = (path) => {
    if (!folders.has(path)) {
      const [parent, name] = split(path);
      const summary = element("summary", {}, span("name", name), scoreText(run.folders[path]));
      folders.set(path, folder(parent).appendChild(element("details", { open: true }, summary)));
    }
    return folders.get(path);
  };
  for (const file of files) {
    const [parent, name] = split(file.path);
    file.count = element("span", { className: "count", title: "Mutants shown" });
    file.link = element("a", { title: file.path }, span("name", name), file.count, scoreText(file.score));
    folder(parent).append(file.link);
  }
}

function updateTree() {
  for (const file of files) {
    file.count.textContent = file.mutants.filter(isShown).length || "";
    file.link.href = address({ file });
    file.link.ariaCurrent = file === state.file ? "page" : null;
  }
  state.file?.link.scrollIntoView({ block: "nearest" });
}

function fileHeading({ path, score }) {
  const counts = `${score.detected} detected, ${score.survived} survived, ${score.uncovered} not covered`;
  return element("h2", { className: "file" }, path, scoreText(score), bar(score), span("faint", counts));
}

function table(className, titles, rows) {
  const row = (tag) => (cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return rows.length > 0 && element("table", { className }, titles && row("th")(titles), rows.map(row("td")));
}

function overview() {
  const paragraphs = (className, lines) => lines.map((line) => element("p", { className }, line));
  const section = (title, ...parts) => {
    const content = parts.flat().filter(Boolean);
    return content.length > 0 && element("section", {}, element("h2", {}, title), content);
  };
  const link = (text, changes) => element("a", { href: address(changes) }, text);
  const fileRow = (path) => {
    const file = fileByPath.get(path);
    const { detected, survived, uncovered } = file.score;
    return [link(path, { file }), bar(file.score), scoreText(file.score), detected, survived, uncovered];
  };
  const functionRow = ({ name, missed, mutant }) => [link(name, { mutant: mutantById.get(mutant) }), missed];
  const titles = ["File", "", "Score", "Detected", "Survived", "No coverage"];

  return element(
    "div",
    { className: "overview" },
    element("h1", {}, scoreText(run.score), bar(run.score)),
    paragraphs("faint", [run.how]),
    paragraphs("caveat", run.caveats),
    section("Files, worst first", table("files", titles, run.worst.map(fileRow))),
    section("Functions in which no mutant was detected", table("", null, run.unguarded.map(functionRow))),
    section("Notices", paragraphs("notice", run.notices)),
    section("Lanes", table("", null, run.lanes), paragraphs("faint", run.slowdowns)),
    section("Audit", paragraphs("", run.audit)),
  );
}

const keys = {
  n: () => step(1, isSurvivor),
  p: () => step(-1, isSurvivor),
  j: () => step(1, isShown),
  k: () => step(-1, isShown),
  Escape: () => change({ mutant: null }),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
  // A focused list would otherwise jump to the entry with that letter.
  event.preventDefault();
  keys[event.key]();
});
addEventListener("hashchange", () => show(fromAddress()));
byId("next").onclick = keys.n;
byId("previous").onclick = keys.p;
byId("family").onchange = ({ target }) => change({ family: target.value, mutant: null });
byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
};

document.title = `Mutare: ${run.project} ${run.score.text}`;
byId("project").textContent = run.project;
byId("headline").append(run.headline, run.caveats.length > 0 ? span("caveat", "partial") : "");
const families = [...new Set(mutants.map((mutant) => mutant.family))].sort();
byId("family").append(new Option("All families", ""), ...families.map((family) => new Option(family)));
drawTree();
show(fromAddress());
