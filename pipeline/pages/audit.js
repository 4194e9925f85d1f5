// The audit of visits. A stretch that has played to its end is answered: `yes` if it has a mark, and otherwise `no`.
import { $, MISSING_VIDEO, alertWith, all, browserMemory, counted, data, element, isTyping } from "rarefind/shared";
import { HOW_TO_SAVE, saveCsv, saveInProject } from "rarefind/saving";
import { openedByApp } from "rarefind/server";
import { COLUMNS, cellsOf, stamped } from "rarefind/acts";

const SLOW = 0.25;
const memory = browserMemory(`audit ${data.list} ${data.target}`);
const video = $("video");
const items = data.items;
const ahead = element("video", { muted: true, preload: "auto" });
let place = 0;
let goingOn; // the timer that starts the next stretch

// A mark's key differs from its stretch's, though in a stretch of one clip their ids are the same.
const answerOf = (item) => memory.get(`stretch ${item.row.clip}`);
const clipId = (item, clip) => item.clips[clip].cells.clip;
const markOf = (item, clip) => memory.get(`mark ${clipId(item, clip)}`);
const clipsOf = (item) => [...item.clips.keys()];
const hasMark = (item) => clipsOf(item).some((clip) => markOf(item, clip)?.label);
const frameNow = () =>
  Math.max(
    0,
    items[place].frames.findLastIndex(([shown]) => shown <= video.currentTime + 0.001),
  );
const clipAt = (item, frame) =>
  Math.max(
    0,
    item.clips.findLastIndex(({ from_s }) => from_s <= item.frames[frame][1] + 0.002),
  );

function keep(key, label) {
  if ((memory.get(key)?.label ?? "") === label) return;
  memory.set(key, stamped({ part: "label", label, species: "" }, memory.get(key)));
  $("saved").textContent = "Kept in this browser";
}

function answer(item, isUnsure = answerOf(item)?.label === "unsure") {
  keep(`stretch ${item.row.clip}`, isUnsure ? "unsure" : hasMark(item) ? "yes" : "no");
}

function draw() {
  const item = items[place];
  const waiting = items.filter((each) => !answerOf(each));
  const minutes = Math.ceil(waiting.reduce((sum, each) => sum + each.cost_s, 0) / ($("half").checked ? 30 : 60));
  Object.assign($("progress"), { max: items.length, value: items.length - waiting.length });
  $("count").textContent =
    `Stretch ${place + 1} of ${items.length}${minutes ? `, about ${counted(minutes, "minute")} left` : ""}`;
  $("play").replaceChildren(video.paused && !goingOn ? "Play " : "Pause ", element("kbd", {}, "Space"));
  $("unsure").classList.toggle("chosen", answerOf(item)?.label === "unsure");
  const buttons = clipsOf(item).map((clip) => {
    const onclick = () => seek(item.frames.findIndex((_, frame) => clipAt(item, frame) >= clip));
    return element("button", {
      className: markOf(item, clip)?.label ?? "",
      onclick,
      tabIndex: -1,
      ariaLabel: `Clip ${clip + 1}`,
    });
  });
  $("strip").replaceChildren(...buttons);
  drawPlayhead();
}

function drawPlayhead() {
  const now = clipAt(items[place], frameNow());
  all("#strip button").forEach((button, clip) => button.classList.toggle("current", clip === now));
}

function pause() {
  goingOn = void clearTimeout(goingOn);
  video.pause();
}

function play(rate = $("half").checked ? 0.5 : 1) {
  pause();
  $("curtain").hidden = true;
  video.style.transform = "";
  video.playbackRate = rate;
  video.play().catch(() => {}); // a pause may come before it has started
}

function show(next) {
  place = next;
  alertWith("");
  video.src = items[place].row.preview;
  ahead.src = items[(place + 1) % items.length].row.preview;
  draw();
}

function goOn() {
  const next = items.findIndex((item, other) => other > place && !answerOf(item));
  if (next >= 0) return (show(next), play());
  pause();
  $("curtain").textContent = `That was the last stretch. ${HOW_TO_SAVE}`;
  $("curtain").hidden = false;
  draw();
}

function seek(frame) {
  const { frames } = items[place];
  pause();
  $("curtain").hidden = true;
  video.currentTime = frames[Math.min(Math.max(frame, 0), frames.length - 1)][0] + 0.004;
  draw();
}

function mark(label) {
  const item = items[place];
  if (video.error) return;
  // At this speed the visitor has gone by the time that a key is down, so the first press only stops.
  if (!video.paused || goingOn) return seek(frameNow());
  const clip = clipAt(item, frameNow());
  keep(`mark ${clipId(item, clip)}`, markOf(item, clip)?.label === label ? "" : label);
  if (answerOf(item)) answer(item);
  draw();
}

const markedClips = (item) =>
  clipsOf(item).filter((clip) => markOf(item, clip) && clipId(item, clip) !== item.row.clip);

async function save() {
  const person = $("name").value.trim();
  const acts = items.flatMap((item) => [
    ...(answerOf(item) ? [{ ...answerOf(item), clip: item.row.clip }] : []),
    ...markedClips(item).map((clip) => ({ ...markOf(item, clip), clip: clipId(item, clip) })),
  ]);
  if (await saveInProject(acts, person)) return;
  const rows = items.flatMap((item) => {
    const parts = markedClips(item).map((clip) => ({
      ...item.row,
      ...item.clips[clip].cells,
      clock: "",
      person,
      ...cellsOf([markOf(item, clip)]),
    }));
    return [{ ...item.row, person, ...cellsOf(answerOf(item) ? [answerOf(item)] : []) }, ...parts];
  });
  saveCsv(`list-${data.list}-labels.csv`, COLUMNS, rows);
}

const KEYS = {
  " ": () => (!video.paused || goingOn ? pause() : video.ended || video.error ? goOn() : play()),
  ArrowLeft: () => seek(frameNow() - 1),
  ArrowRight: () => seek(frameNow() + 1),
  Backspace: () => (show(Math.max(0, place - 1)), play()),
  r: () => (seek(0), play(SLOW)),
  y: () => mark("yes"),
  h: () => mark("hard"),
  u: () => answer(items[place], answerOf(items[place])?.label !== "unsure"),
  s: save,
};

function press(key) {
  KEYS[key]();
  draw();
}

addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const isRepeat = event.repeat && !key.startsWith("Arrow");
  if (!KEYS[key] || $("help").open || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (!isRepeat) press(key);
});
for (const button of all("[data-key]")) button.onclick = () => (press(button.dataset.key), button.blur());
video.onended = () => {
  answer(items[place]);
  goingOn = setTimeout(goOn, data.pause_s * 1000);
  draw();
};
video.onplay = draw;
video.ontimeupdate = drawPlayhead;
video.onerror = () => alertWith(`${MISSING_VIDEO} Space goes on without an answer.`);
video.onclick = (event) => {
  seek(frameNow());
  video.style.transformOrigin = `${event.offsetX}px ${event.offsetY}px`;
  video.style.transform = video.style.transform ? "" : "scale(3)";
};
// What plays in a hidden tab has not been watched.
document.addEventListener("visibilitychange", () => (pause(), draw()));
$("half").onchange = () => ($("half").blur(), (video.playbackRate = $("half").checked ? 0.5 : 1), draw());
$("save").onclick = () => (save(), $("save").blur());
$("open-help").onclick = () => (pause(), $("open-help").blur(), $("help").showModal());
$("name").value = memory.get("name") ?? (openedByApp?.person || items[0].row.person || "");
$("name").oninput = () => memory.set("name", $("name").value.trim());
$("help").addEventListener("close", () => (memory.set("started", true), play()));
memory.onChangeElsewhere(draw);

show(
  Math.max(
    0,
    items.findIndex((item) => !answerOf(item)),
  ),
);
if (!memory.get("started")) $("help").showModal();
