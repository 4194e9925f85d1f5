// The one player of questions. Those that may come next are loaded ahead, so that a key press shows one at once.
import { $, MISSING_VIDEO, alertWith, data } from "rarefind/shared";
import { resetZoom } from "rarefind/viewing";
import { drawOver } from "rarefind/boxes";
import { photoView } from "rarefind/photo-view";
import { markStrip, showStrip } from "rarefind/strip";
import { videoView } from "rarefind/video-view";

const LEAST_SHOWN_MS = 250; // less than anyone needs to see a clip, and more than lies between the taps of a double one
const CLOSE_UP_AFTER_MS = 60; // drawing it must not hold up the picture itself
const views = new Map();
let shown = null;

// One clip may be cut anew, with another mark.
const keyOf = (item) => `${item.row.clip} ${item.cut}`;

function sayMissing(item) {
  if (!data.list) return;
  const unread = `There is no preview, because the footage on ${item.row.source} could not be read.`;
  alertWith(item.row.preview ? MISSING_VIDEO : unread);
}

export function viewOf(item) {
  if (views.get(keyOf(item))?.hasFailed() && !data.list) views.delete(keyOf(item)); // the server may be back
  if (!views.has(keyOf(item))) {
    const view = (item.photos ? photoView : videoView)(item, () => shown?.item === item && sayMissing(item));
    views.set(keyOf(item), view);
  }
  return views.get(keyOf(item));
}

export function keepLoaded(items) {
  const wanted = new Set(items.map(keyOf));
  for (const [key, view] of views) {
    if (!wanted.has(key)) {
      view.free();
      views.delete(key);
    }
  }
  for (const item of items) if (!views.has(keyOf(item))) viewOf(item);
}

export function show(item) {
  if (shown && shown.item === item && (data.list || !shown.view.hasFailed())) return;
  shown?.view.pause();
  shown?.view.element.remove();
  shown = item && { item, view: viewOf(item), since: Infinity, moment: undefined };
  $("stage").ariaBusy = "true";
  $("overlay").hidden = true;
  resetZoom();
  showStrip(item, shown?.view);
  if (!shown) return;
  $("stage").prepend(shown.view.element);
  shown.view.start();
  if (shown.view.hasFailed()) sayMissing(item);
}

export const hasBeenShown = (item) => shown?.item === item && performance.now() - shown.since >= LEAST_SHOWN_MS;
export const shownView = () => shown?.view;

export function drawZoom(canvas, view, whole = false) {
  if (!view.picture()) return;
  const context = canvas.getContext("2d");
  const [width, height] = view.size();
  const [left, top, right, bottom] = (!whole && view.focus()) || [0, 0, 1, 1];
  const shape = canvas.width / canvas.height;
  const wanted = Math.max(0.3 * height, 2.2 * (bottom - top) * height, (2.2 * (right - left) * width) / shape);
  const rows = Math.min(wanted, Math.max(height, width / shape));
  const columns = rows * shape;
  const place = (middle, size, limit) =>
    size > limit ? (limit - size) / 2 : Math.max(0, Math.min(limit - size, middle - size / 2));
  const x = place(((left + right) / 2) * width, columns, width);
  const y = place(((top + bottom) / 2) * height, rows, height);
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.drawImage(view.picture(), x, y, columns, rows, 0, 0, canvas.width, canvas.height);
  if (view.context()) {
    Object.assign(context, { font: "20px system-ui", fillStyle: "#fff", textAlign: "right" });
    context.fillText("context", canvas.width - 10, 24);
  }
}

function eachFrame() {
  if (shown) markStrip(shown.item, shown.view);
  if (shown?.item.photos && !shown.view.picture()) $("overlay").hidden = true;
  if (shown?.view.picture()) {
    const { item, view } = shown;
    shown.since = Math.min(shown.since, performance.now());
    $("stage").ariaBusy = String(!hasBeenShown(item));
    drawOver(view, Boolean(item.photos || item.is_bare));
    if (shown.moment !== view.moment() && performance.now() - shown.since > CLOSE_UP_AFTER_MS) {
      shown.moment = view.moment();
      drawZoom($("zoom"), view);
    }
  }
  requestAnimationFrame(eachFrame);
}
eachFrame();
