// Dragging a box around the target on a paused frame, and showing it.
import { $ } from "rarefind/shared";
import { previewTime } from "rarefind/events";
import { resetZoom } from "rarefind/viewing";

// The person's latest box on this clip: solid on its own frame, and dashed on the others.
export function drawBoxes(item, video) {
  const drawn = item.row.boxes?.at(-1);
  $("kept-box").hidden = !drawn;
  if (!drawn) return;
  const { clientWidth, clientHeight } = $("stage");
  const scale = Math.min(clientWidth / video.videoWidth, clientHeight / video.videoHeight);
  const [width, height] = [video.videoWidth * scale, video.videoHeight * scale];
  const [left, top, right, bottom] = drawn.box;
  const isOwnFrame = Math.abs(previewTime(item, drawn.seconds) - video.currentTime) < 2 * item.frame_s;
  $("kept-box").firstElementChild.style.cssText = `left:${(clientWidth - width) / 2 + left * width}px;
    top:${(clientHeight - height) / 2 + top * height}px; width:${(right - left) * width}px;
    height:${(bottom - top) * height}px; border-style:${isOwnFrame ? "solid" : "dashed"}`;
}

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
  resetZoom();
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
      side % 2
        ? share(offset, bounds.height, video.videoHeight * scale)
        : share(offset, bounds.width, video.videoWidth * scale),
    );
    finish();
    if (box[2] - box[0] > 0.003 && box[3] - box[1] > 0.003) onDrawn(video.currentTime, box);
  });
}
