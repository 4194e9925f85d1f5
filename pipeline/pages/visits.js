// The second pass: one whole visit at a time, with the user's fields and its ends.
import { $, MISSING_VIDEO, alertWith, all, browserMemory, clockText, data, element, placeText, saveCsv } from "rarefind/shared";

const FACTS = ["visit", "file", "start_s", "end_s", "clock", "video"];
const MARKS = ["new_start_s", "new_end_s", "split_at_s"];
const { items, fields } = data;
const memory = browserMemory(`visits ${data.list}`);
const kept = memory.load();
const inputs = new Map([...fields, ...MARKS].map((name) => [name, MARKS.includes(name) ? $(name) : element("input")]));
let position = 0;

function set(name, value) {
  const { row } = items[position];
  row[name] = value;
  kept[row.visit] = { ...kept[row.visit], [name]: value };
  memory.keep(kept);
  $("saved").textContent = "Kept in this browser";
}

function goTo(place) {
  position = Math.max(0, Math.min(items.length - 1, place));
  const { row, run } = items[position];
  alertWith("");
  $("video").src = row.video;
  $("count").textContent = `${position + 1} of ${items.length}`;
  $("where").textContent = `${placeText(row)} · ${clockText(row)}`;
  for (const [name, input] of inputs) input.value = row[name];
  $("new_start_s").placeholder = row.start_s;
  $("new_end_s").placeholder = row.end_s;
  Object.assign($("merge"), { checked: Boolean(row.merge_with), disabled: items[position - 1]?.run !== run });
}

for (const { row } of items) Object.assign(row, kept[row.visit]);
for (const [name, input] of inputs) input.oninput = () => set(name, input.value);
$("fields").append(...fields.map((name) => element("label", {}, name.replaceAll("_", " "), element("br"), inputs.get(name))));
for (const button of all("[data-mark]")) {
  button.onclick = () => {
    const { origin, pace } = items[position];
    $(button.dataset.mark).value = (origin + $("video").currentTime / pace).toFixed(2);
    $(button.dataset.mark).oninput();
  };
}
$("merge").onchange = () => set("merge_with", $("merge").checked ? items[position - 1].row.visit : "");
$("video").onerror = () => alertWith(MISSING_VIDEO);
$("previous").onclick = () => goTo(position - 1);
$("next").onclick = () => goTo(position + 1);
$("save").onclick = () => saveCsv(`visits-${data.list}.csv`, [...FACTS, ...fields, ...MARKS, "merge_with"], items.map(({ row }) => row));
goTo(0);
