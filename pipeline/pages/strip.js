// Under the picture: where a video is playing, or each photo of a burst.
import { $, clockText, element } from "rarefind/shared";
import { emptyPhotos, ownPhotos } from "rarefind/events";

function buttonFor(item, view, photo, place) {
  const number = photo.is_context ? "context" : String(ownPhotos(item).indexOf(photo) + 1);
  const properties = { onclick: () => view.jumpTo(place), tabIndex: -1, title: `${photo.file} ${clockText(photo)}` };
  const picture = element("img", { src: photo.thumbnail, alt: "", decoding: "async", fetchPriority: "low" });
  return element("button", properties, picture, element("span", {}, number));
}

export function showStrip(item, view) {
  const photos = item?.photos?.length > 1 ? item.photos : [];
  $("track").hidden = Boolean(item?.photos);
  $("track").onclick = ({ clientX }) => {
    const { left, width } = $("track").getBoundingClientRect();
    view?.jumpTo((clientX - left) / width);
  };
  $("photos").hidden = !photos.length;
  for (const picture of $("photos").querySelectorAll("img")) picture.removeAttribute("src"); // it may still be loading
  $("photos").replaceChildren(...photos.map((photo, place) => buttonFor(item, view, photo, place)));
}

export function markStrip(item, view) {
  if (item.photos) {
    const words = [view.photo().file, clockText(view.photo())].filter(Boolean).join(" · ");
    if ($("where").textContent !== words) $("where").textContent = words;
    const empty = emptyPhotos(item).map((place) => ownPhotos(item)[place]);
    for (const [place, button] of [...$("photos").children].entries()) {
      button.classList.toggle("current", item.photos[place] === view.photo());
      button.classList.toggle("empty", empty.includes(item.photos[place]));
    }
    return;
  }
  if (!view.picture()) return;
  const { parts, share } = view.track();
  ["before", "itself", "after"].forEach((id, n) => ($(id).style.flexGrow = parts[n] > 0.05 ? 100 * parts[n] : 0));
  $("playhead").style.transform = `translateX(${Math.round(100 * share)}%)`;
}
