// Every visit's best frame, grouped by species and with the most alike together: to confirm in bulk, and to catch slips.
import { useEffect, useRef, useState } from "preact/hooks";
import { html } from "rarefind/fields";
import { counted, data } from "rarefind/shared";
import { set } from "rarefind/sheet";

const SIDE_PIXELS = 220;
const speciesOf = ({ row }) => row[data.species_field];

function CloseUp({ picture }) {
  const canvas = useRef();
  useEffect(() => {
    const image = Object.assign(new Image(), { src: picture?.src ?? "" });
    image.onload = () => {
      const [left, top, right, bottom] = picture.box;
      const { naturalWidth: width, naturalHeight: height } = image;
      const side = Math.max(0.15 * height, 1.4 * (right - left) * width, 1.4 * (bottom - top) * height);
      const x = ((left + right) * width - side) / 2;
      const y = ((top + bottom) * height - side) / 2;
      canvas.current?.getContext("2d").drawImage(image, x, y, side, side, 0, 0, SIDE_PIXELS, SIDE_PIXELS);
    };
  }, [picture]);
  return html`<canvas ref=${canvas} width=${SIDE_PIXELS} height=${SIDE_PIXELS} />`;
}

function Group({ name, members, onOpen, onChange }) {
  const [leftOut, setLeftOut] = useState([]);
  const waiting = members.filter((entry) => name && !speciesOf(entry) && !leftOut.includes(entry.place));
  const toggle = (place) =>
    setLeftOut(leftOut.includes(place) ? leftOut.filter((each) => each !== place) : [...leftOut, place]);
  function confirm() {
    for (const entry of waiting) set(entry, { [data.species_field]: name });
    onChange();
  }
  function tile(entry) {
    const { item, row, place } = entry;
    const isOdd = speciesOf(entry) && row.suggested && row.suggested !== speciesOf(entry);
    const caption = isOdd ? `looks like ${row.suggested}` : speciesOf(entry) ? "named" : name ? "" : "no name";
    return html`<figure key=${place} class=${isOdd ? "hard" : speciesOf(entry) ? "yes" : "no"}>
      <button onClick=${() => onOpen(place)} title="Open this visit"><${CloseUp} picture=${item.pictures[0]} /></button>
      <figcaption>${caption || html`<label><input type="checkbox" checked=${!leftOut.includes(place)} onChange=${() => toggle(place)} /> suggested</label>`}</figcaption>
    </figure>`;
  }
  return html`<section>
    <div class="row">
      <h2>${name || "Not named"} · ${counted(members.length, "visit")}</h2>
      ${waiting.length > 0 && html`<button class="primary" onClick=${confirm}>Confirm the ${waiting.length} ticked</button>`}
    </div>
    <div class="row wrapping">${members.toSorted((a, b) => a.item.likeness_order - b.item.likeness_order).map(tile)}</div>
  </section>`;
}

export function Alikes({ entries, ...handlers }) {
  const groups = new Map();
  entries.forEach((entry, place) => {
    const name = speciesOf(entry) || entry.row.suggested;
    if (!entry.row.not_a_visit) groups.set(name, [...(groups.get(name) ?? []), { ...entry, place }]);
  });
  const inOrder = [...groups].sort(([a], [b]) => Number(!a) - Number(!b) || a.localeCompare(b));
  return html`<div id="alikes">${inOrder.map(([name, members]) => html`<${Group} key=${name} name=${name} members=${members} ...${handlers} />`)}</div>`;
}
