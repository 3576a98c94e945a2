// The questions as values: unpacking what explorer.py packed, choosing among them, and CSV.

function unpack([data, said]) {
  const { phrases, sheets, outcomes, ownVerdict } = data;
  const sources = data.sources.map(([id, origin, text]) => ({ id, origin: phrases[origin], text }));
  const retrievalOf = ([total, isReturnedText, listed, withEvidence]) => ({ total, isReturnedText, withEvidence, listed: listed.map((at) => sources[at]) });
  const judgementOf = ([judge, score, isFloor, sawGold, working, parts, unlisted]) => ({
    judge: phrases[judge], score, isFloor, sawGold, unlisted, working: phrases[working],
    parts: parts.map(([point, score, reason]) => ({ point: said[point], score, reason: said[reason] })),
  });

  // `marks` are by unit: first that of the page's measure, then the one that decides the outcome, then the rest.
  function answer(packed, position, figures) {
    const sheet = sheets[position];
    if (!packed) return { sheet, outcome: outcomes.at(-1), text: "", score: null, marks: new Map(), judgements: [] };
    const [outcome, text, score, declined, rule, failure, retrieved, ranks, recalled] = packed;
    const judgements = packed.at(-1).map(judgementOf);
    const by = (name) => judgements.find(({ judge }) => judge === name)?.score ?? null;
    const marks = new Map(figures ? [[data.measure, figures[position]]] : []);
    const [own, byRule] = [["own verdict", by(ownVerdict)], [data.ruleUnit, score]];
    const deciding = data.judge === null ? byRule : data.judge === ownVerdict ? own : ["judge", by(data.judge)];
    for (const [unit, mark] of [deciding, own, byRule]) {
      if (mark !== null && !marks.has(unit)) marks.set(unit, mark);
    }
    return {
      sheet, outcome: outcomes[outcome], text: said[text], score, marks, declined, rule: phrases[rule], failure: phrases[failure],
      isFloor: judgements.some(({ judge, isFloor }) => judge === data.judge && isFloor),
      retrieved: retrieved && retrievalOf(retrieved), ranks, recalled: said[recalled], judgements,
    };
  }

  const questions = data.questions.map(([id, category, question, gold, trap, evidence, erratum, tags, rubric], at) => ({
    id, conversation: id.slice(0, id.lastIndexOf("/")), category, question, gold, trap, erratum, tags, rubric,
    evidence: evidence.map((source) => sources[source]),
    answers: data.answers[at].map((packed, position) => answer(packed, position, data.figures?.[at])),
  }));
  const answers = questions.flatMap((question) => question.answers);
  const units = distinct(answers.flatMap(({ marks }) => [...marks.keys()]));
  const judges = distinct(answers.flatMap(({ judgements }) => judgements.map(({ judge }) => judge)));
  return { ...data, questions, units, judges };
}

const distinct = (values) => [...new Set(values)];
const isRight = (answer) => answer.outcome === "right";
const isWrong = (answer) => answer.score !== null && !isRight(answer);
const verdictOf = ({ score }) => (score === null ? "judge error" : score === 1 ? "correct" : score ? `${+score.toFixed(2)} of 1` : "wrong");

// Each view is a test of a question and the answer on show. Those that nothing passes are not offered.
function viewsOf({ questions, outcomes, tags, ownVerdict }) {
  const disagree = (judgements) => distinct(judgements.filter((j) => j.score !== null && j.judge !== ownVerdict).map((j) => j.score === 1)).length > 1;
  const views = [
    ["all", () => true],
    ...tags.map((tag) => [tag, (question) => question.tags.includes(tag)]),
    ["wrong, for any reason", (_, answer) => isWrong(answer)],
    ...outcomes.map((outcome) => [outcome, (_, answer) => answer.outcome === outcome]),
    ["declined", (_, answer) => answer.declined],
    ["judges disagree", (_, { judgements }) => disagree(judgements)],
    ["right in some, wrong in others", ({ answers }) => answers.some(isRight) && answers.some(isWrong)],
    ["gold found wrong by the audit", (question) => question.erratum !== null],
  ];
  return new Map(views.filter(([, test]) => questions.some((q) => q.answers.some((answer) => test(q, answer)))));
}

const ordersOf = ({ units }) => new Map([
  ["as asked", () => 0],
  ...units.flatMap((unit) => [
    [`${unit}, lowest first`, (a, b) => (a.marks.get(unit) ?? 2) - (b.marks.get(unit) ?? 2)],
    [`${unit}, highest first`, (a, b) => (b.marks.get(unit) ?? -1) - (a.marks.get(unit) ?? -1)],
  ]),
]);

// Keyboards and datasets differ in their quotes, dashes and accents, so a search ignores that.
const plain = (text) => text.replace(/[‘’‚‛ʼ`´′]/g, "'").replace(/[“”„‟«»″]/g, '"').replace(/[‐-―]/g, "-")
  .normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/\s+/g, " ");

// Words in double quotes are a phrase.
const termsOf = (words) => (words.match(/"[^"]+"|[^\s"]+/g) ?? []).map((term) => term.replace(/^["']+|["']+$/g, ""));

// Ids are often pasted as a report prints them: "(conv-1/3, conv-2/7, ...)". Any of them matches.
function idsIn(words, questions) {
  const known = new Set(questions.map((question) => plain(question.id)));
  const pieces = words.split(/[\s,;()"]+/).map((piece) => piece.replace(/\.+$/, "")).filter(Boolean);
  const ids = new Set(pieces.filter((piece) => known.has(piece)));
  return { ids, rest: ids.size ? pieces.filter((piece) => !piece.includes("/")).join(" ") : words };
}

const onShow = (answers, { isPaired }, sheet) => (isPaired ? answers : [answers[sheet]]);

function choose(data, { words, sheet, view, category, conversation, order }) {
  const { questions } = data;
  const { ids, rest } = idsIn(plain(words), questions);
  const terms = termsOf(rest);
  const matches = (question) => {
    if (ids.size && !ids.has(plain(question.id))) return false;
    if (!terms.length) return true;
    const answers = onShow(question.answers, data, sheet).map((answer) => answer.text);
    const text = [question.id, question.question, question.gold, ...answers].map(plain).join("\n").replaceAll('"', "");
    return terms.every((term) => text.includes(term));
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

// `rows` are [question, answers]. Where a row has both sides of a comparison, each has columns of its own.
function toCsv(rows, { units, judges, isPaired }) {
  const ids = (sources) => sources.map((source) => source?.id ?? "?").join(" ");
  const ofAnswer = ["answers_of", "answer", ...units, "outcome", "retrieved", ...judges];
  const sides = (isPaired ? ["A ", "B "] : [""]).flatMap((side) => ofAnswer.map((name) => side + name));
  const cellsOf = ({ sheet, text, marks, outcome, retrieved, judgements }) => [
    sheet, text, ...units.map((unit) => marks.get(unit)), outcome,
    retrieved && ids(retrieved.listed) + (retrieved.total > retrieved.listed.length ? " ..." : ""),
    ...judges.map((name) => judgements.filter((judgement) => judgement.judge === name).map(verdictOf)[0]),
  ];
  const lines = [
    ["id", "category", "question", "gold", "evidence", ...sides],
    ...rows.map(([q, answers]) => [q.id, q.category, q.question, q.gold, ids(q.evidence), ...answers.flatMap(cellsOf)]),
  ];
  // The byte order mark tells Excel that this is UTF-8.
  return "\ufeff" + lines.map((row) => row.map(csvCell).join(",") + "\r\n").join("");
}
