// The questions as values: unpacking what explorer.py packed, choosing among them, and CSV.

function unpack([data, said]) {
  const sources = data.sources.map(([id, date, text]) => ({ id, date: data.phrases[date], text }));
  const rankings = data.rankings.map(([total, ...listed]) => ({ total, listed: listed.map((at) => sources[at]) }));

  function answer(packed, position) {
    const sheet = data.sheets[position];
    if (!packed) return { sheet: sheet.name, outcome: data.outcomes.at(-1), text: "", score: null, judgements: [] };
    const [outcome, text, score, declined, rule, retrieved, ranks, recalled, judgements] = packed;
    return {
      sheet: sheet.name, outcome: data.outcomes[outcome], text: said[text], score, declined, rule: data.phrases[rule],
      isF1: data.measure === "F1",
      retrieved: rankings[retrieved], ranks, recalled: said[recalled],
      judgements: judgements.map(([correct, reply, credit], at) => ({ judge: sheet.judges[at], correct, credit, reply: said[reply] })),
    };
  }

  const questions = data.questions.map(([id, category, question, gold, trap, evidence, erratum, tag, rubric], at) => ({
    id, conversation: id.slice(0, id.lastIndexOf("/")), category, question, gold, trap, erratum, tag, rubric,
    evidence: evidence.map((source) => sources[source]), answers: data.answers[at].map(answer),
  }));
  return { questions, sheets: data.sheets, outcomes: data.outcomes, measure: data.measure };
}

const distinct = (values) => [...new Set(values)];
const isRight = (answer) => answer.outcome === "right";
const isWrong = (answer) => answer.score !== null && !isRight(answer);
const verdictOf = ({ correct, credit }) => (correct === null ? "judge error" : correct ? "correct" : credit ? `${credit} of 1` : "wrong");

// Each view is a test of a question and the answer on show. Those that nothing passes are not offered.
function viewsOf({ questions, outcomes }) {
  const tags = distinct(questions.map((question) => question.tag).filter(Boolean));
  const views = [
    ["all", () => true],
    ...tags.map((tag) => [tag, (question) => question.tag === tag]),
    ["wrong, for any reason", (_, answer) => isWrong(answer)],
    ...outcomes.map((outcome) => [outcome, (_, answer) => answer.outcome === outcome]),
    ["declined", (_, answer) => answer.declined],
    ["judges disagree", (_, { judgements }) => [true, false].every((v) => judgements.some((j) => j.correct === v))],
    ["right in some, wrong in others", ({ answers }) => answers.some(isRight) && answers.some(isWrong)],
    ["gold found wrong by the audit", (question) => question.erratum !== null],
  ];
  return new Map(views.filter(([, test]) => questions.some((q) => q.answers.some((answer) => test(q, answer)))));
}

const ordersOf = ({ measure }) => new Map([
  ["as asked", () => 0],
  [`lowest ${measure} first`, (a, b) => (a.score ?? 2) - (b.score ?? 2)],
  [`highest ${measure} first`, (a, b) => (b.score ?? -1) - (a.score ?? -1)],
]);

function choose(questions, { words, sheet, view, category, conversation, order }) {
  const terms = words.toLowerCase().split(/\s+/).filter(Boolean);
  const ids = new Set(questions.map((question) => question.id.toLowerCase()));
  const matches = (question) => {
    const id = question.id.toLowerCase();
    const text = [id, question.question, question.gold, question.answers[sheet].text].join("\n").toLowerCase();
    return terms.every((term) => (ids.has(term) ? term === id : text.includes(term)));
  };
  return questions
    .filter((q) => (!category || q.category === category) && (!conversation || q.conversation === conversation))
    .filter((q) => view(q, q.answers[sheet]) && matches(q))
    .sort((a, b) => order(a.answers[sheet], b.answers[sheet]));
}

// A spreadsheet runs what starts like a formula, even in quotes. One that expects semicolons also
// starts new cells inside ours, so the apostrophe goes wherever a cell could start.
function csvCell(value) {
  if (typeof value === "number") return String(value);
  const harmless = (value ?? "").replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return `"${harmless.replaceAll('"', '""')}"`;
}

function toCsv(questions, { sheets, measure }) {
  const judges = distinct(sheets.flatMap((sheet) => sheet.judges));
  const ids = (sources) => sources.map((source) => source?.id ?? "?").join(" ");
  const header = ["id", "category", "question", "gold", "answers_of", "answer", measure, "outcome", "evidence", "retrieved"];
  const rows = questions.flatMap((q) => q.answers.map(({ sheet, text, score, outcome, retrieved, judgements }) => [
    q.id, q.category, q.question, q.gold, sheet, text, score, outcome, ids(q.evidence),
    retrieved && ids(retrieved.listed) + (retrieved.total > retrieved.listed.length ? " ..." : ""),
    ...judges.map((name) => judgements.filter((judgement) => judgement.judge === name).map(verdictOf)[0]),
  ]));
  // The byte order mark tells Excel that this is UTF-8.
  return "\ufeff" + [[...header, ...judges], ...rows].map((row) => row.map(csvCell).join(",") + "\r\n").join("");
}
