// A list's own page: its clips are fixed, and acts stay in the browser until they are saved as a CSV.
import { $, browserMemory, data } from "rarefind/shared";
import { showSpecies } from "rarefind/species";
import { HOW_TO_SAVE, saveCsv, saveInProject } from "rarefind/saving";
import { openedByApp, post } from "rarefind/server";
import { COLUMNS, applyAct, cellsOf, inOrderGiven, stamped } from "rarefind/acts";
import { partCount, piece } from "rarefind/events";

const LOADED_AHEAD = 3;

export function offlineSource(page) {
  const memory = browserMemory(`list ${data.list} ${data.target}`);
  const everyList = browserMemory("all lists");
  const items = [];
  const known = new Map();
  const keptActs = () =>
    inOrderGiven(
      memory
        .entries()
        .filter(([key]) => key.startsWith("act "))
        .map(([, act]) => act),
    );
  const name = () =>
    memory.get("name") ?? (openedByApp?.person || data.items[0].row.person || everyList.get("name") || "");
  const once = (item) => known.get(item.row.clip) ?? known.set(item.row.clip, item).get(item.row.clip);

  function piecesOf(item) {
    const edge = memory.get(`cut ${item.row.clip}`);
    if (!edge) return [once(item)];
    return [once(item), ...[piece(item, 0, edge), piece(item, edge, partCount(item))].flatMap(piecesOf)];
  }

  // Also after another tab has been at work.
  function load() {
    items.splice(0, Infinity, ...data.items.flatMap(piecesOf).filter(({ row }) => !memory.get(`cut ${row.clip}`)));
    for (const act of keptActs()) if (known.has(act.clip)) applyAct(known.get(act.clip).row, act);
    $("who").textContent = name() || "Add your name";
    $("name").value = name();
    showKeys();
  }

  // A name that is first typed here has one of the book's spare keys, for as long as an answer on this list has it.
  function showKeys() {
    const acts = keptActs().filter(({ species }) => species && !data.species.some((each) => each.name === species));
    const names = new Set(acts.map(({ species }) => species));
    const keys = Object.fromEntries(Object.entries(memory.get("keys") ?? {}).filter(([typed]) => names.has(typed)));
    for (const typed of names)
      keys[typed] ??= data.spare_keys?.find((key) => !Object.values(keys).includes(key)) ?? null;
    if (JSON.stringify(keys) !== JSON.stringify(memory.get("keys") ?? {})) memory.set("keys", keys);
    const isTarget = (typed) => acts.some(({ species, label }) => species === typed && label !== "no");
    showSpecies([
      ...data.species,
      ...Object.entries(keys).map(([typed, key]) => ({ name: typed, key, is_target: isTarget(typed) })),
    ]);
  }

  async function save() {
    load();
    const acts = keptActs();
    if (await saveInProject(acts, name())) return;
    const rows = [...known.values()].flatMap((item) => {
      const cells = cellsOf(acts.filter((act) => act.clip === item.row.clip));
      if (!items.includes(item) && !Object.keys(cells).length) return []; // an event that has been cut up
      const blank = { label: "", species: "", note: "", count: "", person_in_picture: "" };
      return [{ ...item.row, ...blank, person: name(), ...cells }];
    });
    saveCsv(`list-${data.list}-labels.csv`, COLUMNS, rows);
  }

  $("name").oninput = () => [memory, everyList].forEach((each) => each.set("name", $("name").value.trim()));
  $("help").addEventListener("close", load);
  memory.onChangeElsewhere(() => (load(), page.changed()));
  load();
  return {
    items,
    save,
    finished: () => `That was the last clip. ${HOW_TO_SAVE}`,
    spell: async (text, as_typed) => (openedByApp ? (await post("species/spell", { text, as_typed })).species : text),
    likelyNext: () => items.slice(page.position(), page.position() + 1 + LOADED_AHEAD),
    showing() {},
    record(acts) {
      for (const act of acts)
        memory.set(`act ${act.clip} ${act.part}`, stamped(act, memory.get(`act ${act.clip} ${act.part}`)));
      $("saved").textContent = "Kept in this browser";
      showKeys();
    },
    draft(act) {
      this.record([act]);
    },
    cut(item, edge) {
      const place = items.indexOf(item);
      memory.set(`cut ${item.row.clip}`, edge);
      load();
      return items.slice(place, place + 2);
    },
    join(item) {
      memory.remove(`cut ${item.row.clip}`);
      load();
    },
  };
}
