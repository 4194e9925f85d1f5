// A picture of each camera, and what is wrong with the footage.
import { Field, html } from "rarefind/fields";
import { counted } from "rarefind/shared";
import { address, post, upload } from "rarefind/server";
import { goInstead, useData } from "rarefind/app/state";
import {
  Card,
  Drop,
  Fault,
  Form,
  Heading,
  Link,
  Loaded,
  NoFootage,
  Notices,
  Pages,
  Picture,
  useWork,
} from "rarefind/app/parts";
import { clock, duration } from "rarefind/formats";

const A_PAGE = 24;
const DATE_ORDERS = { "": "Work it out", dmy: "Day, month, year", mdy: "Month, day, year", ymd: "Year, month, day" };
const TABLES = {
  deployments: ["A table of cameras", "deployment, plant, latitude, longitude…"],
  clocks: ["A table of start times", "file, start"],
  flowers: ["A table of flower counts", "deployment, date, flowers"],
};

export function Troubles() {
  const { problems = [], problems_left_out = 0, warnings = [] } = useData("cameras/troubles").value ?? {};
  const counts = [
    problems.length && counted(problems.length + problems_left_out, "problem file"),
    warnings.length && counted(warnings.length, "warning"),
  ];
  return (
    counts.some(Boolean) &&
    html`<details class="card troubles" open=${problems.length + warnings.length <= 3}>
    <summary>${counts.filter(Boolean).join(" and ")}</summary>
    <${Notices} lines=${[...warnings, ...problems]} />
    ${problems_left_out > 0 && html`<p class="quiet">The report lists the rest.</p>`}
  </details>`
  );
}

export function ReadClocks({ name = "" }) {
  return html`<${Form} submit="Read the clocks" work=${(values) => post("cameras/read-clocks", { ...values, name })}>
    <${Field} label="Order of the date in the picture" name="date_order" choices=${DATE_ORDERS} />
  <//>`;
}

function Tables() {
  const { run, error } = useWork();
  const add =
    (kind) =>
    ([file]) =>
      run(async () => post("cameras/table", { kind, upload: await upload(file) }));
  return html`<${Card} title="From a spreadsheet" hint="Drop a CSV file on its box, or click the box.">
    ${Object.entries(TABLES).map(([kind, [title, columns]]) => html`<${Drop} accept=".csv" onFiles=${add(kind)}>${title}<small>Columns: ${columns}</small><//>`)}
    <${Fault} said=${error} />
  <//>`;
}

function Tile({ camera }) {
  return html`<${Link} class="tile" to="camera" values=${{ name: camera.name }}>
    <${Picture} src=${address("/api/cameras/picture", { video: camera.video })} />
    <strong>${camera.name}</strong>
    <span>${[camera.plant || "No plant given", camera.site].filter(Boolean).join(" · ")}</span>
    <small>${counted(camera.files, "file")} · ${duration(camera.length_s)}${camera.start && ` · ${clock(camera.start).slice(0, 16)}`}</small>
    ${camera.has_doubtful_clock && html`<span class="chip warning">check the clock</span>`}
  <//>`;
}

export function Cameras({ values }) {
  const cameras = useData("cameras");
  const [wanted, offset] = [(values.find ?? "").toLowerCase(), Number(values.offset ?? 0)];
  return html`<${Heading} title="Cameras">
      <span class="quiet spacer">${cameras.value?.length > 0 && "Open each one to check its plant, place and clock."}</span>
      ${
        cameras.value?.length > 8 &&
        html`<input type="search" aria-label="Find a camera" placeholder="Find a camera" defaultValue=${values.find}
        onInput=${(event) => goInstead("cameras", { find: event.target.value })} />`
      }
    <//>
    <${Troubles} />
    <${Loaded} data=${cameras}>${(every) => {
      if (!every.length) return html`<${NoFootage} what="cameras" />`;
      const found = every.filter(({ name, plant, site }) => `${name} ${plant} ${site}`.toLowerCase().includes(wanted));
      return html`<div class="tiles">${found.slice(offset, offset + A_PAGE).map((camera) => html`<${Tile} key=${camera.name} camera=${camera} />`)}</div>
        ${!found.length && html`<p class="quiet">No camera has that in its name, plant or site.</p>`}
        <${Pages} screen="cameras" values=${values} total=${found.length} size=${A_PAGE} />
        <details open=${Boolean(values.tables)}><summary>Set many cameras at once</summary><div class="columns">
          <${Tables} />
          <${Card} title="Clocks in the pictures" hint="For cameras that print the time on the picture."><${ReadClocks} /><//>
        </div></details>`;
    }}<//>`;
}
