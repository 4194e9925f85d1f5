// Lists going out and coming back, agreement, and recent changes.
import { useState } from "preact/hooks";
import { counted } from "rarefind/shared";
import { post, upload } from "rarefind/server";
import { html, useApp, useData } from "rarefind/app/state";
import { Act, Card, Drop, Field, Form, Heading, Link, Loaded, NoFootage, PageLink, Tick } from "rarefind/app/parts";
import { OPTIONS, lines, localTime, number, pairs, percent } from "rarefind/app/words";

export function OpenLists({ lists, from }) {
  return lists.map(
    ({ number: list, kind, person, unanswered, page }) => html`<div class="row item wrapping" key=${list}>
    <span class="spacer">List ${String(list).padStart(3, "0")}${person && ` for ${person}`}<small>${kind} · ${counted(unanswered, "clip")} to answer</small></span>
    ${page && html`<${Act} work=${() => post("team/zip", { number: list })}>Zip<//><${PageLink} class="button" page=${page} from=${from}>Open<//>`}
    <${Act} work=${() => post("team/release", { number: list })} title="Its clips can then be asked again">Give up<//>
  </div>`,
  );
}

function HandOut() {
  const { events } = useApp();
  const work = ({ people, count, overlap }) =>
    post("team/hand-out", {
      people: lines(people.replaceAll(",", "\n")),
      count: Number(count),
      overlap: overlap / 100,
      events,
    });
  return html`<${Card} title="Hand out lists" hint="Each person gets a zip. They unpack it, open index.html, answer, and send back the CSV that it saves. They install nothing.">
    <${Form} submit="Make the lists" work=${work}>
      <${Field} label="People" name="people" required placeholder="Names, with commas between them" />
      <div class="fields">
        <${Field} label="Questions in all" name="count" type="number" min="1" max="5000" value="100" required />
        <${Field} label="Overlap, %" name="overlap" type="number" min="0" max="100" value="20" required hint="Asked twice, to measure agreement." />
      </div>
    <//>
  <//>`;
}

function Returned() {
  const [files, setFiles] = useState([]);
  async function add(form) {
    const ticks = Object.fromEntries(
      ["as_yes", "watched", "skip_missing", "as_typed"].map((name) => [name, Boolean(form[name])]),
    );
    const answers = {
      person: form.person,
      unnamed: form.unnamed,
      list_number: form.list ? Number(form.list) : null,
      order: form.order || null,
      columns: pairs(form.columns),
    };
    const done = await post("team/import", { uploads: await Promise.all(files.map(upload)), ...answers, ...ticks });
    setFiles([]);
    return done;
  }
  const questions = html`<div class="fields">
      <${Field} label=${OPTIONS["--unnamed"]} name="unnamed" /><${Field} label=${OPTIONS["--list"]} name="list" type="number" min="1" />
      <${Field} label="Where answers differ" name="order" choices=${{ "": "Ask me", newer: OPTIONS["--newer"], older: OPTIONS["--older"] }} />
    </div>
    <${Tick} label=${OPTIONS["--as-typed"]} name="as_typed" />`;
  return html`<${Card} title="Take answers back in">
    <${Drop} multiple accept=".csv,.tsv,.txt,.xlsx,.zip" onFiles=${setFiles}>
      ${files.length ? files.map((file) => file.name).join(", ") : "Drop returned files here, or click to choose"}<small>CSV, Excel or zip. An old visit log works too.</small>
    <//>
    ${
      files.length > 0 &&
      html`<${Form} submit=${`Add ${counted(files.length, "file")}`} work=${add} questions=${questions}>
      <${Field} label=${OPTIONS["--person"]} name="person" hint="Leave it empty if the files say so." />
      <details><summary>It is an old visit log</summary>
        <${Field} label=${OPTIONS["--column"]} name="columns" rows="2" placeholder=${"file = Tape\nstart = Arrives"} hint="Only if rarefind does not know your headings." />
        <${Tick} label="The animal is plain to see in its rows" name="as_yes" /><${Tick} label="Its videos were watched in full" name="watched" />
        <${Tick} label=${OPTIONS["--skip-missing"]} name="skip_missing" />
      </details>
    <//>`
    }
  <//>`;
}

function Agreement({ disputed }) {
  return html`<${Card} title="Agreement">
    <${Loaded} data=${useData("team/agreement")}>${(rows) =>
      rows.length === 0
        ? html`<p class="quiet">No two people have answered the same clip yet.</p>`
        : html`<table>
      <thead><tr><th>People</th><th>Clips or events</th><th>Same answer</th><th>Kappa</th></tr></thead>
      <tbody>${rows.map(
        (pair) => html`<tr>
        <td>${pair.first} and ${pair.second}</td><td>${number(pair.clips)}</td><td>${percent(pair.same / pair.clips)}</td><td>${pair.kappa?.toFixed(2) ?? "undefined"}</td>
      </tr>`,
      )}</tbody>
    </table>`}<//>
    ${
      disputed > 0 &&
      html`<div class="row">
      <span class="spacer">People disagree on <${Link} to="answers" values=${{ answer: "disputed" }}>${counted(disputed, "clip")}<//>.</span>
      <${Act} class="primary" work=${() => post("team/settle")}>Settle<//>
    </div>`
    }
  <//>`;
}

const Changes = ({ changes }) =>
  changes.length > 0 &&
  html`<${Card} title="Recent changes">
  ${changes.map(
    ({ batch, time, description, is_undone }) => html`<div class="row item" key=${batch}>
    <span class=${`spacer ${is_undone ? "undone" : ""}`}>${description}<small>${localTime(time)}</small></span>
    ${!is_undone && html`<${Act} work=${() => post("team/undo", { batch })}>Undo<//>`}
  </div>`,
  )}
<//>`;

export function Team() {
  return html`<${Heading} title="Team" /><${Loaded} data=${useData("team")}>${({
    has_footage,
    lists,
    disputed,
    changes,
  }) =>
    !has_footage
      ? html`<${NoFootage} what="clips to hand out" />`
      : html`<div class="columns">
      <div class="stack">
        ${lists.length > 0 && html`<${Card} title="Lists that are out"><${OpenLists} lists=${lists} from="team" /><//>`}
        <${HandOut} />
      </div>
      <div class="stack"><${Returned} /><${Agreement} key=${changes[0]?.batch} disputed=${disputed} /><${Changes} changes=${changes} /></div>
    </div>`}<//>`;
}
