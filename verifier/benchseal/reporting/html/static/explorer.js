// The explorer on the page. Strings only ever become text nodes.

const PAGE_SIZE = 20;
const LETTERS_SHOWN = 240;
const number = (value) => value.toLocaleString("en-US");
const decimals = (score) => score?.toFixed(2) ?? "";
const rowCount = (count) => `${number(count)} ${count === 1 ? "row" : "rows"}`;

function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const labelled = (label, text) => element("span.labelled", element("i", label), element("span", text));
const shownText = (answer) => answer.text || (answer.score === null ? "(none)" : "(empty)");
const outcomeOf = (answer) => element(`span.outcome.${answer.outcome.replace(/\W+/g, "-")}`, answer.outcome);
const sideOf = (answer) => answer.sheet[0];

// A long text shows its start, and the rest on request.
function folded(text) {
  const letters = [...text];
  if (letters.length <= 2 * LETTERS_SHOWN) return text;
  return element("details.more", element("summary", element("span", letters.slice(0, LETTERS_SHOWN).join(""), "… ")), text);
}

function sourceItem(source, remark, found) {
  if (!source) return element("li", element("small", "An id that names no turn or session"));
  const facts = element("small", element("code", source.id), ` · ${source.origin}`, remark && element("b", ` · ${remark}`));
  return element(found ? "li.found" : "li", facts, folded(source.text));
}

function evidenceOf(question, answers) {
  const known = answers.filter((answer) => answer.ranks);
  const fate = (rank) => (rank ? `retrieved at rank ${number(rank)}` : "not retrieved");
  const fates = (at) => known.map((answer) => (answers.length > 1 ? `${sideOf(answer)}: ` : "") + fate(answer.ranks[at]));
  const isFound = (at) => known.length > 0 && known.every((answer) => answer.ranks[at]);
  const items = question.evidence.map((source, at) => sourceItem(source, fates(at).join(" · "), isFound(at)));
  return [element("h3", "Evidence"), items.length ? element("ul", items) : element("p.quiet", "The data cites none.")];
}

function retrievalOf({ retrieved, recalled }) {
  const { total, listed, withEvidence, isReturnedText } = retrieved ?? { total: 0, listed: [] };
  const isEvidence = (at) => withEvidence.includes(at);
  const nothing = retrieved ? "Nothing." : "The harness does not say what it retrieved.";
  return [
    element("h3", total > listed.length ? `Retrieved: the first ${listed.length} of ${number(total)}` : "Retrieved"),
    total && !isReturnedText && element("p.quiet", "These are the dataset's turns for the ids. The text that came back is not on record."),
    total && element("ol", listed.map((source, at) => sourceItem(source, isEvidence(at) && "evidence", isEvidence(at)))),
    recalled && element("pre", recalled),
    !total && !recalled && element("p.quiet", nothing),
  ];
}

// A rubric's points stand one under the other, each with its mark and the judge's reason.
function judgementOf(judgement) {
  const { judge, isFloor, working, parts, unlisted } = judgement;
  const verdict = isFloor ? `${verdictOf(judgement)}, which is the formula's floor` : verdictOf(judgement);
  const item = (part) => element(part.score === 1 ? "li.found" : "li", element("b", part.score === null ? "judge error" : `${part.score} of 1`), ` · ${part.point}`, element("small", folded(part.reason)));
  const [points, whole] = [parts.filter((part) => part.point), parts.filter((part) => !part.point)];
  return element(
    "div.judgement",
    element("p", `${judge}: `, element("b", verdict)),
    working && element("p.quiet", working),
    whole.map((part) => element("div.quiet", folded(part.reason))),
    element("ul", points.map(item)),
    unlisted && element("p.quiet", `The judge said no to ${number(unlisted)} further ${unlisted === 1 ? "question" : "questions"} about this answer.`),
  );
}

// Says so where the judges were asked about something else than the gold that is shown.
function goldOf(question, shown) {
  const asked = shown.flatMap((answer) => answer.judgements).filter(({ parts }) => parts.length);
  const instead = shown.some(isMarkedByPoints) ? "It was asked about each point of the rubric." : "";
  const isUnseen = asked.length > 0 && !asked.some(({ sawGold }) => sawGold);
  return [element("h3", "Gold"), element("p", question.gold), isUnseen && element("p.quiet", `The judge was not given this. ${instead}`)];
}

function answerOf(answer, named, { ruleUnit }) {
  return [
    element("h3", named ? `Answer of ${answer.sheet}` : "Answer"),
    element("p", shownText(answer)),
    element("p.quiet", outcomeOf(answer), answer.rule && ` · ${ruleUnit} ${decimals(answer.score)}: ${answer.rule}`),
    answer.failure && element("p.warning", `The question failed: ${answer.failure}.`),
    ...answer.judgements.map(judgementOf),
  ];
}

const isMarkedByPoints = ({ judgements }) => judgements.some(({ parts }) => parts[0]?.point);

// `shown` are the answers in the question's row: one, or both sides of a comparison.
function storyOf(question, shown, data) {
  const truth = [
    ...goldOf(question, shown),
    ...(question.rubric.length && !shown.some(isMarkedByPoints) ? [element("h3", "Rubric"), element("ul", question.rubric.map((item) => element("li", item)))] : []),
    question.trap && element("p.quiet", `The trap: ${question.trap}`),
    question.erratum !== null && element("p.warning", `The public audit finds this gold wrong. ${question.erratum}`),
  ];
  const evidence = evidenceOf(question, shown);
  const retrieval = (answer) => answer.score !== null && retrievalOf(answer);
  if (shown.length > 1) {
    const sides = shown.map((answer) => element("div", answerOf(answer, true, data), retrieval(answer)));
    return element("div.story", element("div.truth", truth, evidence), sides);
  }
  const answers = question.answers.flatMap((each) => answerOf(each, question.answers.length > 1, data));
  return element("div.story", element("div", truth, answers), element("div", evidence, retrieval(shown[0])));
}

function foundBy({ ranks }) {
  return ranks?.length > 0 && element("small", `evidence retrieved: ${ranks.filter(Boolean).length} of ${ranks.length}`);
}

// Every figure has its unit. The first is the one that the page follows.
function rowOf(question, shown, data) {
  const mark = (answer) => [
    outcomeOf(answer), ...[...answer.marks].map(([unit, value], at) => element(at ? "small" : "b", `${unit} ${decimals(value)}`, unit === "judge" && answer.isFloor && " (floor)")),
  ];
  const side = (answer) => element("span.side", labelled(sideOf(answer), shownText(answer)), element("span.marks", mark(answer), foundBy(answer)));
  const gold = labelled("Gold", question.gold);
  const cells = shown.length > 1
    ? [element("span.asked", question.question, gold), ...shown.map(side)]
    : [element("span.asked", question.question), element("span.given", gold, labelled("Answer", shownText(shown[0]))), element("span.marked", mark(shown[0]))];
  const place = element("span.place", element("code", question.id), element("small", question.category.replaceAll("_", " ")), question.tags.map((tag) => element("small.tag", tag)));
  const row = element(shown.length > 1 ? "details.paired" : "details", element("summary", place, cells));
  row.dataset.id = question.id;
  row.addEventListener("toggle", () => row.append(storyOf(question, shown, data)), { once: true });
  return row;
}

function offer(select, labels, values = labels) {
  select.append(...labels.map((label, at) => new Option(label, values[at])));
  select.parentElement.hidden = labels.length < 2;
}

function download(name, text) {
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv;charset=utf-8" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

const address = () => new URLSearchParams(location.hash.slice(1));

// The address holds all that the reader chose, and the controls and the list are drawn from it alone.
function start(root, position) {
  const data = unpack(JSON.parse(root.querySelector("script").textContent));
  const views = viewsOf(data);
  const orders = ordersOf(data);
  const form = root.querySelector("form");
  const fields = form.elements;
  const list = root.querySelector(".questions");
  const all = (selector) => [...root.querySelectorAll(selector)];
  const keyOf = (name) => (position ? `${name}-${position + 1}` : name);
  const defaultOf = (field) => field.options?.[field === fields.sheet && data.isPaired ? 1 : 0]?.value ?? "";
  const names = [...[...fields].map((field) => field.name), "page", "open"];
  let chosen = [];
  let page = 1;
  let isTyping = false;

  function remember(changes, isNewStep) {
    const state = new URLSearchParams([...address()].filter(([, value]) => value));
    for (const [name, values] of Object.entries(changes)) {
      state.delete(keyOf(name));
      values.forEach((value) => state.append(keyOf(name), value));
    }
    history[isNewStep ? "pushState" : "replaceState"](null, "", `#${state}`);
  }

  const rowsOnShow = () => chosen.map((q) => [q, onShow(q.answers, data, fields.sheet.selectedIndex)]);
  const rowsOfAll = () => chosen.flatMap((q) => q.answers.map((answer) => [q, [answer]]));

  function draw() {
    const state = address();
    for (const field of fields) {
      const value = state.get(keyOf(field.name)) ?? defaultOf(field);
      if (field.value !== value) field.value = value;
      if (field.selectedIndex < 0) field.value = defaultOf(field);
    }
    chosen = choose(data, {
      words: fields.words.value,
      sheet: fields.sheet.selectedIndex,
      view: views.get(fields.view.value),
      category: fields.category.value,
      conversation: fields.conversation.value,
      order: orders.get(fields.order.value),
    });
    const opened = state.getAll(keyOf("open"));
    const pages = Math.ceil(chosen.length / PAGE_SIZE);
    const pageOfOpened = Math.floor(chosen.findIndex((question) => opened.includes(question.id)) / PAGE_SIZE) + 1;
    page = Math.max(1, Math.min(pages, parseInt(state.get(keyOf("page"))) || pageOfOpened));
    const first = (page - 1) * PAGE_SIZE;
    const rows = rowsOnShow().slice(first, first + PAGE_SIZE).map(([question, shown]) => rowOf(question, shown, data));
    list.replaceChildren(...rows);
    rows.forEach((row) => { row.open = opened.includes(row.dataset.id); });
    const range = `${number(first + 1)} to ${number(first + rows.length)} of ${number(chosen.length)}`;
    all(".toolbar span").forEach((status) => { status.textContent = rows.length ? range : "No question matches."; });
    // Unlike `disabled`, this leaves the keyboard's focus where it is.
    all("[name=previous]").forEach((button) => button.setAttribute("aria-disabled", page === 1));
    all("[name=next]").forEach((button) => button.setAttribute("aria-disabled", page >= pages));
    root.querySelector(".below").hidden = pages < 2;
    exporter.textContent = `Export CSV (${rowCount(chosen.length)})`;
    wideExporter.textContent = `Export every run or trial (${rowCount(chosen.length * data.sheets.length)})`;
  }

  function filter({ target }) {
    // A search is one step in the history, however many letters it has.
    const isNewStep = !(isTyping && target === fields.words);
    isTyping = target === fields.words;
    remember({ [target.name]: target.value === defaultOf(target) ? [] : [target.value], page: [], open: [] }, isNewStep);
    draw();
  }

  function turn({ target }) {
    if (target.getAttribute("aria-disabled") === "true") return;
    isTyping = false;
    remember({ page: [page + (target.name === "next" ? 1 : -1)], open: [] }, true);
    draw();
    if (!target.closest(".below")) return;
    root.querySelector(".toolbar").scrollIntoView();
    list.querySelector("summary").focus({ preventScroll: true });
  }

  const [exporter, wideExporter] = all("[name^=export]");
  offer(fields.sheet, data.sheets);
  offer(fields.view, [...views.keys()]);
  offer(fields.order, [...orders.keys()]);
  for (const name of ["category", "conversation"]) {
    const values = distinct(data.questions.map((question) => question[name]));
    offer(fields[name], ["all", ...values], ["", ...values]);
  }
  fields.conversation.parentElement.hidden ||= fields.conversation.length > data.questions.length;
  if (data.isPaired) fields.sheet.previousSibling.textContent = "Outcome of ";
  wideExporter.hidden = data.isPaired || data.sheets.length < 2;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  all("[name=previous], [name=next]").forEach((button) => button.addEventListener("click", turn));
  list.addEventListener("toggle", () => remember({ open: all(".questions > [open]").map((row) => row.dataset.id) }), true);
  exporter.addEventListener("click", () => download("questions.csv", toCsv(rowsOnShow(), data)));
  wideExporter.addEventListener("click", () => download("all-answers.csv", toCsv(rowsOfAll(), data)));
  window.addEventListener("popstate", () => { isTyping = false; draw(); });
  form.hidden = root.querySelector(".toolbar").hidden = false;
  draw();
  const isLinkedTo = names.some((name) => address().has(keyOf(name)));
  if (isLinkedTo) (list.querySelector(":scope > [open]") ?? root).scrollIntoView();
}

document.querySelectorAll(".explorer").forEach(start);

// Following a link to a section would put that in the address, in place of the reader's choices.
document.querySelector("nav").addEventListener("click", (event) => {
  if (!event.target.hash || !location.hash.includes("=")) return;
  event.preventDefault();
  const section = document.querySelector(event.target.hash);
  section.scrollIntoView();
  section.focus({ preventScroll: true });
});
