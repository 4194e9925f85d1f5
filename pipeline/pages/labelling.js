// The labelling page: which clip is showing, the keys, and undo.
import { $, alertWith, all, browserMemory, clockText, data, element, placeText } from "rarefind/shared";
import { keepLoaded, show, shownVideo, togglePause, toggleSlow } from "rarefind/player";
import { GRID_SIZE, markTiles, showGrid, wasVisible } from "rarefind/grid";
import { drawBox } from "rarefind/boxes";
import { liveSource } from "rarefind/live";
import { offlineSource } from "rarefind/offline";

const LOADED_AHEAD = 3;
const HISTORY_SHOWN = 44;
const undoSteps = [];
let position = 0;
let seenCount = 0;
let gridItems = null;

const source = data.list ? offlineSource() : liveSource({ seenCount: () => seenCount, wanted: () => (gridItems ? GRID_SIZE : 1), changed: render, open });
const { items } = source;
const current = () => items[position];
const isOpen = (item) => !item.row.label;

function render() {
  const item = current();
  if (gridItems?.length === 0) fillGrid();
  seenCount = Math.max(seenCount, item ? position + 1 : 0, gridItems ? items.indexOf(gridItems.at(-1)) + 1 : 0);
  const inGrid = Boolean(gridItems?.length);
  $("single").hidden = inGrid;
  $("grid").hidden = !inGrid;
  show(inGrid ? null : item);
  const ahead = items.slice(Math.max(0, position - 1), position + 1 + LOADED_AHEAD);
  keepLoaded([...ahead, ...ahead.slice(0, 3).map((each) => each.neighbour), ...source.likelyNext(), ...(gridItems ?? [])].filter(Boolean));
  markTiles();
  const done = items.filter((each) => !isOpen(each)).length;
  Object.assign($("progress"), { value: done, max: items.length || 1 });
  $("count").textContent = data.list ? `${done} of ${items.length} labelled` : `${done} labelled in this sitting`;
  $("curtain").hidden = Boolean(item);
  $("curtain").textContent = source.finished();
  $("where").textContent = item ? placeText(item.row) : "";
  $("why").textContent = item ? [clockText(item.row), item.row.reason].filter(Boolean).join(" · ") : "";
  if (document.activeElement !== $("note")) $("note").value = item?.row.note ?? "";
  $("person").checked = Boolean(item?.row.person_in_picture);
  for (const button of all(".answers [data-answer]")) {
    button.classList.toggle("chosen", button.dataset.answer === item?.row.label);
  }
  renderHistory();
}

function renderHistory() {
  const first = Math.max(0, Math.min(position - HISTORY_SHOWN + 8, items.length - HISTORY_SHOWN));
  items.slice(first, first + HISTORY_SHOWN).forEach(({ row }, place) => {
    const button = $("history").children[place] ?? $("history").appendChild(element("button", { tabIndex: -1 }));
    button.className = `${row.label} ${first + place === position ? "current" : ""}`;
    Object.assign(button, { title: placeText(row), onclick: () => goTo(first + place) });
  });
  while ($("history").children.length > items.length - first) $("history").lastChild.remove();
}

function goTo(place) {
  position = Math.max(0, Math.min(items.length, place));
  if (data.list) alertWith("");
  render();
}

function firstOpen(from) {
  const later = items.findIndex((item, place) => place >= from && isOpen(item));
  const earlier = data.list ? items.findIndex(isOpen) : -1; // a list comes round to what was skipped
  return [later, earlier, items.length].find((place) => place >= 0);
}

function open(item) {
  const place = items.indexOf(item);
  if (place >= 0 && place < seenCount) return goTo(place);
  if (place >= 0) items.splice(place, 1);
  items.splice(position, 0, item);
  seenCount += 1;
  goTo(position);
}

function change(changed, values) {
  undoSteps.push({ gridItems, before: changed.map((item) => [item, { ...item.row }]) });
  for (const { row } of changed) Object.assign(row, values);
  source.record(changed);
}

function answer(label) {
  const item = current();
  if (!item || gridItems) return;
  change([item], { label });
  goTo(firstOpen(position + 1));
}

function undo() {
  const step = undoSteps.pop();
  if (!step) return;
  for (const [item, row] of step.before) item.row = row;
  source.record(step.before.map(([item]) => item));
  setGrid(step.gridItems);
  goTo(items.indexOf(step.before[0][0]));
}

function setGrid(shown) {
  show(null);
  gridItems = shown;
  showGrid(shown ?? [], (item, label) => {
    change([item], { label });
    render();
  });
}

function fillGrid() {
  position = firstOpen(position);
  setGrid(items.slice(position).filter(isOpen).slice(0, GRID_SIZE));
}

function toggleGrid() {
  if (gridItems) setGrid(null);
  else fillGrid();
  goTo(firstOpen(position));
}

function rejectRest() {
  if (!gridItems?.length) return;
  const rest = gridItems.filter(isOpen).filter(wasVisible);
  if (rest.length) change(rest, { label: "no" });
  fillGrid();
  render();
}

function setDetail(values) {
  if (current() && !gridItems) change([current()], values);
  render();
}

function startBox() {
  const item = current();
  if (item && source.recordBox && shownVideo()) drawBox(shownVideo(), (seconds, box) => source.recordBox(item, seconds, box));
}

const KEYS = {
  y: () => answer("yes"),
  h: () => answer("hard"),
  n: () => answer("no"),
  u: () => answer("unsure"),
  z: undo,
  backspace: undo,
  g: toggleGrid,
  r: rejectRest,
  s: source.save,
  l: toggleSlow,
  b: startBox,
  " ": togglePause,
  t: () => $("note").focus(),
  p: () => setDetail({ person_in_picture: !current()?.row.person_in_picture }),
  "?": () => $("help").showModal(),
  arrowleft: () => gridItems ?? goTo(position - 1),
  arrowright: () => gridItems ?? goTo(position + 1),
};

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.target instanceof HTMLInputElement && event.target.type !== "checkbox") {
    if (key === "enter" || key === "escape") event.target.blur();
    return;
  }
  const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"zs".includes(key);
  if ($("help").open || isShortcut || !Object.hasOwn(KEYS, key)) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) KEYS[key](); // a key held down must not label unseen clips
});

for (const button of all(".answers [data-answer]")) button.onclick = () => answer(button.dataset.answer);
for (const [id, key] of Object.entries({ undo: "z", "show-grid": "g", "show-help": "?", save: "s", "reject-rest": "r" })) {
  $(id).onclick = KEYS[key];
}
$("person").onchange = KEYS.p;
$("note").onchange = () => setDetail({ note: $("note").value });

const welcome = browserMemory("welcome");
if (!welcome.load().seen) $("help").showModal();
$("help").addEventListener("close", () => welcome.keep({ seen: true }));
goTo(firstOpen(0));
