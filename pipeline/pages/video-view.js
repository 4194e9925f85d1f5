// A question's video. A copy of the camera's stream begins with a lead from its key frame, which is never shown.
import { element } from "rarefind/shared";
import { clipAt, previewTime, videoSeconds } from "rarefind/events";

const INTO_FRAME_S = 0.002; // times are rounded, and a seek must not land on the frame before
let speed = 1;

export const toggleSlow = () => (speed = speed === 1 ? 0.3 : 1);

export function videoView(item, onMissing) {
  const video = element("video", { muted: true, playsInline: true, preload: "auto" });
  let leadS = 0;
  let isPlaying = false;
  let encoded = item.encoded_video; // for a browser that cannot play the copy after all
  const time = () => video.currentTime - leadS;
  const length = () => video.duration - leadS;
  const seek = (seconds) => (video.currentTime = leadS + Math.max(INTO_FRAME_S, seconds));
  const isContext = () => time() < item.from - INTO_FRAME_S || (time() >= item.until && length() > item.until + 0.05);

  function load(address, lead) {
    leadS = lead;
    video.loop = !lead;
    video.style.visibility = "hidden";
    video.addEventListener("seeked", () => (video.style.visibility = ""), { once: true });
    if (address) video.src = address;
    seek(item.from + INTO_FRAME_S); // the clip itself comes first, and what is before it with the loop
  }

  function play() {
    isPlaying = true;
    if (video.ended) seek(0);
    video.playbackRate = speed;
    video.play().catch(() => {}); // interrupted by the next key press
  }

  function pause() {
    isPlaying = false;
    video.pause();
  }

  video.onended = () => isPlaying && play();
  video.onerror = () => {
    if (!encoded) return onMissing();
    load(encoded, 0);
    encoded = undefined;
    if (isPlaying) play();
  };
  load(item.video ?? item.row.preview, item.lead_s ?? 0);

  return {
    element: video,
    picture: () => (video.readyState >= 2 && !video.style.visibility ? video : null),
    size: () => [video.videoWidth, video.videoHeight],
    hasFailed: () => Boolean(video.error) || !video.src,
    moment: () => Math.floor(time() * 12), // the close-up is drawn anew when this changes
    context: () => (isContext() ? (time() < item.from ? "before" : "after") : ""),
    mark: () => (isContext() ? null : item.boxes?.[clipAt(item, time())]),
    focus: () => item.boxes?.[clipAt(item, time())] ?? item.box,
    track: () => ({ parts: [item.from, item.until - item.from, length() - item.until], share: time() / length() }),
    // The clip that is showing, and whether the next is nearer than the one before.
    part() {
      const clip = clipAt(item, time());
      const [startMs, endMs] = item.edges_ms.slice(clip);
      return { place: clip, isLate: videoSeconds(item, time()) * 2000 > startMs + endMs };
    },
    // For a box. A paused player shows the frame that began up to one frame earlier.
    frame: () =>
      Math.min(item.row.end_s - 0.002, Math.max(item.row.start_s, videoSeconds(item, time() - 0.99 * item.frame_s))),
    drawn() {
      const drawn = item.row.boxes?.at(-1);
      return drawn && { ...drawn, isOwnFrame: Math.abs(previewTime(item, drawn.seconds) - time()) < 2 * item.frame_s };
    },
    start() {
      if (Math.abs(time() - item.from) > 0.01) seek(item.from + INTO_FRAME_S);
      play();
    },
    cycle: play,
    pause,
    toggle: () => (isPlaying ? pause() : play()),
    keepSpeed: () => (video.playbackRate = speed),
    step(frames) {
      pause();
      seek(Math.min(length() - 0.001, time() + frames * item.frame_s));
    },
    jumpTo: (share) => seek(Math.min(0.999, share) * length()),
    holdOwnFrame() {
      pause();
      if (isContext()) seek(item.from + INTO_FRAME_S);
    },
    free() {
      pause();
      video.onerror = null;
      video.removeAttribute("src");
      video.load(); // frees the decoder
    },
  };
}
