// Making a project, or opening one.
import { Field, html } from "rarefind/fields";
import { useState } from "preact/hooks";
import { post } from "rarefind/server";
import { go, useData } from "rarefind/app/state";
import { Act, Card, Fault, Form, Heading, Loaded } from "rarefind/app/parts";
import { ChooseFolder } from "rarefind/app/folders";

const open = (folder) => post("projects/open", { folder }).then(() => go("start"));

export function Projects() {
  const [chosen, choose] = useState("");
  return html`<${Heading} title="Find the visits in your footage" />
    <p class="quiet lead">rarefind reads your videos or photos once, shows you the likeliest moments, and learns from your answers.
      Everything stays on this computer, and the footage is never changed.</p>
    <${Loaded} data=${useData("projects")}>${({
      recent,
      parent,
      problem,
    }) => html`<${Fault} said=${problem} /><div class="columns">
      <${Card} title="New project" hint="A project is a folder that keeps your answers and results.">
        <${Form} submit="Make the project" work=${({ name }) => post("projects/create", { name, parent: chosen || parent }).then(() => go("start"))}>
          <${Field} label="Name" name="name" required maxlength="80" placeholder="Hummingbirds 2026" />
        <//>
        <div class="row">
          <span class="quiet spacer">It goes in ${chosen || parent}</span>
          <${ChooseFolder} title="Where to keep the project" verb="Keep it here" onChosen=${choose}>Change…<//>
        </div>
      <//>
      <${Card} title="Open a project" hint=${recent.length ? "" : "Projects that you have opened will be listed here."}>
        ${recent.map((folder) => html`<${Act} class="listed" work=${() => open(folder)}>${folder.split(/[\\/]/).at(-1)}<small>${folder}</small><//>`)}
        <div><${ChooseFolder} title="Open a project" verb="Open this project" onChosen=${open}>Choose its folder…<//></div>
      <//>
    </div>`}<//>`;
}
