// One file's source, with its mutants in line. Shares a module with page.js.

const [run, files] = JSON.parse(document.getElementById("data").textContent);
const statusNames = run.statuses.map((name) => name.replace(" ", "_"));

// Strings among `children` become text nodes, so nothing from the run is ever read as markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child || child === 0) node.append(child);
  return node;
}

const span = (className, ...children) => element("span", { className }, ...children);

const PILLS = 5;
const LINES_PER_BLOCK = 100;

class CodeView {
  // `pick` is called with a mutant when its pill is pressed.
  constructor(file, isShown, pick) {
    Object.assign(this, { file, pick, selected: null, card: null, unfolded: new Set() });
    this.starting = Map.groupBy(file.mutants.filter(isShown), (mutant) => mutant.span[0]);
    this.rows = file.lines.map((_, index) => this.row(index + 1));
    this.node = element("div", { className: "code" });
    // The browser lays out only the blocks that are in sight.
    for (let first = 0; first < this.rows.length; first += LINES_PER_BLOCK) {
      const rows = this.rows.slice(first, first + LINES_PER_BLOCK);
      const block = element("div", { className: "block" }, rows);
      block.style.setProperty("--lines", rows.length);
      this.node.append(block);
    }
  }

  select(mutant) {
    const touched = [this.selected, mutant].filter(Boolean);
    this.selected = mutant;
    this.card?.remove();
    for (const { span: [first, , last] } of touched) {
      for (let line = first; line <= Math.min(last, this.rows.length); line++) this.redraw(line);
    }
    if (!mutant) return;
    this.card = card(mutant);
    const row = this.rows[mutant.span[0] - 1];
    row.after(this.card);
    const view = this.node.parentNode.getBoundingClientRect();
    const isInSight =
      row.getBoundingClientRect().top > view.top + 48 && this.card.getBoundingClientRect().bottom < view.bottom;
    if (!isInSight) this.card.scrollIntoView({ block: "center" });
  }

  redraw(line) {
    const row = this.row(line);
    this.rows[line - 1].replaceWith(row);
    this.rows[line - 1] = row;
  }

  row(line) {
    const mutants = this.starting.get(line) ?? [];
    const pills = mutants
      .filter((mutant, index) => index < PILLS || mutant === this.selected || this.unfolded.has(line))
      .map((mutant) => this.pill(mutant));
    if (pills.length < mutants.length) {
      const onclick = () => {
        this.unfolded.add(line);
        this.redraw(line);
      };
      pills.push(element("button", { className: "pill", onclick }, `+${mutants.length - pills.length}`));
    }
    const row = element("div", { className: "row" }, this.text(line, mutants), pills);
    row.dataset.line = line;
    return row;
  }

  pill(mutant) {
    const isSelected = mutant === this.selected;
    return element(
      "button",
      {
        className: `pill ${statusNames[mutant.status]}`,
        title: `${mutant.family}, ${run.statuses[mutant.status]}`,
        ariaPressed: isSelected,
        onclick: () => this.pick(isSelected ? null : mutant),
      },
      mutant.label || "removed",
    );
  }

  // The line's tokens, cut wherever a mutant's span starts or ends.
  text(line, mutants) {
    const tokens = this.file.lines[line - 1];
    const marks = new Array(tokens.reduce((length, [, text]) => length + text.length, 0)).fill("");
    const mark = ({ span: [first, from, last, to] }, name) => {
      if (first > line || last < line) return;
      marks.fill(name, first === line ? from - 1 : 0, last === line ? to - 1 : marks.length);
    };
    // Narrow spans are drawn over wide ones.
    const width = ({ span: [first, from, last, to] }) => (last > first ? marks.length : to - from);
    for (const mutant of mutants.toSorted((a, b) => width(b) - width(a))) {
      mark(mutant, `site ${statusNames[mutant.status]}`);
    }
    if (this.selected) mark(this.selected, `chosen ${statusNames[this.selected.status]}`);

    const pieces = [];
    let offset = 0;
    for (const [kind, text] of tokens) {
      const token = kind ? `t-${run.classes[kind - 1].split(".").pop()}` : "";
      for (let from = 0, to = 1; to <= text.length; to++) {
        if (to < text.length && marks[offset + to] === marks[offset + from]) continue;
        const className = `${token} ${marks[offset + from]}`.trim();
        pieces.push(className ? span(className, text.slice(from, to)) : text.slice(from, to));
        from = to;
      }
      offset += text.length;
    }
    return span("text", pieces);
  }
}

function card(mutant) {
  const [relation, count, first] = mutant.tests;
  const diff = mutant.diff.map(([sign, before, changed, after]) =>
    element(
      "div",
      { className: sign === "-" ? "removed" : "added" },
      `${sign} ${before}`,
      element("mark", {}, changed),
      after,
    ),
  );
  const tests = first.map((id) => element("li", {}, run.tests[id][0], " ", span("faint", run.tests[id][1])));
  if (count > first.length) tests.push(element("li", { className: "faint" }, `and ${count - first.length} more`));
  const summary = element("summary", {}, `${relation} ${count} ${count === 1 ? "test" : "tests"}`);

  return element(
    "section",
    { className: `card ${statusNames[mutant.status]}` },
    element(
      "h3",
      {},
      span("status", run.statuses[mutant.status]),
      mutant.family,
      span("faint", `${mutant.file.path}:${mutant.span[0]}:${mutant.span[1]}`),
      copyButton("Copy link", () => location.href),
    ),
    element("div", { className: "diff" }, diff),
    mutant.why && element("p", { className: "why" }, mutant.why),
    count > 0 && element("details", { open: count <= 4 }, summary, element("ul", {}, tests)),
    element("p", { className: "rerun" }, element("code", {}, mutant.rerun), copyButton("Copy", () => mutant.rerun)),
  );
}

// Browsers offer the clipboard only to local files and secure sites.
function copyButton(label, text) {
  const onclick = async ({ target }) => {
    await navigator.clipboard.writeText(text());
    target.textContent = "Copied";
  };
  return navigator.clipboard && element("button", { onclick }, label);
}
