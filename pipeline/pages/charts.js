// Finds against labels, and each deployment's footage as a line with its finds on it.
import { $, counted, element } from "rarefind/shared";
import { screenAddress } from "rarefind/server";

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function drawCharts({ labels, finds, curve, timelines }, onOpen) {
  const points = curve.map(
    ([spent, found]) => `${4 + (292 * spent) / (labels || 1)},${70 - (66 * found) / (finds || 1)}`,
  );
  $("curve").replaceChildren(
    shape("path", { d: "M4 2V70H298" }),
    shape("polyline", { points: points.join(" ") }),
    shape("text", { x: 9, y: 11 }, counted(finds, "find")),
    shape("text", { x: 298, y: 82, "text-anchor": "end" }, counted(labels, "label")),
  );
  $("timelines").replaceChildren(...timelines.map((each) => timeline(each, onOpen)));
}

// A mark can stand for many clips, so the camera's link leads to them all.
function timeline({ name, finds, marks }, onOpen) {
  const ticks = marks.map(({ at, clip, found, text }) => {
    const place = { x: 1000 * at, y: found ? 0 : 7, width: 15, height: 14, class: found ? "yes" : "no" };
    const tick = shape("rect", place, shape("title", {}, `${text} (click to look again)`));
    tick.addEventListener("click", () => onOpen(clip));
    return tick;
  });
  const link = element(
    "a",
    { href: screenAddress("answers", { camera: name, answer: finds ? "found" : "" }) },
    finds ? counted(finds, "find") : "no finds",
  );
  return element(
    "div",
    { className: "quiet" },
    element("div", { className: "row" }, name, link),
    shape("svg", { viewBox: "0 0 1000 14", preserveAspectRatio: "none" }, ...ticks),
  );
}
