// Species on the number keys. The species book gives each name its key, and says whether it is the target.
import { $, element } from "rarefind/shared";

let listed = [];
/** @type {(species: object, isHard: boolean) => void} */
let onChosen;

export function showSpecies(species) {
  if (JSON.stringify(species) === JSON.stringify(listed)) return;
  listed = species;
  $("species").replaceChildren(...listed.map(buttonFor));
  $("known-species").replaceChildren(...listed.map(({ name }) => element("option", { value: name })));
}

function buttonFor(species) {
  const properties = {
    className: species.is_target ? "" : "other",
    title: species.is_target ? "" : "Another visitor: counts as no",
    onclick: (event) => event.detail < 2 && onChosen(species, event.shiftKey),
  };
  return element(
    "button",
    properties,
    ...(species.key ? [element("kbd", {}, String(species.key)), " "] : []),
    species.name,
  );
}

export const speciesOnKey = (number) => listed.find(({ key }) => key === number);
export const speciesNamed = (name) => listed.find((each) => each.name === name);

export function askForSpecies() {
  $("new-name").value = $("new-hint").textContent = "";
  $("new-other").checked = false;
  $("new-keep").hidden = true;
  $("new-species").showModal();
}

// `spell(text, asTyped)` gives the name as it is to be recorded, or refuses it.
export function startSpecies(chosen, spell) {
  onChosen = chosen;
  $("new-name").oninput = () => {
    $("new-hint").textContent = "";
    $("new-keep").hidden = true;
    const known = speciesNamed($("new-name").value);
    if (known) $("new-other").checked = !known.is_target;
  };
  $("new-species").querySelector("form").onsubmit = async (event) => {
    const typed = $("new-name").value.trim();
    if (!typed) return;
    event.preventDefault();
    try {
      const name = await spell(typed, event.submitter === $("new-keep"));
      if (!$("new-species").open) return; // Enter was pressed twice, or Escape meanwhile
      $("new-species").close();
      onChosen({ name, is_target: !$("new-other").checked }, false);
    } catch (error) {
      $("new-hint").textContent = error.message;
      $("new-keep").hidden = false;
    }
  };
}
