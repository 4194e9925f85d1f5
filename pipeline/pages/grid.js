// A dozen clips at once: mark the few that show the target, and reject the rest with one key.
import { $, element } from "rarefind/shared";
import { drawZoom, start, videoOf } from "rarefind/player";

export const GRID_SIZE = 12;
const AFTER_CLICK = { "": "yes", yes: "hard", hard: "unsure", unsure: "", no: "yes" };
let tiles = [];

export function showGrid(items, onAnswer) {
  for (const tile of tiles) tile.video.pause();
  tiles = items.map((item) => {
    const canvas = element("canvas", { width: 384, height: 224 });
    const button = element("button", { onclick: () => onAnswer(item, AFTER_CLICK[item.row.label]) }, canvas, element("b"));
    start(videoOf(item));
    return { item, canvas, button, video: videoOf(item) };
  });
  $("tiles").replaceChildren(...tiles.map((tile) => tile.button));
}

export function markTiles() {
  for (const { item, button } of tiles) {
    button.className = button.lastChild.textContent = item.row.label;
  }
}

// A clip that never showed cannot be rejected along with the rest.
export const wasVisible = (item) => videoOf(item).videoWidth > 0;

function eachFrame() {
  for (const { item, canvas, button, video } of tiles) {
    drawZoom(canvas, item, video, button.matches(":hover"));
    button.ariaBusy = String(!wasVisible(item));
  }
  requestAnimationFrame(eachFrame);
}
eachFrame();
