// The explorer on the page. Strings only ever become text nodes.

const PAGE_SIZE = 20;
const number = (value) => value.toLocaleString("en-US");
const figure = (answer) => answer.score?.toFixed(2) ?? "";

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

function sourceItem(source, remark, found) {
  if (!source) return element("li", element("small", "An id that names no turn or session"));
  const facts = element("small", element("code", source.id), ` · ${source.date}`, remark && element("b", ` · ${remark}`));
  return element(found ? "li.found" : "li", facts, source.text);
}

function evidenceOf(question, { ranks }) {
  const fate = (rank) => (rank ? `retrieved at rank ${number(rank)}` : "not retrieved");
  const items = question.evidence.map((source, at) => sourceItem(source, ranks && fate(ranks[at]), ranks?.[at]));
  return [element("h3", "Evidence"), items.length ? element("ul", items) : element("p.quiet", "The data cites none.")];
}

function retrievalOf({ retrieved, ranks, recalled }) {
  const { total, listed } = retrieved ?? { total: 0, listed: [] };
  const isEvidence = (at) => ranks?.includes(at + 1);
  const nothing = retrieved ? "Nothing." : "The harness does not say what it retrieved.";
  return [
    element("h3", total > listed.length ? `Retrieved: the first ${listed.length} of ${number(total)}` : "Retrieved"),
    total && element("ol", listed.map((source, at) => sourceItem(source, isEvidence(at) && "evidence", isEvidence(at)))),
    recalled && element("pre", recalled),
    !total && !recalled && element("p.quiet", nothing),
  ];
}

function answerOf(answer, named) {
  const judged = (j) => element("p.quiet", `${j.judge}: `, element("b", verdictOf(j)), j.reply && ` · ${j.reply.replace(/\s+/g, " ")}`);
  return [
    element("h3", named ? `Answer of ${answer.sheet}` : "Answer"),
    element("p", shownText(answer)),
    element("p.quiet", outcomeOf(answer), answer.rule && ` · ${figure(answer)}: ${answer.rule}`),
    ...answer.judgements.map(judged),
  ];
}

function storyOf(question, answer) {
  const marks = element("div",
    element("h3", "Gold"),
    element("p", question.gold),
    question.rubric.length > 0 && [element("h3", "Rubric"), element("ul", question.rubric.map((item) => element("li", item)))],
    question.trap && element("p.quiet", `The trap: ${question.trap}`),
    question.erratum !== null && element("p.warning", `The public audit finds this gold wrong. ${question.erratum}`),
    evidenceOf(question, answer),
    question.answers.flatMap((each) => answerOf(each, question.answers.length > 1)),
  );
  return element("div.story", marks, answer.score !== null && element("div", retrievalOf(answer)));
}

function rowOf(question, answer) {
  const row = element("details", element("summary",
    element("span.place", element("code", question.id), element("small", question.category)),
    element("span.asked", question.question),
    element("span.given", labelled("Gold", question.gold), labelled("Answer", shownText(answer))),
    element("span.marked", element("b", answer.isF1 && "F1 ", figure(answer)), outcomeOf(answer), element("small", question.tag)),
  ));
  row.addEventListener("toggle", () => row.append(storyOf(question, answer)), { once: true });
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

function start(root) {
  const data = unpack(JSON.parse(root.querySelector("script").textContent));
  const views = viewsOf(data);
  const orders = ordersOf(data);
  const form = root.querySelector("form");
  const toolbar = root.querySelector(".toolbar");
  const [status, previous, next, exporter] = toolbar.children;
  const fields = form.elements;
  let chosen = [];
  let first = 0;

  function show(from) {
    if (from < 0 || (from > 0 && from >= chosen.length)) return;
    first = from;
    const shown = chosen.slice(first, first + PAGE_SIZE);
    const rows = shown.map((question) => rowOf(question, question.answers[fields.sheet.selectedIndex]));
    root.querySelector(".questions").replaceChildren(...rows);
    const range = `${number(first + 1)} to ${number(first + shown.length)} of ${number(chosen.length)}`;
    status.textContent = shown.length ? range : "No question matches.";
    // Unlike `disabled`, this leaves the keyboard's focus where it is.
    previous.setAttribute("aria-disabled", first === 0);
    next.setAttribute("aria-disabled", first + PAGE_SIZE >= chosen.length);
  }

  function filter() {
    chosen = choose(data.questions, {
      words: fields.words.value,
      sheet: fields.sheet.selectedIndex,
      view: views.get(fields.view.value),
      category: fields.category.value,
      conversation: fields.conversation.value,
      order: orders.get(fields.order.value),
    });
    show(0);
  }

  offer(fields.sheet, data.sheets.map((sheet) => sheet.name));
  offer(fields.view, [...views.keys()]);
  offer(fields.order, [...orders.keys()]);
  for (const name of ["category", "conversation"]) {
    const values = distinct(data.questions.map((question) => question[name]));
    offer(fields[name], ["all", ...values], ["", ...values]);
  }
  fields.conversation.parentElement.hidden ||= fields.conversation.length > data.questions.length;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  previous.addEventListener("click", () => show(first - PAGE_SIZE));
  next.addEventListener("click", () => show(first + PAGE_SIZE));
  exporter.addEventListener("click", () => download("questions.csv", toCsv(chosen, data)));
  form.hidden = toolbar.hidden = false;
  filter();
}

document.querySelectorAll(".explorer").forEach(start);
