// Where the footage is, and what to look for.
import { Field, Tick, html } from "rarefind/fields";
import { counted } from "rarefind/shared";
import { post, saidBy, upload } from "rarefind/server";
import { go, useApp, useData } from "rarefind/app/state";
import { Act, Card, Drop, Fault, Form, Heading, Link, Loaded, useWork } from "rarefind/app/parts";
import { ChooseFolder } from "rarefind/app/folders";
import { lines } from "rarefind/formats";

function Footage({ folders }) {
  return html`<${Card} title="1. Footage" hint="Choose the folder that holds everything. Each folder inside it is taken for one camera.">
    ${folders.map(
      ({ path, is_there, is_scanned }) => html`<div class="row item">
      <span class="spacer">${path}</span>
      ${!is_there && html`<span class="chip warning">not plugged in</span>`}
      ${!is_scanned && html`<${Act} work=${() => post("footage/drop", { folder: path })}>Remove<//>`}
    </div>`,
    )}
    <div><${ChooseFolder} class=${folders.length ? "" : "primary"} title="Add footage" verb="Add this folder"
      onChosen=${(folder) => post("footage/add", { folder })}>Add a folder…<//></div>
  <//>`;
}

function Photos({ count }) {
  const { run, isBusy, error } = useWork();
  const add = (files) => run(async () => post("photos", { uploads: await Promise.all(files.map(upload)) }));
  return html`<${Drop} multiple accept="image/*" onFiles=${add}>
      ${isBusy ? "Adding…" : "Drop photos of the animal here, or click to choose"}<small>Cropped close to it, they help the search to start.</small>
    <//>
    <${Fault} said=${error} />
    ${count > 0 && html`<div class="row"><span class="spacer">${counted(count, "photo")} in use</span><${Act} work=${() => post("photos/clear")}>Remove<//></div>`}`;
}

function Looking({ looking, photos, mustScan }) {
  async function save(values) {
    const done = await post("looking", { ...values, species: lines(values.species), events: Boolean(values.events) });
    if (!mustScan) return done;
    await post("scan/start");
    return go("scan");
  }
  return html`<${Card} title="2. What to look for" hint="All of this is optional, and can be changed later.">
    <${Form} submit=${mustScan ? "Save and start the scan" : "Save"} work=${save}>
      <${Field} label="In a few words" name="words" value=${looking.words} placeholder="a hummingbird"
        hint="In English. The first use downloads a model, so it needs the internet." />
      <${Photos} count=${photos} />
      <${Field} label="Species" name="species" rows="3" value=${looking.species.join("\n")} hint="One a line. The first nine go on the number keys." />
      <div class="fields">
        <${Field} label="Your name" name="person" value=${looking.person} maxlength="80" hint="It is kept with your answers." />
        <${Field} label="The cameras' time zone" name="time_zone" value=${looking.time_zone} list="zones" hint="Like America/Guayaquil, or UTC-5." />
      </div>
      <datalist id="zones">${Intl.supportedValuesOf("timeZone").map((zone) => html`<option value=${zone} />`)}</datalist>
      <${Tick} label="Ask about whole events, and not single clips" name="events" value=${looking.events} />
    <//>
  <//>`;
}

export function Start() {
  const app = useApp();
  const switchTo = (event) =>
    post("projects/open", { folder: app.folder, target: event.target.value }).then(app.changed, (error) =>
      app.say({ error: saidBy(error) }),
    );
  return html`<${Heading} title=${app.name}><span class="quiet clipped spacer">${app.folder}</span><${Link} class="button" to="projects">Another project…<//><//>
    <${Loaded} data=${useData("start")}>${({ folders, looking, photos, targets }) => html`<div class="columns">
      <div class="stack">
        <${Footage} folders=${folders} />
        ${
          targets.length > 1 &&
          html`<${Card} title="Target" hint="This project has several searches, each with its own answers.">
          <${Field} label="Search for" choices=${targets} value=${app.target} onChange=${switchTo} />
        <//>`
        }
        <${Card} title="What comes next"><ol class="steps">
          <li><${Link} to="scan">Scan<//> reads the footage. You need not wait for it to end.</li>
          <li><${Link} to="cameras">Cameras<//>: check each one's plant, place and clock.</li>
          <li><${Link} to="label">Label<//> what rarefind shows you, until it advises you to stop.</li>
          <li><${Link} to="visits">Visits<//>: name and correct what was found.</li>
          <li><${Link} to="results">Results<//>: the report, and the tables for your paper.</li>
        </ol><//>
      </div>
      <${Looking} looking=${looking} photos=${photos} mustScan=${!app.scan.is_running && folders.some((folder) => !folder.is_scanned)} />
    </div>`}<//>`;
}
