// An answer, a final say, a note, a count, a flag and a box are separate acts, each stamped with when it was given.
export const COLUMNS =
  `clip label note file start_s end_s clock score reason preview source person person_in_picture species
  suggested list target final_say answered noted flagged count last_file empty_photos counted`.split(/\s+/);
let lastStampMs = 0;

export function stamped(act, earlier = undefined) {
  lastStampMs = Math.max(Date.now(), lastStampMs + 1, (earlier?.given_at_ms ?? 0) + 1);
  return { ...act, given_at_ms: lastStampMs };
}

// What a row shows of one part, as the act that would put it back.
export function actShown(row, part, seconds = 0) {
  const values = {
    label: { label: row.label, species: row.species, empty: row.empty ?? [] },
    count: { count: row.count ?? "" },
    final_say: { label: row.final_say ?? "", species: row.final_species ?? "" },
    note: { note: row.note },
    person_in_picture: { person_in_picture: Boolean(row.person_in_picture) },
    box: { seconds, box: row.boxes?.find((drawn) => drawn.seconds === seconds)?.box ?? null },
  };
  return { clip: row.clip, part, ...values[part] };
}

export function applyAct(row, act) {
  if (act.part === "label") Object.assign(row, { label: act.label, species: act.species, empty: act.empty ?? [] });
  else if (act.part === "final_say") Object.assign(row, { final_say: act.label, final_species: act.species });
  else if (act.part === "box") {
    row.boxes = (row.boxes ?? []).filter((drawn) => drawn.seconds !== act.seconds);
    if (act.box) row.boxes.push({ seconds: act.seconds, box: act.box });
  } else row[act.part] = act[act.part];
}

// A list's cells for some acts on one clip, oldest first. Each stamp repeats what it is about, so that a later edit by
// hand can be told apart.
export function cellsOf(acts) {
  const cells = {};
  for (const act of acts) {
    const at = `at ${new Date(act.given_at_ms).toISOString()}`;
    if (act.part === "note") {
      Object.assign(cells, { note: act.note, noted: `${new TextEncoder().encode(act.note).length} bytes ${at}` });
    } else if (act.part === "person_in_picture") {
      const word = act.person_in_picture ? "yes" : "no";
      Object.assign(cells, { person_in_picture: act.person_in_picture ? word : "", flagged: `${word} ${at}` });
    } else if (act.part === "count") {
      Object.assign(cells, { count: act.count, counted: `${act.count || "none"} ${at}` });
    } else if (act.part !== "box") {
      const empty = (act.empty ?? []).map((place) => place + 1);
      const answered = [act.label || "none", act.species, ...empty.map((n) => `-${n}`), at].filter(Boolean).join(" ");
      Object.assign(cells, { label: act.label, species: act.species, empty_photos: empty.join(" "), answered });
    }
  }
  return cells;
}

export const inOrderGiven = (acts) => [...acts].sort((a, b) => a.given_at_ms - b.given_at_ms);
