// Species on the number keys. Each is the target, or another visitor, which makes its answer a no.
import { $, browserMemory, data, element } from "rarefind/shared";

const added = browserMemory(`species ${data.target}`);
const listed = [];
/** @type {(species: object, isHard: boolean) => void} */
let onChosen;

const plain = (name) =>
  name
    .toLowerCase()
    .replaceAll(/[\s_]+/g, " ")
    .trim();

function editDistance(a, b) {
  let [older, row] = [[], Array.from({ length: b.length + 1 }, (_, place) => place)];
  for (let i = 1; i <= a.length; i++) {
    const next = [i];
    for (let j = 1; j <= b.length; j++) {
      next[j] = Math.min(row[j] + 1, next[j - 1] + 1, row[j - 1] + Number(a[i - 1] !== b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1])
        next[j] = Math.min(next[j], older[j - 2] + 1);
    }
    [older, row] = [row, next];
  }
  return row[b.length];
}

// The known name that a typed one is, or is probably a slip for.
export function nearestName(typed, names) {
  const allowed = typed.length >= 8 ? 2 : Number(typed.length >= 5);
  const distances = names.map((name) => editDistance(plain(typed), plain(name)));
  const least = Math.min(...distances);
  return least <= allowed ? { name: names[distances.indexOf(least)], isSame: least === 0 } : undefined;
}

// Keys stay as they are once given, so names are only ever added.
export function learnSpecies(species) {
  const fresh = species.filter(({ name }) => !listed.some((each) => each.name === name));
  listed.push(...fresh);
  if (!fresh.length) return;
  $("species").replaceChildren(
    ...listed.map((each, place) => {
      const key = place < 9 ? [element("kbd", {}, String(place + 1)), " "] : [];
      const properties = {
        className: each.is_target ? "" : "other",
        title: each.is_target ? "" : "Another visitor: counts as no",
      };
      return element(
        "button",
        { ...properties, onclick: (event) => event.detail < 2 && onChosen(each, event.shiftKey) },
        ...key,
        each.name,
      );
    }),
  );
}

export const speciesOnKey = (number) => listed[number - 1];
export const speciesNamed = (name) => listed.find((each) => each.name === name) ?? { name, is_target: true };

export function askForSpecies() {
  $("new-name").value = $("new-hint").textContent = "";
  $("new-other").checked = false;
  $("new-species").showModal();
}

export function startSpecies(chosen) {
  onChosen = chosen;
  learnSpecies(data.species ?? []);
  learnSpecies(
    added
      .entries()
      .map(([, each]) => each)
      .sort((a, b) => a.place - b.place),
  );
  $("new-name").oninput = () => ($("new-hint").textContent = "");
  $("new-species").querySelector("form").onsubmit = (event) => {
    const name = $("new-name").value.trim().replaceAll(/\s+/g, " ");
    if (!name) return;
    const near = nearestName(
      name,
      listed.map((each) => each.name),
    );
    if (near && !near.isSame && !$("new-hint").textContent) {
      event.preventDefault();
      $("new-hint").textContent =
        `Did you mean “${near.name}”? Correct it, or press Enter again if this is another species.`;
      return;
    }
    const species = near?.isSame
      ? speciesNamed(near.name)
      : { name, is_target: !$("new-other").checked, place: listed.length };
    if (!name.includes("+")) {
      added.set(species.name, { place: listed.length, ...species });
      learnSpecies([species]);
    }
    onChosen(species, false);
  };
}
