// Around every screen: the way to the others, the scan, and what has just been done.
import { html, useKeys } from "rarefind/fields";
import { Said } from "rarefind/app/parts";
import { useEffect, useState } from "preact/hooks";
import { post } from "rarefind/server";
import { go, useApp } from "rarefind/app/state";
import { Act, Dialog, Fault, Link, Notices, PageLink, fileAddress } from "rarefind/app/parts";
import { percent, timeLeft } from "rarefind/formats";

export const TITLES = {
  start: "Start",
  scan: "Scan",
  cameras: "Cameras",
  label: "Label",
  visits: "Visits",
  team: "Team",
  results: "Results",
};
const SCREENS = Object.keys(TITLES);
const TOAST_MS = 4000;

export function Bar({ screen }) {
  const app = useApp();
  const [quitting, setQuitting] = useState("");
  const step = (by) => app.id && SCREENS[SCREENS.indexOf(screen) + by] && go(SCREENS[SCREENS.indexOf(screen) + by]);
  useKeys({ "[": () => step(-1), "]": () => step(1) });
  const quit = () => post("quit").finally(() => setQuitting("done"));
  useEffect(() => void (!app.lost && quitting === "done" && setQuitting("")), [app.lost]); // it has been started again
  const isAtWork = app.scan?.is_own || app.job?.is_running;
  return html`<nav id="bar" aria-label="Screens" title="[ and ] go to the screen before and after">
    <strong>rarefind</strong>
    ${(app.id ? SCREENS : ["start"]).map((each) => html`<${Link} to=${each} aria-current=${each === screen ? "page" : undefined}>${TITLES[each]}<//>`)}
    <span class="spacer"></span>
    ${app.scan?.is_running && html`<${Link} to="scan" class="chip">Scanning ${app.scan.progress && percent(app.scan.progress.share_done)}<//>`}
    <span class="quiet clipped" title=${app.folder}>${app.name}${app.target && app.target !== "default" && `: ${app.target}`}</span>
    <button onClick=${isAtWork ? () => setQuitting("asked") : quit}>Quit</button>
    ${
      quitting === "asked" &&
      html`<${Dialog} title="Quit now?" onClose=${() => setQuitting("")}>
      <p>rarefind is still at work. Nothing is lost: a scan carries on from here when you resume it.</p>
      <div class="row"><button class="primary" onClick=${quit}>Quit</button><button onClick=${() => setQuitting("")}>Stay</button></div>
    <//>`
    }
    ${quitting === "done" && html`<${Dialog} title="rarefind has stopped" onClose=${() => setQuitting("")}><p class="stopped">You can close this tab.</p><//>`}
  </nav>`;
}

function Job({ job, screen }) {
  const { outcome, progress } = job;
  const isList = outcome?.page && !outcome.download;
  return html`<div class="toast" role="status" id="job">
    ${
      job.is_running &&
      html`<p>${job.title}… <span class="quiet">${progress && timeLeft(progress)}</span></p>
      <progress key=${Boolean(progress)} ...${progress && { value: progress.share_done }} />`
    }
    ${outcome && html`<div><${Said} said=${outcome} /></div>`}
    <${Fault} said=${job.error} /><${Notices} lines=${job.notices} />
    <div class="row">
      ${isList && html`<${PageLink} class="button primary" page=${outcome.page} from=${screen} onClick=${() => post("job/dismiss")}>Open it<//>`}
      ${outcome?.page && !isList && html`<a class="button primary" href=${fileAddress(outcome.page)} target="_blank">Open it</a>`}
      ${outcome?.download && html`<a class=${`button ${outcome.page ? "" : "primary"}`} href=${`${fileAddress(outcome.download)}?download=true`} download>Download</a>`}
      <${Act} work=${() => post("job/dismiss")}>${job.is_running ? "Cancel" : "Close"}<//>
    </div>
  </div>`;
}

// What the app does to the project's files unasked, such as after a flag.
function Upkeep() {
  const { is_under_way, progress, notices = [] } = useApp().upkeep ?? {};
  if (!is_under_way && notices.length === 0) return null;
  return html`<div class="toast" role="status" id="upkeep">
    ${
      is_under_way &&
      html`<p>Bringing lists' videos and exports into line with the flags. Copy none of them until this is done. <span class="quiet">${progress && timeLeft(progress)}</span></p>
      <progress key=${Boolean(progress)} ...${progress && { value: progress.share_done }} />`
    }
    <${Notices} lines=${notices} />
    ${notices.length > 0 && html`<div class="row"><${Act} work=${() => post("upkeep/dismiss", { notices: notices.map(({ text }) => text) })}>Close<//></div>`}
  </div>`;
}

export function Toasts({ screen }) {
  const { job, toast, say } = useApp();
  const stays = toast?.error || toast?.remedies?.length > 0 || toast?.notices?.length > 0;
  useEffect(() => {
    const timer = toast && !stays && setTimeout(() => say(null), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  return html`<div id="toasts">
    ${
      toast &&
      html`<div class="toast" role="status" id="toast">
      ${toast.text && html`<div><${Said} said=${toast} /></div>`}<${Fault} said=${toast.error} /><${Notices} lines=${toast.notices} />
      ${
        stays &&
        html`<div class="row">
        <button onClick=${() => say(null)}>Close</button>
      </div>`
      }
    </div>`
    }
    <${Upkeep} />
    ${job && html`<${Job} job=${job} screen=${screen} />`}
  </div>`;
}
