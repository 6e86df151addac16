"use strict";

const byId = (id) => document.getElementById(id);
const study = JSON.parse(byId("study").textContent);
const items = new Map(study.items.map((item) => [item.id, item]));
const kinds = ["word", "topic"].filter((kind) => study.quotas[kind] > 0);
const storageKey = `clustergauge-intrusion-${study.header.study}`;
const PARTS = {
  word: {
    title: "Words",
    instruction: "In each set, five words were grouped together and one was slipped in. Choose the one that does not belong.",
  },
  topic: {
    title: "Texts",
    instruction: "Read the opening of each text. Three of the word lists below it were matched to the text, and one was slipped in. Choose the list that fits the text least.",
  },
};
const DOUBLE_TAP_MS = 600;

// One rater's sitting. Its `owner` is the name that its answers are known to belong to, or null,
// and `earlier` holds the sittings of others who answered in this browser.
let state = restored() ?? fresh();
let settling;

// Each rater gets an order of their own, so that tiredness does not fall on the same items.
function fresh() {
  const order = kinds.flatMap((kind) =>
    study.items
      .filter((item) => item.kind === kind)
      .map((item) => [Math.random(), item.id])
      .sort((a, b) => a[0] - b[0])
      .slice(0, study.quotas[kind])
      .map(([, id]) => id),
  );
  const letters = "bcdfghjkmnpqrstvwxz";
  const draws = crypto.getRandomValues(new Uint32Array(8));
  const sitting = Array.from(draws, (draw) => letters[draw % letters.length]).join("");
  return { sitting, rater: "", part: 0, order, answers: {}, saved: {}, owner: null, formerNames: [], earlier: [] };
}

function restored() {
  try {
    const kept = JSON.parse(localStorage.getItem(storageKey));
    const isSound = kept.order.every((id) => items.has(id)) && kept.answers && kinds[kept.part];
    // An older page kept no record of saving, so its answers count as unsaved, and as its rater's.
    const owner = (countAnswers(kept) && kept.rater.trim()) || null;
    return isSound ? { ...fresh(), owner, ...kept } : null;
  } catch {
    return null;
  }
}

function keep() {
  try {
    localStorage.setItem(storageKey, JSON.stringify(state));
  } catch {
    byId("forgetful").hidden = false;
  }
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function countAnswers({ answers }) {
  return Object.keys(answers).length;
}

function countUnsaved({ answers, saved }) {
  return Object.keys(answers).filter((id) => answers[id] !== saved[id]).length;
}

function idsOfPart() {
  return state.order.filter((id) => items.get(id).kind === kinds[state.part]);
}

function question(id) {
  const item = items.get(id);
  const isWord = item.kind === "word";
  const options = item.options.map((text, index) => {
    const number = index + 1;
    const input = element("input", { type: "radio", name: id, value: number, checked: state.answers[id] === number });
    const face = element("span", { className: "face" }, element("i", {}, number), element("bdi", {}, text));
    return element("label", { className: "option" }, input, face);
  });
  const asked = isWord ? item.prompt : "Which list fits this text least?";
  return element(
    "fieldset",
    { className: item.kind },
    element("legend", {}, element("b", {}, `${state.order.indexOf(id) + 1}.`), " ", asked),
    ...(isWord ? [] : [element("blockquote", { dir: "auto" }, item.prompt)]),
    element("div", { className: "options" }, ...options),
  );
}

// One part at a time, and no way back: the lists of part 2 would give away the answers of part 1.
function showPart() {
  const part = PARTS[kinds[state.part]];
  const isLast = state.part === kinds.length - 1;
  byId("size").textContent = `${counted(state.order.length, "question")}, about ${counted(study.minutes, "minute")}.`;
  byId("rater").value = state.rater;
  byId("part").textContent = kinds.length > 1 ? `Part ${state.part + 1} of 2: ${part.title.toLowerCase()}` : part.title;
  byId("instruction").textContent = part.instruction;
  byId("items").replaceChildren(...idsOfPart().map(question));
  byId("between").hidden = isLast;
  byId("end").hidden = !isLast;
  byId("handover").hidden = true;
  showProgress();
}

function showProgress() {
  const answered = countAnswers(state);
  const open = idsOfPart().filter((id) => !state.answers[id]).map((id) => state.order.indexOf(id) + 1);
  const listed = open.slice(0, 8).join(", ") + (open.length > 8 ? ` and ${open.length - 8} more` : "");
  byId("open-words").textContent = byId("open-items").textContent = open.length ? `Not yet answered: ${listed}.` : "";
  byId("count").textContent = `${answered} of ${state.order.length} answered`;
  Object.assign(byId("progress"), { max: state.order.length, value: answered });
  byId("save").disabled = byId("save-now").disabled = answered === 0;
  byId("copy").value = asFile();
  byId("status").textContent = "";
  showHandover();
}

// It stays once the newcomer answers, since hiding it would move the options under their finger.
function showHandover() {
  const last = state.earlier.at(-1);
  byId("handover").hidden = !last || (countAnswers(state) > 0 && byId("handover").hidden);
  if (!last) return;
  const unsaved = countUnsaved(last) ? `, ${countUnsaved(last)} of them not yet saved` : "";
  const [whose, how] = last.owner ? [`of ${last.owner}`, "type that name"] : ["without a name", "clear the name"];
  byId("kept").textContent = `A new name starts a new set of answers. Those ${whose} are kept${unsaved}: ${how} to return to them.`;
  byId("same").disabled = countAnswers(state) > 0;
}

function asFile() {
  const { sitting, answers } = state;
  const saved = new Date().toISOString();
  const names = { rater: state.rater.trim(), former_names: state.formerNames };
  return JSON.stringify({ ...study.header, ...names, sitting, saved, answers }, null, 1);
}

// Whoever saves without a name, and has not finished, may still add one.
function markSaved() {
  const name = state.rater.trim();
  state.saved = { ...state.answers };
  if (name || countAnswers(state) === state.order.length) state.owner = name;
  keep();
}

// Another name on answers that have an owner is another rater, who starts afresh or resumes.
function rename(name) {
  const isTheirs = ({ owner }) => owner?.toLowerCase() === name.trim().toLowerCase();
  const own = state.earlier.find(isTheirs);
  const isHandedOver = state.owner === null ? own && !countAnswers(state) : !isTheirs(state);
  if (isHandedOver) {
    const { earlier, ...left } = state;
    state = { ...(own ?? fresh()), earlier: [...earlier, left].filter((other) => other !== own && countAnswers(other)) };
  }
  state.rater = name;
  keep();
  (isHandedOver ? showPart : showProgress)();
}

function takeBackLastSitting() {
  const last = state.earlier.pop();
  const formerNames = [...last.formerNames, last.owner].filter(Boolean);
  state = { ...last, rater: state.rater, owner: null, formerNames, earlier: state.earlier };
  begin();
}

function restart() {
  const unsaved = [state, ...state.earlier].reduce((sum, sitting) => sum + countUnsaved(sitting), 0);
  if (unsaved && !confirm(`This erases ${counted(unsaved, "answer")} that nobody has saved. Start again?`)) return;
  state = fresh();
  byId("again").open = false;
  begin();
  scrollTo(0, 0);
}

function save() {
  const name = `answers-${study.header.study}-${state.sitting}.json`;
  const address = URL.createObjectURL(new Blob([asFile()], { type: "application/json" }));
  element("a", { href: address, download: name }).click();
  markSaved();
  byId("status").textContent = `Look for ${name} in your downloads.`;
}

function moveOn(fieldset) {
  const next = fieldset.nextElementSibling;
  if (!next) return byId(byId("end").hidden ? "continue" : "save").focus();
  (next.querySelector(":checked") ?? next.querySelector("input")).focus({ preventScroll: true });
  next.scrollIntoView({ block: "center" });
}

// The second tap of a double tap would answer whichever question has come to lie under it.
function begin() {
  document.body.classList.add("settling");
  clearTimeout(settling);
  settling = setTimeout(() => document.body.classList.remove("settling"), DOUBLE_TAP_MS);
  keep();
  showPart();
  byId("part").focus({ preventScroll: true });
}

byId("items").addEventListener("change", ({ target }) => {
  state.answers[target.name] = Number(target.value);
  if (state.earlier.length) state.owner ??= state.rater.trim() || null;
  keep();
  showProgress();
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("[type=text], textarea");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !/^[1-9]$/.test(event.key)) return;
  const fieldset = event.target.closest("fieldset") ?? byId("items").querySelector("fieldset:not(:has(:checked))");
  const input = fieldset?.querySelectorAll("input")[event.key - 1];
  if (!input) return;
  // A key must not answer a question that is out of sight.
  const { top, bottom } = fieldset.getBoundingClientRect();
  if (bottom < 0 || top > innerHeight) return fieldset.scrollIntoView({ block: "center" });
  input.click();
  moveOn(fieldset);
});

byId("rater").addEventListener("input", ({ target }) => rename(target.value));
byId("same").addEventListener("click", takeBackLastSitting);
byId("continue").addEventListener("click", () => {
  state.part = 1;
  begin();
  byId("part").scrollIntoView();
});
byId("restart").addEventListener("click", restart);
byId("save").addEventListener("click", save);
byId("save-now").addEventListener("click", save);
byId("copy").addEventListener("focus", ({ target }) => target.select());
byId("copy").addEventListener("copy", markSaved);

// Another tab with the same study must not undo this one's answers.
addEventListener("storage", ({ key }) => {
  if (key !== storageKey) return;
  state = restored() ?? state;
  showPart();
});

keep();
showPart();
