// Where the page gets its data: from the document itself, or from the server that it came from.
import { useEffect, useState } from "preact/hooks";
import type { Action, CardDetail, Embedded, LogPart, Outcome, Subject, Update } from "../data.ts";

const POLL_MS = 1500;
const embedded: Embedded = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const isServed = embedded.details === undefined;

/** The token leaves the address bar at once, so that a link which is copied from there does not carry it. */
function takeToken(): string | null {
  const given = new URLSearchParams(location.search).get("token");
  if (given) sessionStorage.setItem("token", given);
  if (given) history.replaceState(null, "", location.pathname + location.hash);
  return sessionStorage.getItem("token");
}

const token = isServed ? takeToken() : null;
export const canAct = token !== null;

const refreshes = new EventTarget();

/** Follows what the server says at a path. An answer that is the same as the last renders nothing. */
function usePolled<Value>(
  path: string | undefined,
  repeats: boolean,
  version = "",
): { value?: Value; isOffline: boolean } {
  const [got, setGot] = useState<{ path: string; value: Value }>();
  const [isOffline, setOffline] = useState(false);
  useEffect(() => {
    if (!isServed || !path) return undefined;
    let last = "";
    let timer: ReturnType<typeof setTimeout> | undefined;
    let isWanted = true;
    async function poll(from: string) {
      clearTimeout(timer);
      const text = await fetch(from).then(
        (response) => (response.ok ? response.text() : undefined),
        () => undefined,
      );
      if (!isWanted) return;
      setOffline(text === undefined);
      if (text !== undefined && text !== last) setGot({ path: from, value: JSON.parse(text) });
      last = text ?? last;
      clearTimeout(timer);
      if (repeats || text === undefined) timer = setTimeout(poll, POLL_MS, from);
    }
    const again = () => poll(path);
    refreshes.addEventListener("refresh", again);
    again();
    return () => {
      isWanted = false;
      clearTimeout(timer);
      refreshes.removeEventListener("refresh", again);
    };
  }, [path, repeats, version]);
  return { value: got?.path === path ? got?.value : undefined, isOffline };
}

export function useUpdate(): Update & { isOffline: boolean } {
  const { value = embedded, isOffline } = usePolled<Update>("/update", true);
  return { ...value, isOffline };
}

const parsedDetails = new Map<string, CardDetail>();

function embeddedDetail(id: string): CardDetail | [] {
  const text = embedded.details?.[id];
  if (text && !parsedDetails.has(id)) parsedDetails.set(id, JSON.parse(text));
  return parsedDetails.get(id) ?? [];
}

/** They are asked for again when a card's stamp changes, and all the time while one runs. */
export function useDetails(cards: readonly (Subject & { state: string })[]): CardDetail[] | undefined {
  const path = `/details?${new URLSearchParams(cards.map(({ id }) => ["card", id]))}`;
  const isLive = cards.some(({ state }) => state === "running");
  const { value } = usePolled<CardDetail[]>(path, isLive, cards.map(({ stamp }) => stamp).join());
  return isServed ? value : cards.flatMap(({ id }) => embeddedDetail(id));
}

export const useLog = (id: string, isLive: boolean): LogPart[] | undefined =>
  usePolled<LogPart[]>(`/log?card=${id}`, isLive).value;

export async function perform({ id, stamp }: Subject, { args }: Action, note: string): Promise<Outcome> {
  const request = {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify({ id, stamp, args, note }),
  };
  const outcome: Outcome = await fetch("/act", { ...request, referrerPolicy: "same-origin" }).then(
    (response) => response.json(),
    () => ({ ok: false, text: "forge board has ended." }),
  );
  refreshes.dispatchEvent(new Event("refresh"));
  return outcome;
}
