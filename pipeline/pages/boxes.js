// Dragging a box around the target on a paused frame.
import { $ } from "rarefind/shared";

export function drawBox(video, onDrawn) {
  const stage = $("stage");
  const stop = new AbortController();
  const listen = (target, name, handler) => target.addEventListener(name, handler, { signal: stop.signal });
  const bounds = stage.getBoundingClientRect();
  const scale = Math.min(bounds.width / video.videoWidth, bounds.height / video.videoHeight);
  const share = (offset, outer, inner) => Math.max(0, Math.min(1, (offset - (outer - inner) / 2) / inner));
  let from = null;

  function corners(event) {
    const [left, right] = [from.clientX, event.clientX].map((x) => x - bounds.left).sort((a, b) => a - b);
    const [top, bottom] = [from.clientY, event.clientY].map((y) => y - bounds.top).sort((a, b) => a - b);
    return [left, top, right, bottom];
  }

  function finish() {
    stop.abort();
    stage.classList.remove("drawing");
    $("drawn").hidden = true;
  }

  video.pause();
  stage.classList.add("drawing");
  listen(window, "keydown", finish);
  listen(stage, "pointerdown", (event) => (from = event));
  listen(window, "pointermove", (event) => {
    if (!from) return;
    const [left, top, right, bottom] = corners(event);
    $("drawn").style.cssText = `left:${left}px;top:${top}px;width:${right - left}px;height:${bottom - top}px`;
    $("drawn").hidden = false;
  });
  listen(window, "pointerup", (event) => {
    if (!from) return;
    const box = corners(event).map((offset, side) =>
      side % 2 ? share(offset, bounds.height, video.videoHeight * scale) : share(offset, bounds.width, video.videoWidth * scale),
    );
    finish();
    if (box[2] - box[0] > 0.003 && box[3] - box[1] > 0.003) onDrawn(video.currentTime, box);
  });
}
