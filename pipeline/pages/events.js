// An event is several clips with one preview, or the photos of a burst. It can be cut into pieces that are answered apart.
import { browserMemory } from "rarefind/shared";

const marks = browserMemory("empty photos");

export const ownPhotos = (item) => item.photos.filter((photo) => !photo.is_context);
export const partCount = (item) => (item.photos ? ownPhotos(item).length : item.edges_ms.length - 1);
export const isEvent = (item) => partCount(item) > 1;
export const isFind = (label) => ["yes", "hard"].includes(label);

// The places of a burst's photos that are marked as empty. Until it is a find, only this browser keeps them.
export const emptyPhotos = (item) =>
  (isFind(item.row.label) ? item.row.empty : (item.marked_empty ??= marks.get(item.row.clip) ?? [])) ?? [];

export function markEmpty(item, places) {
  item.marked_empty = places;
  if (places.length) marks.set(item.row.clip, places);
  else marks.remove(item.row.clip);
}

// Seconds in the video for a time in the item's preview, and back.
export const videoSeconds = (item, time) => item.edges_ms[0] / 1000 + (time - item.from) / item.pace;
export const previewTime = (item, seconds) => item.from + (seconds - item.edges_ms[0] / 1000) * item.pace;

// The clip that shows at a time in the preview. In its context, that is the nearest.
export function clipAt(item, time) {
  const shownMs = videoSeconds(item, time) * 1000;
  return Math.max(
    0,
    item.edges_ms.slice(0, -1).findLastIndex((edge) => edge <= shownMs + 1),
  );
}

export function overlaps(one, other) {
  const uids = (item) => (item.photos ? ownPhotos(item).map(({ uid }) => uid) : []);
  if (one.photos) return uids(one).some((uid) => uids(other).includes(uid));
  return one.row.file === other.row.file && one.row.start_s < other.row.end_s && other.row.start_s < one.row.end_s;
}

export function piece(item, first, stop) {
  const blank = { label: "", species: "", note: "", count: "", empty: [], person_in_picture: false, boxes: [] };
  const { row, ...own } = (item.photos ? photosOf : clipsOf)(item, first, stop);
  return { ...item, ...own, row: { ...item.row, ...blank, ...row } };
}

function clipsOf(item, first, stop) {
  const edges = item.edges_ms.slice(first, stop + 1);
  const [start_s, end_s] = [edges[0] / 1000, edges.at(-1) / 1000];
  const clip = item.row.clip.replace(/\d+-\d+$/, `${edges[0]}-${edges.at(-1)}`);
  return {
    row: { clip, start_s, end_s, clock: first ? "" : item.row.clock },
    edges_ms: edges,
    boxes: item.boxes?.slice(first, stop),
    from: previewTime(item, start_s),
    until: stop === partCount(item) ? item.until : previewTime(item, end_s),
  };
}

function photosOf(item, first, stop) {
  const photos = item.photos.slice(first, stop);
  const [{ uid, file, clock }, ...later] = photos;
  const [project, , startMs, endMs] = item.row.clip.split(/[-_]/);
  const clip = [[project, uid, startMs, endMs].join("-"), ...later.map((photo) => photo.uid)].join("_");
  const marked = emptyPhotos(item).filter((place) => first <= place && place < stop);
  return {
    row: { clip, file, clock, last_file: later.at(-1)?.file ?? "" },
    photos,
    marked_empty: marks.get(clip) ?? (marked.length < photos.length ? marked.map((place) => place - first) : []),
  };
}

// The edge to cut at, or 0 for none. A trim keeps the part that is showing.
export function edgeAt(item, view, kind) {
  const { place, isLate } = view.part();
  const edge = place + Number(kind === "end" || (kind === "split" && isLate));
  return edge > 0 && edge < partCount(item) ? edge : 0;
}
