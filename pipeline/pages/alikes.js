// Every visit's best frame, grouped by species and with the most alike together: to confirm in bulk, and to catch slips.
import { $, counted, element } from "rarefind/shared";
import { entries, set, speciesField } from "rarefind/sheet";

const leftOut = new Set();

function closeUp({ pictures: [picture] }) {
  const canvas = element("canvas", { width: 220, height: 220 });
  const image = element("img", { src: picture?.src ?? "" });
  image.onload = () => {
    const [left, top, right, bottom] = picture.box;
    const { naturalWidth: width, naturalHeight: height } = image;
    const side = Math.max(0.15 * height, 1.4 * (right - left) * width, 1.4 * (bottom - top) * height);
    canvas
      .getContext("2d")
      .drawImage(
        image,
        ((left + right) * width - side) / 2,
        ((top + bottom) * height - side) / 2,
        side,
        side,
        0,
        0,
        220,
        220,
      );
  };
  return canvas;
}

export function showAlikes(onOpen) {
  const groups = new Map();
  entries().forEach((entry, place) => {
    const name = entry.row[speciesField] || entry.row.suggested;
    if (!entry.row.not_a_visit) groups.set(name, [...(groups.get(name) ?? []), { ...entry, place }]);
  });
  const sections = [...groups]
    .sort(([a], [b]) => Number(!a) - Number(!b) || a.localeCompare(b))
    .map(([name, members]) => {
      const waiting = members.filter(({ row, place }) => name && !row[speciesField] && !leftOut.has(place));
      const tiles = members
        .sort((a, b) => a.item.likeness_order - b.item.likeness_order)
        .map(({ item, row, place }) => {
          const isNamed = Boolean(row[speciesField]);
          const isOdd = isNamed && row.suggested && row.suggested !== row[speciesField];
          const caption = isOdd ? `looks like ${row.suggested}` : isNamed ? "named" : name ? "" : "no name";
          const tile = element("figure", { className: isOdd ? "hard" : isNamed ? "yes" : "no" });
          tile.append(element("button", { onclick: () => onOpen(place), title: "Open this visit" }, closeUp(item)));
          const toggle = () => (leftOut.delete(place) || leftOut.add(place), showAlikes(onOpen));
          const tick = element(
            "label",
            {},
            element("input", { type: "checkbox", checked: !leftOut.has(place), onchange: toggle }),
            " suggested",
          );
          tile.append(element("figcaption", {}, caption || tick));
          return tile;
        });
      const confirm = element(
        "button",
        { className: "primary", hidden: !waiting.length },
        `Confirm the ${waiting.length} ticked`,
      );
      confirm.onclick = () => {
        for (const entry of waiting) set(entry, { [speciesField]: name });
        $("saved").textContent = "Kept in this browser";
        showAlikes(onOpen);
      };
      const heading = element("h2", {}, `${name || "Not named"} · ${counted(members.length, "visit")}`);
      return element(
        "section",
        {},
        element("div", { className: "row" }, heading, confirm),
        element("div", { className: "row wrapping" }, ...tiles),
      );
    });
  $("alikes").replaceChildren(...sections);
}
