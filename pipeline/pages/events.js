// An event is several clips with one preview. It can be cut, at the edge of a clip, into pieces that are answered apart.
export const isEvent = (item) => item.edges_ms.length > 2;

// Seconds in the video for a time in the item's preview, and back.
export const videoSeconds = (item, time) => item.edges_ms[0] / 1000 + (time - item.from) / item.pace;
export const previewTime = (item, seconds) => item.from + (seconds - item.edges_ms[0] / 1000) * item.pace;

export function piece(item, first, stop) {
  const edges = item.edges_ms.slice(first, stop + 1);
  const [start_s, end_s] = [edges[0] / 1000, edges.at(-1) / 1000];
  const clip = item.row.clip.replace(/\d+-\d+$/, `${edges[0]}-${edges.at(-1)}`);
  const blank = { label: "", species: "", note: "", person_in_picture: false, boxes: [] };
  const row = { ...item.row, ...blank, clip, start_s, end_s, clock: first ? "" : item.row.clock };
  const until = stop === item.edges_ms.length - 1 ? item.until : previewTime(item, end_s);
  return { ...item, row, edges_ms: edges, from: previewTime(item, start_s), until, neighbour: null };
}

// The edge to cut at, or 0 for none. A trim keeps the clip that is showing.
export function edgeAt(item, time, kind) {
  const shownMs = videoSeconds(item, time) * 1000;
  const before = item.edges_ms.findLastIndex((edge) => edge <= shownMs + 1);
  const isNearerNext = item.edges_ms[before + 1] - shownMs < shownMs - item.edges_ms[before];
  const edge = before + Number(kind === "end" || (kind === "split" && isNearerNext));
  return edge > 0 && edge < item.edges_ms.length - 1 ? edge : 0;
}
