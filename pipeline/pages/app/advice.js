// Whether to go on searching, and what to do next.
import { html, useApp } from "rarefind/app/state";
import { Link } from "rarefind/app/parts";
import { Words } from "rarefind/app/words";

function NextStep({ advice }) {
  const { scan } = useApp();
  if (advice.advice === "stop") return html`<${Words} text=${advice.next_step} />`;
  if (scan?.is_running) return "label while the scan goes on.";
  return advice.needs_scan
    ? html`<${Link} to="scan">resume the scan<//>, and label meanwhile.`
    : html`<${Link} to="label">label<//> more.`;
}

export function Advice({ advice, isBrief = false }) {
  const reason = html`<p class="quiet">${advice.reason[0].toUpperCase()}${advice.reason.slice(1)}</p>`;
  const { visits, low, high } = advice;
  return html`<div id="advice" class=${advice.advice === "stop" ? "stop" : ""} role="status">
    <p><strong>${advice.advice === "stop" ? "You can stop searching." : "Go on."}</strong> Next: <${NextStep} advice=${advice} /></p>
    ${isBrief ? html`<details><summary>${visits === null ? "Why" : `An estimated ${Math.round(visits)} left to find (${low} to ${high})`}</summary>${reason}</details>` : reason}
  </div>`;
}
