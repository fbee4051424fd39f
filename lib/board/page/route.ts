// What the address says is open: #card-login, #wave-2, or a place in a card such as #card-login/src/a.ts:12.
import { useEffect, useState } from "preact/hooks";

export interface Route {
  card?: string;
  wave?: number;
  /** The id of the element to go to. */
  target: string;
}

export const cardLink = (card: string): string => `#card-${card}`;
export const placeId = (card: string, place: string, line?: number): string =>
  `card-${card}/${encodeURI(place)}${line ? `:${line}` : ""}`;

function routeNow(): Route {
  const target = location.hash.slice(1);
  const wave = /^wave-(\d+)$/.exec(target)?.[1];
  return { target, card: /^card-([a-z0-9-]+)/.exec(target)?.[1], wave: wave ? Number(wave) : undefined };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(routeNow);
  useEffect(() => {
    const follow = () => setRoute(routeNow());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

/** Goes to the route's target once it is there, and never again, so that an update moves neither scroll nor focus. */
export function useArrival({ target }: Route, isReady: boolean): void {
  useEffect(() => {
    if (!isReady) return;
    const isPlace = target.includes("/");
    const element = isPlace ? document.getElementById(target) : document.querySelector<HTMLElement>("main h2");
    element?.closest("details")?.setAttribute("open", "");
    if (target !== "") element?.focus({ preventScroll: true });
    if (isPlace) element?.scrollIntoView({ block: "center", inline: "nearest" });
    else scrollTo(0, 0);
  }, [target, isReady]);
}
