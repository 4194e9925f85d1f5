// A question's photos, one at a time. The best comes first, and the others are loaded when they are wanted.
import { element } from "rarefind/shared";
import { ownPhotos } from "rarefind/events";

const FLICKER_MS = 300;

export function photoView(item, onMissing) {
  const { photos } = item;
  const holder = element("div", { className: "photo" });
  const pictures = new Map(); // by address, each a promise of the picture, or of null if it is missing
  const best = Math.max(
    0,
    photos.findIndex((photo) => photo.is_best),
  );
  let wanted = best;
  let shown = { place: best, image: null };
  let hasFailed = false;
  let hasShownOne = false;
  let timer;
  const photo = () => photos[shown.place];
  const ownPlace = () => ownPhotos(item).indexOf(photo());
  const wantedPlace = () => ownPhotos(item).indexOf(photos[wanted]); // a key may come before its photo has loaded

  function loaded(src) {
    if (!pictures.has(src)) {
      const image = element("img", { src, alt: "", draggable: false, decoding: "sync" });
      const decoding = image.decode().catch(() => {}); // a browser that is short of memory still shows it
      pictures.set(
        src,
        decoding.then(() => (image.naturalWidth ? image : null)),
      );
    }
    return pictures.get(src);
  }

  async function goTo(place, size = "src") {
    wanted = (place + photos.length) % photos.length;
    const own = wanted;
    const image = await loaded(photos[own][size]);
    if (own !== wanted) return;
    if (!image) pictures.delete(photos[own][size]); // its drive, or the server, may come back
    hasFailed = !image && !hasShownOne;
    hasShownOne ||= Boolean(image);
    shown = { place: own, image };
    holder.replaceChildren(image ?? element("p", {}, `${photo().file} is not at hand.`));
    if (!image) onMissing();
  }

  function pause() {
    timer = void clearInterval(timer);
  }

  function flicker(size) {
    pause();
    timer = setInterval(() => shown.place === wanted && goTo(wanted + 1, size), FLICKER_MS);
  }

  goTo(best);
  return {
    element: holder,
    picture: () => shown.image,
    size: () => [shown.image.naturalWidth, shown.image.naturalHeight],
    hasFailed: () => hasFailed,
    moment: () => shown.place,
    photo,
    context: () => (photo().is_context ? (shown.place < best ? "before" : "after") : ""),
    mark: () => photo().box,
    focus: () => (photo().is_context ? photos[best].box : photo().box),
    part: () => ({ place: wantedPlace(), isLate: false }),
    frame: ownPlace,
    drawn() {
      const drawn = item.row.boxes?.find(({ seconds }) => seconds === ownPlace());
      return drawn && { ...drawn, isOwnFrame: true };
    },
    start: () => goTo(best),
    cycle: () => flicker("thumbnail"),
    pause,
    toggle: () => (timer ? pause() : (goTo(wanted + 1), flicker("src"))),
    keepSpeed() {},
    step(count) {
      pause();
      goTo(wanted + count);
      loaded(photos.at((wanted + count) % photos.length).src);
    },
    jumpTo: (place) => (pause(), goTo(place)),
    holdOwnFrame: () => (pause(), photo().is_context && goTo(best)),
    free: pause,
  };
}
