// Looping previews and their zoom. Clips that may come next are loaded ahead, so that a key press shows one at once.
import { $, MISSING_VIDEO, alertWith, data, element } from "rarefind/shared";
import { resetZoom } from "rarefind/viewing";
import { drawBoxes } from "rarefind/boxes";

const LEAST_SHOWN_MS = 250; // less than anyone needs to see a clip, and more than lies between the taps of a double one
const videos = new Map();
let shown = null;
let speed = 1;

// One clip may be cut anew, with another mark.
const keyOf = (item) => `${item.row.clip} ${item.cut}`;

export function videoOf(item) {
  if (videos.get(keyOf(item))?.error && !data.list) videos.delete(keyOf(item)); // the server may be back
  if (!videos.has(keyOf(item))) {
    const video = element("video", { muted: true, loop: true, playsInline: true, preload: "auto" });
    video.addEventListener("error", () => shown?.video === video && data.list && alertWith(MISSING_VIDEO));
    if (item.row.preview) video.src = item.row.preview;
    video.currentTime = item.from; // the clip itself comes first, and its lead-in with the loop
    videos.set(keyOf(item), video);
  }
  return videos.get(keyOf(item));
}

export function keepLoaded(items) {
  const wanted = new Set(items.map(keyOf));
  for (const [clip, video] of videos) {
    if (!wanted.has(clip)) {
      video.removeAttribute("src");
      video.load(); // frees the decoder
      videos.delete(clip);
    }
  }
  items.forEach(videoOf);
}

export function start(video) {
  video.playbackRate = speed;
  video.play().catch(() => {}); // interrupted by the next key press
}

export function show(item) {
  if (shown && shown.item === item && (data.list || !shown.video.error)) return;
  shown?.video.pause();
  shown?.video.remove();
  shown = item && { item, video: videoOf(item), since: Infinity };
  $("stage").ariaBusy = "true";
  resetZoom();
  if (!shown) return;
  const { video } = shown;
  if (Math.abs(video.currentTime - item.from) > 0.01) video.currentTime = item.from;
  $("stage").prepend(video);
  start(video);
  if (!item.row.preview) alertWith(`There is no preview, because the footage on ${item.row.source} could not be read.`);
  else if (video.error) alertWith(MISSING_VIDEO);
}

export const hasBeenShown = (item) => shown?.item === item && performance.now() - shown.since >= LEAST_SHOWN_MS;
export const shownVideo = () => shown?.video;
export const togglePause = () => shown && (shown.video.paused ? start(shown.video) : shown.video.pause());

export function toggleSlow() {
  speed = speed === 1 ? 0.3 : 1;
  for (const video of videos.values()) video.playbackRate = speed;
}

export function drawZoom(canvas, item, video, whole = false) {
  const context = canvas.getContext("2d");
  const { videoWidth: width, videoHeight: height, currentTime } = video;
  if (video.readyState < 2) return;
  const [left, top, right, bottom] = (!whole && item.box) || [0, 0, 1, 1];
  const shape = canvas.width / canvas.height;
  const wanted = Math.max(0.3 * height, 2.2 * (bottom - top) * height, (2.2 * (right - left) * width) / shape);
  const rows = Math.min(wanted, Math.max(height, width / shape));
  const columns = rows * shape;
  const place = (middle, size, limit) =>
    size > limit ? (limit - size) / 2 : Math.max(0, Math.min(limit - size, middle - size / 2));
  const x = place(((left + right) / 2) * width, columns, width);
  const y = place(((top + bottom) / 2) * height, rows, height);
  context.clearRect(0, 0, canvas.width, canvas.height);
  context.drawImage(video, x, y, columns, rows, 0, 0, canvas.width, canvas.height);
  if (currentTime < item.from - 0.005 || currentTime >= item.until) {
    Object.assign(context, { font: "20px system-ui", fillStyle: "#fff", textAlign: "right" });
    context.fillText("context", canvas.width - 10, 24);
  }
}

function eachFrame() {
  if (shown?.video.duration) {
    const { item, video } = shown;
    if (video.readyState >= 2) shown.since = Math.min(shown.since, performance.now());
    $("stage").ariaBusy = String(!hasBeenShown(item));
    drawZoom($("zoom"), item, video);
    drawBoxes(item, video);
    const parts = { before: item.from, itself: item.until - item.from, after: video.duration - item.until };
    for (const [id, seconds] of Object.entries(parts)) $(id).style.flexGrow = seconds > 0.05 ? 100 * seconds : 0;
    $("playhead").style.left = `${(100 * video.currentTime) / video.duration}%`;
  }
  requestAnimationFrame(eachFrame);
}
eachFrame();
