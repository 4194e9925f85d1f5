// The second pass: one whole visit at a time, with the user's fields and its ends.
import { $, MISSING_VIDEO, alertWith, all, clockText, data, element, isTyping, placeText } from "rarefind/shared";
import * as sheet from "rarefind/sheet";
import { showAlikes } from "rarefind/alikes";
import { nearestName } from "rarefind/species";
import { nextBrightness, resetZoom, stepFrame } from "rarefind/viewing";

const MARKS = ["new_start_s", "new_end_s"];
const video = $("video");
const inputs = new Map(
  [...Object.keys(data.fields), ...MARKS].map((name) => [name, MARKS.includes(name) ? $(name) : inputFor(name)]),
);
let position = 0;

const current = () => sheet.entries()[position];
const secondsShown = () => Number((current().item.origin + video.currentTime / current().item.pace).toFixed(2));

function inputFor(name) {
  const kind = data.fields[name];
  if (Array.isArray(kind))
    return element("select", {}, ...["", ...kind].map((choice) => element("option", {}, choice)));
  const input = element("input", { inputMode: kind === "count" ? "numeric" : "text" });
  if (name === sheet.speciesField) input.setAttribute("list", "known-species");
  return input;
}

function set(values) {
  sheet.set(current(), values);
  $("saved").textContent = "Kept in this browser";
  render();
}

function render() {
  const rows = sheet.entries();
  const { row, item, copy } = rows[position];
  const species = row[sheet.speciesField] ?? "";
  const others = [
    ...data.species,
    ...rows.filter((_, place) => place !== position).map((each) => each.row[sheet.speciesField]),
  ].filter(Boolean);
  const near = species && nearestName(species, others);
  $("count").textContent = `${position + 1} of ${rows.length}`;
  $("where").textContent = [placeText(row), clockText(row), copy ? `row ${copy + 1} of this visit` : ""]
    .filter(Boolean)
    .join(" · ");
  for (const [name, input] of inputs) if (input !== document.activeElement) input.value = row[name];
  $("new_start_s").placeholder = row.start_s;
  $("new_end_s").placeholder = row.end_s;
  $("hint").textContent = sheet.faultIn(row) || (near && !near.isSame ? `Did you mean “${near.name}”?` : "");
  Object.assign($("accept"), {
    hidden: !row.suggested || Boolean(species),
    textContent: `Accept the suggestion: ${row.suggested}`,
  });
  Object.assign($("merge"), {
    checked: Boolean(row.merge_with),
    disabled: copy > 0 || rows[position - 1]?.item.run !== item.run,
  });
  $("not_a_visit").checked = Boolean(row.not_a_visit);
  $("remove").hidden = !copy;
  $("known-species").replaceChildren(...sheet.speciesInUse().map((value) => element("option", { value })));
}

function showPicture(src) {
  $("picture").hidden = !src;
  video.hidden = Boolean(src);
  if (src) $("picture").src = src;
}

function goTo(place) {
  position = Math.max(0, Math.min(sheet.entries().length - 1, place));
  sheet.memory.set("position", position);
  const { row, item } = current();
  /** @type {HTMLElement} */ (document.activeElement).blur();
  alertWith("");
  showView("single");
  if (video.getAttribute("src") !== row.video) video.src = row.video;
  showPicture("");
  resetZoom();
  const choices = item.pictures.map(({ src }) =>
    element("button", { onclick: () => showPicture(src), title: "A best frame" }, element("img", { src })),
  );
  $("pictures").replaceChildren(element("button", { onclick: () => showPicture("") }, "Video"), ...choices);
  render();
}

function showView(name) {
  $("single").hidden = name !== "single";
  $("alikes").hidden = name !== "alikes";
  $("show-alikes").textContent = name === "single" ? "Look-alikes" : "One at a time";
  if (name === "alikes") showAlikes(goTo);
}

// Each part is a row of its own, so it has its own details.
function split() {
  const { row } = current();
  const at = secondsShown();
  if (at <= sheet.startOf(row) || at >= sheet.endOf(row))
    return ($("hint").textContent = "Pause between the start and the end first.");
  const details = Object.fromEntries(Object.keys(data.fields).map((name) => [name, row[name]]));
  sheet.addAfter(current(), { ...details, new_start_s: String(at), new_end_s: row.new_end_s });
  set({ new_end_s: String(at) });
  goTo(position + 1);
}

function save() {
  const faulty = sheet.entries().findIndex(({ row }) => sheet.faultIn(row));
  if (faulty < 0) return sheet.save();
  goTo(faulty);
  alertWith("Nothing was saved yet: correct this visit first.");
}

const step = (frames) => (showPicture(""), stepFrame(video, frames * current().item.frame_s));
const togglePause = () => (showPicture(""), video.paused ? video.play() : video.pause());
const ACTIONS = {
  previous: () => goTo(position - 1),
  next: () => goTo(position + 1),
  play: togglePause,
  back: () => step(-1),
  forward: () => step(1),
  brightness: nextBrightness,
  accept: () => set({ [sheet.speciesField]: current().row.suggested }),
  another: () => (
    sheet.addAfter(current(), Object.fromEntries(Object.keys(data.fields).map((name) => [name, ""]))),
    goTo(position + 1)
  ),
  remove: () => (sheet.remove(current()), goTo(position - 1)),
  "show-alikes": () => showView($("alikes").hidden ? "alikes" : "single"),
  split,
  save,
};
const KEYS = { arrowleft: "previous", arrowright: "next", " ": "play", ",": "back", ".": "forward", v: "brightness" };

for (const [id, action] of Object.entries(ACTIONS)) $(id).onclick = action;
addEventListener("keydown", (event) => {
  const id = KEYS[event.key.toLowerCase()];
  if (
    !id ||
    isTyping(event) ||
    event.target instanceof HTMLSelectElement ||
    event.ctrlKey ||
    event.metaKey ||
    event.altKey
  )
    return;
  event.preventDefault();
  ACTIONS[id]();
});
for (const [name, input] of inputs) input.oninput = () => set({ [name]: input.value });
$("fields").append(
  ...Object.keys(data.fields).map((name) => element("label", {}, name.replaceAll("_", " "), inputs.get(name))),
);
for (const button of all("[data-mark]")) button.onclick = () => set({ [button.dataset.mark]: String(secondsShown()) });
$("merge").onchange = () => set({ merge_with: $("merge").checked ? sheet.entries()[position - 1].row.visit : "" });
$("not_a_visit").onchange = () => set({ not_a_visit: $("not_a_visit").checked ? "yes" : "" });
$("name").value = sheet.memory.get("name") ?? "";
$("name").oninput = () => sheet.memory.set("name", $("name").value.trim());
$("time").oninput = () => (showPicture(""), (video.currentTime = Number($("time").value)));
video.ontimeupdate = () => {
  Object.assign($("time"), { max: video.duration || 0, value: video.currentTime });
  $("seconds").textContent = `${secondsShown().toFixed(2)} s in the file`; // as the boxes count, and not the player
};
video.onerror = () => alertWith(MISSING_VIDEO);
sheet.memory.onChangeElsewhere(() => ((position = Math.min(position, sheet.entries().length - 1)), render()));
goTo(sheet.memory.get("position") ?? 0);
