// A closer look at any video or picture: free zoom, frame step and brightness.
const BRIGHTNESS = [1, 1.6, 2.6, 0.7];
const view = { scale: 1, x: 0, y: 0, brightness: 0 };
let stage = null;

function apply() {
  if (!stage) return;
  view.x = Math.min(0, Math.max(stage.clientWidth * (1 - view.scale), view.x));
  view.y = Math.min(0, Math.max(stage.clientHeight * (1 - view.scale), view.y));
  stage.style.setProperty("--view", `translate(${view.x}px, ${view.y}px) scale(${view.scale})`);
  // Even a filter that changes nothing slows a video down.
  const filter = view.brightness ? `brightness(${BRIGHTNESS[view.brightness]})` : "none";
  document.body.style.setProperty("--brightness", filter);
}

export function resetZoom() {
  view.scale = 1;
  apply();
}

export function nextBrightness() {
  view.brightness = (view.brightness + 1) % BRIGHTNESS.length;
  apply();
}

export function stepFrame(video, frameSeconds) {
  video.pause();
  video.currentTime = Math.max(0, Math.min(video.duration - 0.001, video.currentTime + frameSeconds));
}

function zoomAboutPointer(event) {
  event.preventDefault();
  const bounds = stage.getBoundingClientRect();
  const x = event.clientX - bounds.left;
  const y = event.clientY - bounds.top;
  const scale = Math.max(1, Math.min(12, view.scale * (event.deltaY < 0 ? 1.25 : 0.8)));
  view.x = x - ((x - view.x) * scale) / view.scale;
  view.y = y - ((y - view.y) * scale) / view.scale;
  view.scale = scale;
  apply();
}

function drag(event) {
  if (event.buttons !== 1) return;
  view.x += event.movementX;
  view.y += event.movementY;
  apply();
}

// On this element the wheel zooms, and dragging moves the picture.
export function zoomable(element) {
  stage = element;
  stage.addEventListener("wheel", zoomAboutPointer);
  stage.addEventListener("pointermove", drag);
  resetZoom();
}
