// What is drawn over the picture: the detector's mark, a caption for context, and the person's own box.
import { $ } from "rarefind/shared";
import { resetZoom } from "rarefind/viewing";

let drawnFor = "";

function place(element, box) {
  const [left, top, right, bottom] = box;
  Object.assign(element.style, { left: `${left}px`, top: `${top}px` });
  Object.assign(element.style, { width: `${right - left}px`, height: `${bottom - top}px` });
}

// A list's videos have their marks and captions in the picture, so that any player shows them. Others are bare.
export function drawOver(view, isBare) {
  const { clientWidth, clientHeight } = $("stage");
  const [mark, context, drawn] = [isBare && view.mark(), isBare && view.context(), view.drawn()];
  const facts = JSON.stringify([clientWidth, clientHeight, view.size(), mark, context, drawn]);
  if (facts === drawnFor && !$("overlay").hidden) return;
  drawnFor = facts;
  const scale = Math.min(clientWidth / view.size()[0], clientHeight / view.size()[1]);
  const [width, height] = view.size().map((side) => side * scale);
  const inPixels = (box) => box.map((share, side) => share * (side % 2 ? height : width));
  const [x, y] = [(clientWidth - width) / 2, (clientHeight - height) / 2];
  place($("frame"), [x, y, x + width, y + height]);
  $("overlay").hidden = false;
  $("context").textContent = context || "";
  $("context").hidden = !context;
  $("mark").hidden = !mark;
  $("kept-box").hidden = !drawn;
  if (mark) {
    const [left, top, right, bottom] = inPixels(mark);
    const gap = 0.04 * height + 0.3 * Math.max(right - left, bottom - top); // so that nothing in it is covered
    const outer = [left - gap, top - gap, right + gap, bottom + gap];
    place(
      $("mark"),
      outer.map((at, side) => Math.max(0, Math.min(at, side % 2 ? height : width))),
    );
  }
  if (drawn) {
    place($("kept-box"), inPixels(drawn.box));
    $("kept-box").style.borderStyle = drawn.isOwnFrame ? "solid" : "dashed";
  }
}

export function drawBox(view, onDrawn) {
  const [pictureWidth, pictureHeight] = view.size();
  const stage = $("stage");
  const stop = new AbortController();
  const listen = (target, name, handler) => target.addEventListener(name, handler, { signal: stop.signal });
  const bounds = stage.getBoundingClientRect();
  const scale = Math.min(bounds.width / pictureWidth, bounds.height / pictureHeight);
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

  view.holdOwnFrame();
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
        ? share(offset, bounds.height, pictureHeight * scale)
        : share(offset, bounds.width, pictureWidth * scale),
    );
    finish();
    if (box[2] - box[0] > 0.003 && box[3] - box[1] > 0.003) onDrawn(view.frame(), box);
  });
}
