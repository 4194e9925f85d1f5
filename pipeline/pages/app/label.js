// What the app adds to the labelling page: the way to the other screens, the totals and the advice.
import { render } from "preact";
import { $, counted } from "rarefind/shared";
import { WithApp, html, useApp, useData } from "rarefind/app/state";
import { Advice } from "rarefind/app/advice";
import { Bar } from "rarefind/app/shell";

function Standing() {
  const { value: advice } = useData("advice");
  if (!advice?.has_footage) return null;
  $("totals").textContent = `${counted(advice.found, "visit")} found · ${counted(advice.labelled, "clip")} labelled in all`;
  return html`<${Advice} advice=${advice} isBrief />`;
}

const WhenKnown = () => useApp().isKnown && html`<${Standing} />`;
render(html`<${WithApp}><${Bar} screen="label" /><//>`, $("app"));
render(html`<${WithApp}><${WhenKnown} /><//>`, $("standing"));
